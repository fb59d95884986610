#include "exec/join.hpp"

#include <bitset>

#include "exec/matcher.hpp"
#include "exec/scan.hpp"
#include "exec/sort.hpp"

namespace tabula::detail {

/// Joins one source to each batch that it is given.
class Join::Stage final : Matches {
public:
    Stage(const BoundQuery& query, const Step& step, SourceSet earlier, Runtime runtime)
        : step_(step),
          earlier_(earlier),
          keeps_unmatched_(query.sources[step.source].left_joined),
          context_(runtime.context),
          matcher_(make_matcher(query, step, runtime)),
          lanes_(query, earlier | source_bit(step.source)) {}

    bool push(const Batch& left, BatchSink sink) {
        left_ = &left;
        sink_ = &sink;
        lefts_.clear();
        matches_.clear();
        padding_ = false;
        if (keeps_unmatched_) matched_.reset();
        if (!matcher_->match(left, *this) || !flush()) return false;
        if (!keeps_unmatched_) return true;
        padding_ = true;
        for (unsigned i = 0; i < left.size; ++i) {
            if (!matched_[i] && !add(i, {nullptr, 0})) return false;
        }
        return flush();
    }

private:
    bool flush() override {
        auto size = static_cast<unsigned>(matches_.size());
        if (size == 0) return context_.proceed();
        context_.touched_rows += size;
        lanes_.reserve(size);
        lanes_.gather(*left_, {size, lefts_.data()}, earlier_);
        const Lane& lane = lanes_[step_.source];
        for (unsigned i = 0; lane.rows != nullptr && i < size; ++i) lane.rows[i] = matches_[i].row;
        for (unsigned i = 0; lane.keys != nullptr && i < size; ++i) lane.keys[i] = matches_[i].key;
        if (keeps_unmatched_ && !padding_) {
            size = lanes_.keep(step_.on, size, context_);
            for (unsigned i = 0; i < size; ++i) matched_.set(lefts_[lanes_.kept()[i]]);
        }
        lefts_.clear();
        matches_.clear();
        if (!step_.filters.empty()) size = lanes_.keep(step_.filters, size, context_);
        return context_.proceed() && (size == 0 || (*sink_)(lanes_.batch(size)));
    }

    const Step& step_;
    SourceSet earlier_;
    bool keeps_unmatched_;
    Context& context_;
    std::unique_ptr<Matcher> matcher_;
    Lanes lanes_;

    const Batch* left_ = nullptr;
    const BatchSink* sink_ = nullptr;
    /// Whether the rows being flushed are those that matched nothing.
    bool padding_ = false;
    std::bitset<max_batch> matched_;
};

Join::Join(const BoundQuery& query, Runtime runtime) : query_(query), context_(runtime.context) {
    SourceSet joined = 0;
    for (const Step& step : query.steps) {
        if (step.method == Method::scan) {
            scan_ = std::make_unique<Scan>(query, step, step.filters, runtime);
        } else {
            stages_.push_back(std::make_unique<Stage>(query, step, joined, runtime));
        }
        joined |= sources_of(step);
    }
}

Join::~Join() = default;

bool Join::run(BatchSink sink) {
    const Batch unit{1};
    std::uint16_t picked = 0;
    if (!query_.guards.empty() && filter(query_.guards, unit, &picked, context_).size == 0)
        return context_.proceed();
    if (context_.analyzes) charge(nullptr);
    const bool complete = scan_ == nullptr ? push(0, unit, sink) : scan(sink);
    if (context_.analyzes && scan_ != nullptr) charge(query_.steps.data());
    return complete;
}

bool Join::scan(BatchSink sink) {
    const auto push_on = [&](const Batch& batch) { return push(0, batch, sink); };
    if (!query_.steps[0].paths.ordered) return scan_->run(push_on, false);
    given_ = 0;
    const std::uint64_t wanted = query_.grouped ? 1 : rows_wanted(query_, context_);
    const auto found = [&] { return given_; };
    const PageScan::Quota quota{static_cast<std::size_t>(std::min<std::uint64_t>(wanted, SIZE_MAX)), found};
    return scan_->run(push_on, false, &quota);
}

bool Join::push(std::size_t stage, const Batch& batch, BatchSink sink) {
    const std::size_t step = stage + (scan_ != nullptr ? 1 : 0);
    if (context_.analyzes && step > 0) {
        query_.steps[step - 1].actual_rows += batch.size;
        charge(&query_.steps[step - 1]);
    }
    const bool last = stage == stages_.size();
    if (last) given_ += batch.size;
    const bool more = last ? sink(batch) : stages_[stage]->push(batch, [&](const Batch& joined) {
        return push(stage + 1, joined, sink);
    });
    if (context_.analyzes) charge(last ? nullptr : &query_.steps[step]);
    return more;
}

void Join::charge(const Step* step) {
    const auto now = std::chrono::steady_clock::now();
    if (step != nullptr) step->seconds += std::chrono::duration<double>(now - charged_).count();
    charged_ = now;
}

}  // namespace tabula::detail
