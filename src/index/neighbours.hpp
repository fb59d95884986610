// The few nearest of the points that a search has offered. This is the one rule for what `nearest` means.
//
// Whether a point is in range is judged as base/distance.hpp says. Those that are go by their squared
// distance in double, and then by slot.
#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include "index/ranged_point.hpp"

namespace tabula::detail {

using Coordinates = std::array<double, 3>;

class Neighbours {
public:
    struct Found {
        double square;
        std::uint32_t slot;
        bool operator<(const Found& other) const {
            return square < other.square || (square == other.square && slot < other.slot);
        }
    };

    /// Forgets the last search. Returns false if this one can find nothing. `count` is not zero. In a plane,
    /// the third coordinate is zero.
    TABULA_INLINE bool start(const Coordinates& centre, double range, std::size_t count, bool in_float) {
        found_.clear();
        has_the_one_ = false;
        centre_ = {centre[0], centre[1], centre[2]};
        range_ = range;
        count_ = count;
        in_float_ = in_float;
        if (!(in_float ? probe<float>().is_valid() : probe<double>().is_valid())) return false;
        // The range is measured from the centre as it is once it is rounded.
        const double rounding =
            in_float ? 1e-7 * (std::abs(centre[0]) + std::abs(centre[1]) + std::abs(centre[2])) : 0;
        const bool takes_all = in_float && std::isinf(effective_radius(probe<float>().radius));
        const double reach = takes_all ? HUGE_VAL : with_slack(std::max(range, 0.0)) + rounding;
        last_ = {reach * reach, UINT32_MAX};
        return true;
    }

    const Coordinates& centre() const { return centre_; }
    /// No point that lies further than this along an axis can be among the nearest.
    double reach() const { return with_slack(std::sqrt(last_.square)); }
    /// Whether `reach()` is well within the distance.
    bool needs_nothing_beyond(double distance) const {
        return 1.001 * last_.square + 1e5 * tiny_distance * tiny_distance < distance * distance;
    }
    /// No point whose squared distance is more than this can be among the nearest.
    double farthest_square() const { return last_.square; }
    /// Whether a point may be offered twice.
    bool ignores_repeats() const { return count_ == 1; }

    template <class Real, std::size_t Axes>
    TABULA_INLINE double square_to(const std::array<Real, Axes>& at) const {
        const double dx = at[0] - centre_[0];
        const double dy = at[1] - centre_[1];
        const double dz = at.back() - centre_[2];
        return Axes == 2 ? dx * dx + dy * dy : dx * dx + dy * dy + dz * dz;
    }
    /// Whether it would be among the nearest so far, if it is in range.
    bool has_room_for(Found candidate) const { return candidate.square <= last_.square && candidate < last_; }
    template <class Real> bool is_in_range(const std::array<Real, 3>& at) const {
        return in_float_ ? is_in_range_as<float>(at) : is_in_range_as<double>(at);
    }
    /// For a point that is in range, and for which it has room.
    TABULA_INLINE void add(Found candidate) {
        if (count_ != 1) return add_to_heap(candidate);
        last_ = candidate;
        has_the_one_ = true;
    }

    /// Nearest first. It ends the search.
    std::span<const Found> finish() {
        if (count_ == 1) return {&last_, has_the_one_ ? 1U : 0U};
        std::sort_heap(found_.begin(), found_.end());
        return found_;
    }

private:
    void add_to_heap(Found candidate) {
        if (found_.size() == count_) {
            std::pop_heap(found_.begin(), found_.end());
            found_.pop_back();
        }
        found_.push_back(candidate);
        std::push_heap(found_.begin(), found_.end());
        if (found_.size() == count_) last_ = found_.front();
    }

    template <class Judged, class Real> static std::array<Judged, 3> as(const std::array<Real, 3>& at) {
        return {static_cast<Judged>(at[0]), static_cast<Judged>(at[1]), static_cast<Judged>(at[2])};
    }
    template <class Judged> RangedPoint<Judged> probe() const {
        return {as<Judged>(centre_), static_cast<Judged>(range_), 0};
    }
    template <class Judged, class Real> bool is_in_range_as(const std::array<Real, 3>& at) const {
        const RangedPoint<Judged> point{as<Judged>(at), 0, 0};
        return point.matches(probe<Judged>()) && point.is_valid();
    }

    Coordinates centre_ = {};
    double range_ = 0;
    std::size_t count_ = 1;
    bool in_float_ = false;
    /// The farthest of those found, once there are enough. Until then it lies behind all that are in range.
    Found last_ = {};
    /// If only one is wanted, whether `last_` is it.
    bool has_the_one_ = false;
    /// If more are, a heap with the farthest first.
    std::vector<Found> found_;
};

}  // namespace tabula::detail
