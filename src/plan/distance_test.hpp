// Recognises the conditions that a grid or a spatial index can answer.
#pragma once

#include <optional>
#include <vector>

#include "expr/expr.hpp"

namespace tabula::detail {

/// A condition that holds only if a point of some sources is within a radius of a point from elsewhere.
struct DistanceTest {
    std::vector<Expr*> own;
    std::vector<Expr*> other;
    Expr* radius = nullptr;
    /// Whether `radius` is really its square.
    bool squared = false;
    bool radius_is_own = false;
    /// Whether the condition is just the rule of base/distance.hpp, and if so whether in float.
    bool is_exact = false;
    bool in_float = false;

    /// A radius that takes in all that the condition can, given what `radius` gave.
    double reach(Datum value) const;
};

/// Knows a view's `in_range`, `distance(...) < r`, a sum of squared differences below a bound, and the square
/// root of one.
bool is_distance_test(const Expr& condition);
std::optional<DistanceTest> as_distance_test(const Expr& condition, SourceSet own);
/// The two points, if the expression is their `square_distance`. It has no radius.
std::optional<DistanceTest> as_distance(const Expr& measure, SourceSet own);

}  // namespace tabula::detail
