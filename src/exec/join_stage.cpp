#include "exec/join_stage.hpp"

#include "exec/json_each.hpp"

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
    case Method::nearest: matcher_ = make_nearest_matcher(sources_, step_, runtime_); break;
    case Method::lateral: matcher_ = make_json_each_matcher(sources_, step_, runtime_.context); break;
    default: matcher_ = make_hash_matcher(sources_, step_, runtime_);
    }
    return *matcher_;
}

void JoinStage::start(JoinedRows& left) {
    left_ = &left;
    done_ = 0;
    answered_ = 0;
    shown_ = matches_.size();
    is_searching_ = searcher_ != nullptr && searcher_->is_affordable();
    (is_searching_ ? *searcher_ : matcher()).start(left, 0);
}

JoinedRows* JoinStage::next() {
    Context& context = runtime_.context;
    while (context.proceed() && sources_.budget >= 0) {
        if (shown_ == matches_.size()) {
            if (done_ == left_->size()) return nullptr;
            fetch_matches();
            continue;
        }
        const auto size = static_cast<unsigned>(std::min<std::size_t>(max_batch, matches_.size() - shown_));
        show(shown_, size);
        shown_ += size;
        if (!is_left_join_) rows_.keep(rechecks(), context);
        rows_.keep(step_.filters, context);
        if (rows_.size() != 0 && !context.failed()) return &rows_;
    }
    return nullptr;
}

void JoinStage::fetch_matches() {
    if (is_searching_ && (searcher_->is_stuck() || !searcher_->is_affordable())) {
        is_searching_ = false;
        matcher().start(*left_, done_);
    }
    matches_.clear();
    shown_ = 0;
    done_ = (is_searching_ ? *searcher_ : *matcher_).next(matches_);
    runtime_.count_touched(matches_.size());
    sources_.budget -= static_cast<std::int64_t>(matches_.size());
    if (is_left_join_) keep_and_pad();
}

std::span<Expr* const> JoinStage::rechecks() const {
    const bool gives_candidates =
        is_searching_ || step_.method == Method::key || step_.method == Method::lateral;
    return gives_candidates ? step_.rechecks : std::span<Expr* const>();
}

void JoinStage::show(std::size_t first, unsigned size) {
    rows_.show(step_.cluster, {&matches_.rights[first], size}, left_, &matches_.lefts[first]);
}

void JoinStage::keep_and_pad() {
    padded_.clear();
    in_batches(matches_.size(), [&](std::size_t first, unsigned size) {
        show(first, size);
        rows_.keep(rechecks(), runtime_.context);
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
