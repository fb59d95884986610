#pragma once

#include "plan/bound_query.hpp"

namespace tabula::detail {

/// Orders the query's joins and picks a method for each, from the tables' present sizes. The queries in
/// its FROM must have been planned.
void plan_query(BoundQuery& query);

}  // namespace tabula::detail
