#pragma once

#include <memory>

#include "expr/context.hpp"
#include "query/bound_query.hpp"

namespace tabula::detail {

/// Answers a view's question about a hierarchy, for each key that it is given. The step must outlive it.
std::unique_ptr<Subquery> make_hierarchy_step(const HierarchyStep& step, const Keys& keys, Context& context);

}  // namespace tabula::detail
