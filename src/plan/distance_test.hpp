#pragma once

#include <optional>
#include <vector>

#include "expr/expr.hpp"

namespace tabula::detail {

/// A condition that holds only if a point of one source is within a radius of a point from elsewhere.
struct DistanceTest {
    std::vector<Expr*> own;
    std::vector<Expr*> other;
    Expr* radius = nullptr;
    /// Whether `radius` is really its square.
    bool squared = false;
    bool radius_is_own = false;
};

/// Knows `distance(...) < r`, a sum of squared differences below a bound, and the square root of one.
bool is_distance_test(const Expr& condition);
std::optional<DistanceTest> as_distance_test(const Expr& condition, unsigned source);

}  // namespace tabula::detail
