// Turns a typed view into the bound queries that SQL is turned into too.
#pragma once

#include <deque>

#include <tabula/detail/view_spec.hpp>

#include "query/bound_query.hpp"

namespace tabula::detail {

/// A value is the parameter with the number of its node.
struct BoundView {
    ExprPool exprs;
    /// Each is the `input` of the next, and the last is the whole view.
    std::deque<BoundQuery> queries;
    /// By the `index` of their expressions.
    std::vector<HierarchyStep> hierarchy_steps;
    /// The parameters that are limits or counts, and so must be given as integers.
    std::vector<unsigned> counts;
    /// Whether it has lambdas.
    bool calls_back = false;
};

Status bind_view(const ViewSpec& spec, BoundView& bound);

}  // namespace tabula::detail
