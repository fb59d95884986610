#include "exec/join.hpp"

#include "exec/sort.hpp"

namespace tabula::detail {

Join::Join(const BoundQuery& query, Runtime& runtime, const Tuples* input)
    : plan_(runtime.plans[query.number]),
      runtime_(runtime),
      input_(input),
      planned_(plan_, plan_.steps, runtime, input) {
    if (plan_.resequences) resequencer_.emplace(planned_.sources(), runtime.context);
}

bool Join::run(RowSink sink) {
    std::uint16_t picked = 0;
    if (!plan_.guards.empty() && filter(plan_.guards, {1}, &picked, runtime_.context).size == 0)
        return runtime_.context.proceed();
    if (starts_with_few_rows()) return as_written_->run(sink, false);
    if (!resequencer_) return planned_.run(sink, false);
    resequencer_->clear();
    return planned_.run([&](JoinedRows& rows) { return resequencer_->add(rows); }, true) &&
           resequencer_->replay(sink);
}

bool Join::starts_with_few_rows() {
    if (plan_.few_rows == 0) return false;
    if (as_written_ == nullptr)
        as_written_ = std::make_unique<Pipeline>(plan_, plan_.steps_as_written, runtime_, input_);
    return as_written_->first_step_gives_at_most(plan_.few_rows);
}

Join::Pipeline::Pipeline(const Plan& plan, std::span<const Step> steps, Runtime& runtime, const Tuples* input)
    : sources_{plan, input, std::vector<const RowBuffer*>(plan.clusters.size())},
      steps_(steps),
      runtime_(runtime),
      stages_(steps.size()) {
    for (std::size_t i = 0; i < steps.size(); ++i) {
        if (steps[i].method == Method::scan) {
            scan_.emplace(sources_, steps[i], runtime);
        } else {
            stages_[i] = std::make_unique<JoinStage>(sources_, steps[i], runtime);
        }
    }
    if (!scan_) unit_.emplace(sources_);
}

bool Join::Pipeline::first_step_gives_at_most(std::size_t most) {
    std::size_t count = 0;
    const auto add = [&](JoinedRows& rows) {
        count += rows.size();
        return count <= most;
    };
    return !scan_ || scan_->run(add, false);
}

bool Join::Pipeline::run(RowSink sink, bool keeps_rows) {
    charge(steps_.size());
    const bool complete = scan_ ? scan(sink, keeps_rows) : push(*unit_, sink);
    charge(0);
    if (runtime_.analysis && scan_)
        runtime_.analysis->steps[steps_.data()].scanned_through = scan_->describe_way();
    return complete;
}

bool Join::Pipeline::scan(RowSink sink, bool keeps_rows) {
    const auto push_on = [&](JoinedRows& rows) { return push(rows, sink); };
    if (!steps_[0].scan.paths.ordered) return scan_->run(push_on, keeps_rows);
    given_ = 0;
    const BoundQuery& query = sources_.plan.query;
    const std::uint64_t wanted = query.grouped ? 1 : window_of(query, runtime_.context).end();
    const auto found = [&] { return given_; };
    const TableScan::Quota quota{static_cast<std::size_t>(std::min<std::uint64_t>(wanted, SIZE_MAX)), found};
    return scan_->run(push_on, keeps_rows, &quota);
}

/// A loop and not a recursion, so that a wide join takes no more stack than a narrow one.
bool Join::Pipeline::push(JoinedRows& start, RowSink sink) {
    const std::size_t first = scan_ ? 1 : 0;
    if (scan_) charge(0, &start);
    // The stages from `first` up to `end` are part of the way through a batch.
    std::size_t end = first;
    for (JoinedRows* rows = &start;;) {
        if (rows == nullptr) {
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

void Join::Pipeline::charge(std::size_t step, const JoinedRows* given) {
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
