// What a distance join matches.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>

#include "base/distance.hpp"

namespace tabula::detail {

/// `Real`, float or double, is the type in which distances are judged.
template <class Real> struct RangedPoint {
    std::array<Real, 3> at;
    /// Two points match within the sum of their radii, of which one is usually zero.
    Real radius;
    std::uint32_t id;

    /// A point with a coordinate that is not finite, or with a negative radius, matches nothing.
    bool is_valid() const {
        return std::isfinite(at[0]) && std::isfinite(at[1]) && std::isfinite(at[2]) && radius >= 0;
    }
    /// The answer means nothing unless both are valid.
    bool matches(const RangedPoint& other) const {
        const Real dx = at[0] - other.at[0];
        const Real dy = at[1] - other.at[1];
        const Real dz = at[2] - other.at[2];
        return is_within(dx * dx + dy * dy + dz * dz, radius + other.radius);
    }
};

}  // namespace tabula::detail
