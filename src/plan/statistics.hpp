// Estimates, from what the tables hold now.
#pragma once

#include <span>

#include "plan/bound_query.hpp"

namespace tabula::detail {

/// At least 1.
double row_count(const Source& source);

/// The fraction of the rows of its sources that a condition keeps.
double selectivity(const Expr& condition, std::span<const Source> sources);

}  // namespace tabula::detail
