// Runs the FROM and WHERE of a SQL query, or the joins and conditions of a view, step by step as planned.
//
// The first step scans a cluster, and pushes batches through a `JoinStage` for each later step. Each stage
// keeps the order of the rows that it is given, and puts the matches of each in the order of their ids.
#pragma once

#include <chrono>
#include <optional>

#include "exec/join_stage.hpp"
#include "exec/resequencer.hpp"

namespace tabula::detail {

class Join {
public:
    /// `input` is where the matches of the query's `input` will be, if it has one.
    Join(const BoundQuery& query, Runtime& runtime, const Tuples* input = nullptr);

    /// Returns false if the sink did, or if the run has failed.
    bool run(RowSink sink);

private:
    /// The operators of one list of steps.
    class Pipeline {
    public:
        Pipeline(const Plan& plan, std::span<const Step> steps, Runtime& runtime, const Tuples* input);

        /// With `keeps_rows`, the ids of all the batches hold until the next run.
        bool run(RowSink sink, bool keeps_rows);
        bool first_step_gives_at_most(std::size_t most);
        const JoinSources& sources() const { return sources_; }

    private:
        bool scan(RowSink sink, bool keeps_rows);
        /// Takes a batch of the scan, or the one empty row, through all the stages.
        bool push(JoinedRows& start, RowSink sink);
        /// For an analysis: charges the time since the last call, and the rows that it has given, to a step
        /// if there is one of that number.
        void charge(std::size_t step, const JoinedRows* given = nullptr);

        JoinSources sources_;
        std::span<const Step> steps_;
        Runtime& runtime_;
        /// The first step if that is a scan, and otherwise the one empty row from which it starts.
        std::optional<Scan> scan_;
        std::optional<JoinedRows> unit_;
        /// By step. Null for a scan.
        std::vector<std::unique_ptr<JoinStage>> stages_;
        /// How many rows the sink has had.
        std::size_t given_ = 0;
        std::chrono::steady_clock::time_point charged_;
    };

    bool starts_with_few_rows();

    const Plan& plan_;
    Runtime& runtime_;
    const Tuples* input_;
    Pipeline planned_;
    std::optional<Resequencer> resequencer_;
    std::unique_ptr<Pipeline> as_written_;
};

}  // namespace tabula::detail
