// The operators of one route through a join.
//
// The first step scans a cluster, and its batches go through a `JoinStage` for each later step. Each stage
// keeps the order of the rows that it is given, and puts the matches of each in the order of their ids.
#pragma once

#include <chrono>
#include <limits>
#include <optional>

#include "exec/join_stage.hpp"
#include "exec/resequencer.hpp"

namespace tabula::detail {

class Pipeline {
public:
    static constexpr std::int64_t no_budget = std::numeric_limits<std::int64_t>::max() / 2;

    enum class Outcome : std::uint8_t {
        done,
        stopped,      ///< by the sink, or by a failure
        over_budget,  ///< it has tried too many rows
        crowded,      ///< it had a budget, and would need too much memory to sort its rows
    };

    Pipeline(const Plan& plan, const Route& route, Runtime& runtime, const Tuples* input);

    /// `budget` is how many rows it may try.
    Outcome run(RowSink sink, std::int64_t budget = no_budget);
    /// For the run that is under way.
    void add_to_budget(std::int64_t rows) { sources_.budget = std::min(sources_.budget + rows, no_budget); }
    bool first_step_gives_at_most(std::size_t most);

private:
    bool run_steps(RowSink sink);
    /// Takes a batch of the scan, or the one empty row, through all the stages.
    bool push(JoinedRows& start, RowSink sink);
    /// For an analysis: charges the time since the last call, and the rows that it has given, to a step if
    /// there is one of that number.
    void charge(std::size_t step, const JoinedRows* given = nullptr);

    JoinSources sources_;
    const Route& route_;
    std::span<const Step> steps_;
    Runtime& runtime_;
    /// The first step if that is a scan, and otherwise the one empty row from which it starts.
    std::optional<Scan> scan_;
    std::optional<JoinedRows> unit_;
    /// By step. Null for a scan.
    std::vector<std::unique_ptr<JoinStage>> stages_;
    std::optional<Resequencer> resequencer_;
    bool is_over_budget_ = false;
    /// How many rows the last step has given.
    std::size_t given_ = 0;
    std::chrono::steady_clock::time_point charged_;
};

}  // namespace tabula::detail
