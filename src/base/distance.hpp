// The one rule for whether a point is in range, which joins, searches and SQL all follow.
//
// Between points whose axes are floats it is the test that a game would write, in float:
// dx * dx + dy * dy <= radius * radius. Between others it is distance(...) <= radius, in double.
#pragma once

#include <cmath>
#include <limits>

#include "base/simd.hpp"

namespace tabula::detail {

/// `square` is the sum of the squared differences, in the order of the axes. `radius` is not negative.
inline bool is_within(float square, float radius) { return square <= radius * radius; }
inline bool is_within(double square, double radius) { return std::sqrt(square) <= radius; }

/// The radius, or infinity if its square overflows: every point is then within it, however far away.
template <class Real> Real effective_radius(Real radius) {
    constexpr Real infinity = std::numeric_limits<Real>::infinity();
    return is_within(infinity, radius) ? infinity : radius;
}

/// `is_within` for four points, with a bit for each.
inline unsigned are_within(Four<float> squares, Four<float> radii) { return squares.at_most(radii * radii); }
inline unsigned are_within(const Four<double>& squares, const Four<double>& radii) {
    const auto [a, b, c, d] = squares.lanes;
    return Four<double>::of(std::sqrt(a), std::sqrt(b), std::sqrt(c), std::sqrt(d)).at_most(radii);
}

/// Distances below this square to zero in float.
inline constexpr double tiny_distance = 1e-22;

/// No point that is within `radius` lies further than this along an axis, however the test rounds.
inline double with_slack(double radius) { return radius * 1.0001 + tiny_distance; }

/// The smallest radius for which `is_within` holds. Comparing it with a radius makes the same test.
inline float smallest_radius(float square) {
    constexpr float infinity = std::numeric_limits<float>::infinity();
    if (square == 0 || !std::isfinite(square)) return square;
    // Of a square too small to have all its digits, many neighbouring radii are roots. So start from the
    // least number that rounds to it.
    const double least = (double{square} + std::nextafter(square, 0.0F)) / 2;
    auto radius = static_cast<float>(std::sqrt(least));
    while (!is_within(square, radius)) radius = std::nextafter(radius, infinity);
    return radius;
}

}  // namespace tabula::detail
