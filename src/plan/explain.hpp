// Plans as text, for EXPLAIN and for a view's `explain`.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "plan/plan.hpp"

namespace tabula::detail {

/// What a step did, in all its runs.
struct StepReport {
    std::uint64_t rows = 0;
    double seconds = 0;
    /// The indexes that its last scan went through, as in "index health_team". Empty if it read every page.
    std::string scanned_through;
    /// Whether it has built its hash or its grid.
    bool has_built = false;
};

/// What one run of a statement did.
struct Analysis {
    std::map<const Step*, StepReport> steps;
    /// The route that each join last took.
    std::map<const Plan*, const Route*> routes;
    /// How many rows scans have read, searches have listed and joins have tried.
    std::uint64_t touched_rows = 0;
};

/// A line for each step, in the order in which rows pass through them. With an analysis, it shows the way
/// that each step took, the rows that it gave and its time.
std::vector<std::string> explain_plan(const BoundQuery& query, const std::deque<BoundSubquery>& subqueries,
                                      const Plans& plans, const std::optional<Analysis>& analysis);

}  // namespace tabula::detail
