// Runs the FROM and WHERE of a SQL query, or the joins and conditions of a view.
//
// Estimates can be wrong by any factor, so a plan may have two routes that give the same rows in the same
// order. They race: each runs until it has tried many more rows than it has given, and then the other has a
// go with twice the budget, passing over the rows that have been given. So a join costs at most a few times
// what the better route would.
#pragma once

#include "exec/pipeline.hpp"

namespace tabula::detail {

class Join {
public:
    /// `input` is where the matches of the query's `input` will be, if it has one.
    Join(const BoundQuery& query, Runtime& runtime, const Tuples* input = nullptr);

    /// Returns false if the sink did, or if the run has failed.
    bool run(RowSink sink);

private:
    Pipeline& detour();
    bool race(bool starts_on_detour, RowSink sink);
    std::int64_t first_budget() const;

    const Plan& plan_;
    Runtime& runtime_;
    const Tuples* input_;
    Pipeline planned_;
    /// It is made when it is first needed.
    std::unique_ptr<Pipeline> detour_;
    /// The last race's winner starts the next, so a steady frame wastes nothing.
    bool detour_won_ = false;
};

}  // namespace tabula::detail
