#include "exec/join_stage.hpp"

namespace tabula::detail {

JoinStage::JoinStage(JoinSources& sources, const Step& step, Runtime& runtime)
    : sources_(sources),
      step_(step),
      runtime_(runtime),
      is_left_join_(sources.plan.clusters[step.cluster].left_joined),
      rows_(sources) {
    if (step.search) {
        searcher_ = make_index_matcher(sources.plan, step, runtime.context);
    } else {
        matcher();
    }
}

Matcher& JoinStage::matcher() {
    if (matcher_ != nullptr) return *matcher_;
    switch (step_.method) {
    case Method::key: matcher_ = make_key_matcher(sources_.plan, step_, runtime_.context); break;
    case Method::distance: matcher_ = make_distance_matcher(sources_, step_, runtime_); break;
    default: matcher_ = make_hash_matcher(sources_, step_, runtime_);
    }
    return *matcher_;
}

bool JoinStage::push(JoinedRows& left, RowSink sink) {
    done_ = 0;
    answered_ = 0;
    if (searcher_ != nullptr && searcher_->is_affordable()) {
        searcher_->start(left, 0);
        while (done_ < left.size() && !searcher_->is_stuck() && searcher_->is_affordable()) {
            if (!advance(*searcher_, step_.rechecks, left, sink)) return false;
        }
        if (done_ == left.size()) return true;
    }
    const std::span<Expr* const> rechecks =
        step_.method == Method::key ? step_.rechecks : std::span<Expr* const>();
    matcher().start(left, done_);
    while (done_ < left.size()) {
        if (!advance(*matcher_, rechecks, left, sink)) return false;
    }
    return true;
}

bool JoinStage::advance(Matcher& matcher, std::span<Expr* const> rechecks, JoinedRows& left, RowSink sink) {
    Context& context = runtime_.context;
    if (!context.proceed()) return false;
    matches_.resize(0);
    done_ = matcher.next(matches_);
    runtime_.touch(matches_.size());
    if (is_left_join_) keep_and_pad(rechecks, left);
    return in_batches(matches_.size(), [&](std::size_t first, unsigned size) {
        show(left, first, size);
        if (!is_left_join_) rows_.keep(rechecks, context);
        rows_.keep(step_.filters, context);
        return context.proceed() && (rows_.size() == 0 || sink(rows_));
    });
}

void JoinStage::show(JoinedRows& left, std::size_t first, unsigned size) {
    rows_.show(step_.cluster, {&matches_.rights[first], size}, &left, &matches_.lefts[first]);
}

void JoinStage::keep_and_pad(std::span<Expr* const> rechecks, JoinedRows& left) {
    padded_.resize(0);
    in_batches(matches_.size(), [&](std::size_t first, unsigned size) {
        show(left, first, size);
        rows_.keep(rechecks, runtime_.context);
        rows_.keep(step_.on, runtime_.context);
        for (std::size_t at = first; at < first + rows_.size(); ++at) {
            pad_up_to(matches_.lefts[at]);
            padded_.add(matches_.lefts[at], matches_.rights[at]);
            answered_ = matches_.lefts[at] + 1;
        }
        return true;
    });
    pad_up_to(done_);
    std::swap(matches_, padded_);
}

void JoinStage::pad_up_to(unsigned left) {
    for (; answered_ < left; ++answered_) padded_.add(answered_, no_slot);
}

}  // namespace tabula::detail
