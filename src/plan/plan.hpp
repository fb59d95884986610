// How a bound query is to be run. The passes of planner.cpp fill it in, and the operators in exec/ follow it.
// It holds nothing of a run, so any number of runs can share one.
//
// Tables that are joined on the key form a **cluster**, which is read as one by ANDing their bitmaps. A plan
// is a list of **steps**, each of which joins one more cluster to the rows so far.
#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "plan/access.hpp"
#include "query/bound_query.hpp"

namespace tabula::detail {

struct Condition {
    Expr* expr;
    /// The fraction of the rows that it is taken to keep.
    double selectivity;
};

/// How to read a cluster by itself.
struct ScanPlan {
    std::vector<Expr*> conditions;
    /// The same conditions: those that are applied to a page's bitmap, and the rest.
    std::vector<ColumnTest> tests;
    std::vector<Expr*> filters;
    ScanPaths paths;
    /// How many rows it should look at, and how many of them should meet the conditions.
    double rows_read = 0;
    double rows_given = 0;
    double cost = 0;

    /// Whether one of the `tests` asks for the values with which rows were indexed.
    bool tests_as_indexed() const {
        return std::ranges::any_of(tests,
                                   [](const ColumnTest& test) { return test.column->as_indexed != nullptr; });
    }
};

struct Cluster {
    enum class Kind : std::uint8_t {
        tables,
        query,  ///< one source, which is a query
        input,  ///< all the sources of the query's `input`
    };
    struct Member {
        unsigned source;
        Role role;
    };

    Kind kind = Kind::tables;
    std::vector<Member> members;
    SourceSet sources = 0;
    bool left_joined = false;
    /// With the conditions that read this cluster alone, and no row of an enclosing query.
    ScanPlan scan;
    /// The other conditions that read it: those of its left join, and those of the query.
    std::vector<Condition> on;
    std::vector<Condition> shared;
};

enum class Method : std::uint8_t {
    scan,      ///< every row; only for the first step
    key,       ///< the row whose key `probes[0]` gives
    hash,      ///< the rows whose `build_keys` equal `probes`; with none of either, every row
    distance,  ///< the candidates for `distance`, from a grid
    nearest,   ///< the nearest that pass `distance`, from `spatial_index` or else from a tree
    lateral,   ///< the rows that json_each gives for the arguments in `probes`
};

/// Lets a step ask an index for each row so far. It builds its hash or grid only once that has proved dearer.
struct IndexSearch {
    AccessPath path;
    /// Whether the estimates say that the index is enough.
    bool should_suffice = false;
    /// How many candidates a search can give and still be as quick as the hash or the grid. It may be
    /// negative.
    double affordable_candidates = 0;
    /// How many candidates beyond those it takes to pay for the building.
    double patience = 0;
};

/// Joins one more cluster to the rows so far. The first step starts from one empty row.
struct Step {
    unsigned cluster = 0;
    Method method = Method::scan;
    /// For a scan, and for building a hash or a grid.
    ScanPlan scan = {};
    std::vector<Expr*> probes = {};
    std::vector<Expr*> build_keys = {};
    /// For each of those pairs, whether it is compared by IS.
    std::vector<bool> nulls_match = {};
    DistanceTest distance = {};
    std::optional<IndexSearch> search = {};
    /// For `Method::nearest`. The index is null if none can serve the cluster's conditions.
    Expr* nearest_count = nullptr;
    const Index* spatial_index = nullptr;

    /// Conditions to test on each candidate from the key or an index. A hash or a grid has already applied
    /// them.
    std::vector<Expr*> rechecks = {};
    /// In a left join, what else a row must meet to count as a match.
    std::vector<Expr*> on = {};
    /// The query's conditions that can be decided once this cluster is joined.
    std::vector<Expr*> filters = {};

    /// Of the join up to and with this step.
    double estimated_rows = 0;
    /// Of this step alone.
    double cost = 0;
};

/// One order in which to join the clusters.
struct Route {
    std::vector<unsigned> clusters;
    /// Whether the steps give the rows in the wrong order, so that they must be listed and sorted.
    bool resequences = false;
    std::vector<Step> steps = {};
};

struct Plan {
    Plan(const BoundQuery& planned, bool repeatable) : query(planned), is_repeatable(repeatable) {}

    const BoundQuery& query;
    /// False if the statement calls a function such as `random()`, and so shows how often it evaluates what.
    bool is_repeatable;
    /// For each source, at least 1.
    std::vector<double> source_rows;
    /// For a view's input.
    double input_rows = 0;

    /// In the order of their first sources, which is the order of the query's rows.
    std::vector<Cluster> clusters;
    std::vector<unsigned> cluster_of_source;
    /// The query's conditions that no pass has placed yet.
    std::vector<Expr*> conditions;
    /// Those that read no source, and so decide the whole join.
    std::vector<Expr*> guards;

    Route route;
    /// The way to go if the estimates prove wrong. If there is one, it or `route` starts with the first
    /// cluster.
    std::optional<Route> detour;
    /// If the first cluster turns out to have no more rows than this, the detour is quicker.
    std::size_t few_rows = 0;
    /// Whether both give the rows in one order, so that a run can change from one to the other half way.
    bool races = false;

    double estimated_rows = 0;
};

/// Those of a statement, by `BoundQuery::number`.
using Plans = std::deque<Plan>;

}  // namespace tabula::detail
