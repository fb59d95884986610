#include "exec/pipeline.hpp"

#include "exec/sort.hpp"

namespace tabula::detail {

Pipeline::Pipeline(const Plan& plan, const Route& route, Runtime& runtime, const Tuples* input)
    : sources_{plan, input, std::vector<const RowBuffer*>(plan.clusters.size())},
      route_(route),
      steps_(route.steps),
      runtime_(runtime),
      stages_(steps_.size()) {
    for (std::size_t i = 0; i < steps_.size(); ++i) {
        if (steps_[i].method == Method::scan) {
            scan_.emplace(sources_, steps_[i], runtime);
        } else {
            stages_[i] = std::make_unique<JoinStage>(sources_, steps_[i], runtime);
        }
    }
    if (!scan_) unit_.emplace(sources_);
    if (route.resequences) resequencer_.emplace(sources_, route, runtime.context);
}

bool Pipeline::first_step_gives_at_most(std::size_t most) {
    std::size_t count = 0;
    const auto add = [&](JoinedRows& rows) {
        count += rows.size();
        return count <= most;
    };
    return !scan_ || scan_->run(add, false);
}

Pipeline::Outcome Pipeline::run(RowSink sink, std::int64_t budget) {
    sources_.budget = budget;
    if (runtime_.analysis) runtime_.analysis->routes[&sources_.plan] = &route_;
    charge(steps_.size());
    bool is_crowded = false;
    const auto add = [&](JoinedRows& rows) {
        is_crowded = sources_.budget < no_budget / 2 && resequencer_->is_crowded();
        return !is_crowded && resequencer_->add(rows, sink);
    };
    if (resequencer_) resequencer_->clear();
    const bool complete = run_steps(resequencer_ ? RowSink(add) : sink);
    charge(0);
    if (runtime_.analysis && scan_)
        runtime_.analysis->steps[steps_.data()].scanned_through = scan_->describe_way();
    if (complete) return !resequencer_ || resequencer_->replay(sink) ? Outcome::done : Outcome::stopped;
    if (runtime_.context.failed()) return Outcome::stopped;
    return is_crowded ? Outcome::crowded : is_over_budget_ ? Outcome::over_budget : Outcome::stopped;
}

bool Pipeline::run_steps(RowSink sink) {
    is_over_budget_ = false;
    if (!scan_) return push(*unit_, sink);
    const auto push_on = [&](JoinedRows& rows) { return push(rows, sink); };
    if (!steps_[0].scan.paths.ordered) return scan_->run(push_on, route_.resequences);
    given_ = 0;
    const BoundQuery& query = sources_.plan.query;
    const std::uint64_t wanted = query.grouped ? 1 : window_of(query, runtime_.context).end();
    const auto found = [&] { return given_; };
    const TableScan::Quota quota{static_cast<std::size_t>(std::min<std::uint64_t>(wanted, SIZE_MAX)), found};
    return scan_->run(push_on, false, &quota);
}

/// A loop and not a recursion, so that a wide join takes no more stack than a narrow one.
bool Pipeline::push(JoinedRows& start, RowSink sink) {
    const std::size_t first = scan_ ? 1 : 0;
    if (scan_) charge(0, &start);
    // The stages from `first` up to `end` are part of the way through a batch.
    std::size_t end = first;
    for (JoinedRows* rows = &start;;) {
        if (rows == nullptr) {
            is_over_budget_ = sources_.budget < 0;
            if (is_over_budget_) return false;
            --end;
        } else if (end < steps_.size()) {
            stages_[end++]->start(*rows);
        } else {
            given_ += rows->size();
            const bool wants_more = sink(*rows);
            charge(steps_.size());
            if (!wants_more) return false;
        }
        if (end == first) return !runtime_.context.failed();
        rows = stages_[end - 1]->next();
        charge(end - 1, rows);
    }
}

void Pipeline::charge(std::size_t step, const JoinedRows* given) {
    if (!runtime_.analysis) return;
    const auto now = std::chrono::steady_clock::now();
    if (step < steps_.size()) {
        StepReport& report = runtime_.analysis->steps[&steps_[step]];
        report.seconds += std::chrono::duration<double>(now - charged_).count();
        report.rows += given != nullptr ? given->size() : 0;
    }
    charged_ = now;
}

}  // namespace tabula::detail
