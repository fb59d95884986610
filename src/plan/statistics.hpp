// Estimates, from what the tables hold now.
#pragma once

#include "plan/plan.hpp"

namespace tabula::detail {

/// The fraction of the rows of its sources that a condition keeps.
double selectivity(const Expr& condition, const Plan& plan);

}  // namespace tabula::detail
