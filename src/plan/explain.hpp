#pragma once

#include <deque>
#include <string>
#include <vector>

#include "plan/bound_query.hpp"

namespace tabula::detail {

/// A line for each step, in the order in which rows pass through them. With `analyzed`, the steps of joins
/// show the rows that they gave and the time that they took.
std::vector<std::string> explain_plan(const BoundQuery& query, const std::deque<BoundSubquery>& subqueries,
                                      bool analyzed);

}  // namespace tabula::detail
