// The bound and planned form of a refined typed query. Its expressions call each table by its term's index,
// and each value is the parameter with its node's index.
#pragma once

#include <deque>
#include <memory>
#include <vector>

#include <tabula/detail/view_spec.hpp>

#include "plan/access.hpp"
#include "plan/bound_query.hpp"

namespace tabula::detail {

/// A column of one of the joined queries' tables or, with no column, that query's key.
struct SideColumn {
    unsigned side = 0;
    unsigned term = 0;
    const Table* table = nullptr;
    const Column* column = nullptr;
};

/// Several columns of one table: the axes of a point, or what a join compares.
struct SideColumns : SideColumn {
    std::vector<const Column*> columns = {};
};

/// A `within`, `box` or `nearest`.
struct Region {
    Clause clause = Clause::within;
    SideColumns point;
    /// The parameter of its place's x; the rest follow.
    unsigned first_parameter = 0;
};

/// One of the joined queries, with the conditions that are on it alone.
struct SidePlan {
    unsigned first_term = 0;
    unsigned term_count = 0;
    std::vector<Expr*> conditions;
    /// The same conditions, as a scan applies them.
    std::vector<ColumnTest> tests;
    std::vector<Expr*> filters;
    ScanPaths paths;
    std::vector<Region> regions;
};

/// What happens to the matches so far.
struct ViewStage {
    Clause clause;
    /// The conditions of a `where`, or the keys of an order.
    std::vector<Expr*> exprs = {};
    std::vector<SortKey> order = {};
    Region region = {};
    /// Of a limit, the entity whose ancestors are wanted, or a fixed radius.
    unsigned parameter = 0;

    /// For a join, which query it adds. A hierarchy's column is `left`.
    unsigned side = 0;
    bool keeps_unmatched = false;
    SideColumns left = {};
    SideColumns right = {};
    /// With no column, the radius is fixed.
    SideColumn radius = {};
};

struct ViewPlan {
    ExprPool pool;
    std::vector<Term> terms;
    std::vector<unsigned> side_of_term;
    std::deque<SidePlan> sides;
    std::vector<ViewStage> stages;
};

Result<std::unique_ptr<ViewPlan>> plan_view(const ViewSpec& spec);

}  // namespace tabula::detail
