#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "index/index.hpp"

namespace tabula::detail {

/// Points sorted into cells, built anew for each distance join. The cells wrap around, so a few far-away
/// points cost nothing. `Real` is the type in which distances are judged.
template <class Real> class Grid {
public:
    struct Point {
        std::array<Real, 3> at;
        /// Two points match within the sum of their radii, of which one is usually zero.
        Real radius;
        std::uint32_t id;
    };

    void clear() { given_.clear(); }
    /// A point with a coordinate that is not finite, or with a negative radius, matches nothing.
    void add(const Point& point) {
        if (is_valid(point)) given_.push_back(point);
    }

    /// `reach` is the usual radius of the points that will be looked up.
    void build(double reach) {
        measure();
        const double side = reach + widest_;
        cells_per_unit_ = side > 1e-30 ? 1 / side : 1;
        choose_size();
        starts_.assign(size_[0] * size_[1] * size_[2] + 2, 0);
        for (const Point& point : given_) ++starts_[cell_index(point) + 2];
        for (std::size_t i = 1; i < starts_.size(); ++i) starts_[i] += starts_[i - 1];
        points_.resize(given_.size());
        for (const Point& point : given_) points_[starts_[cell_index(point) + 1]++] = point;
    }

    /// A quick test that most points far from the grid fail.
    struct Bounds {
        Real low_x, high_x, low_y, high_y;
        /// By sign bits, because each of four comparisons would be a branch that is often mispredicted.
        bool hold(Real x, Real y) const {
            using Bits = std::conditional_t<sizeof(Real) == 4, std::int32_t, std::int64_t>;
            const auto bits = [](Real margin) { return std::bit_cast<Bits>(margin); };
            return (bits(x - low_x) | bits(high_x - x) | bits(y - low_y) | bits(high_y - y)) >= 0;
        }
    };
    Bounds bounds(Real radius) const {
        const Real slack = radius * Real(1.001);
        return {low_[0] - slack, high_[0] + slack, low_[1] - slack, high_[1] + slack};
    }
    bool may_match(const Point& probe) const { return bounds(probe.radius).hold(probe.at[0], probe.at[1]); }

    /// Calls `fn(probe, ids)` for each probe that has matches, and fetches the cells of later ones meanwhile.
    template <class Fn> void find_all(std::span<const Point> probes, Fn fn) {
        constexpr std::size_t ahead = 4;
        constexpr std::size_t cached_points = 2048;
        for (std::size_t i = 0; i < probes.size(); ++i) {
            if (points_.size() > cached_points && i + ahead < probes.size()) fetch(probes[i + ahead]);
            if (const std::span<const std::uint32_t> ids = find(probes[i]); !ids.empty()) fn(probes[i], ids);
        }
    }

    /// The ids of the points that match, in no particular order. Valid until the next call.
    std::span<const std::uint32_t> find(const Point& probe) {
        if (!is_valid(probe)) return {};
        const double reach = (probe.radius + widest_) * 1.0001 + tiny;
        std::size_t first[3] = {};
        std::size_t count[3] = {1, 1, 1};
        for (std::size_t axis = 0; axis < 3; ++axis) {
            if (size_[axis] == 1) continue;
            first[axis] = cell(probe.at[axis] - reach);
            count[axis] = std::min(cell(probe.at[axis] + reach) - first[axis] + 1, size_[axis]);
        }
        const std::size_t x = first[0] & (size_[0] - 1);
        const std::size_t unwrapped = std::min(count[0], size_[0] - x);
        std::size_t found = 0;
        for (std::size_t z = first[2]; z < first[2] + count[2]; ++z) {
            for (std::size_t y = first[1]; y < first[1] + count[1]; ++y) {
                const std::uint32_t* row = &starts_[row_index(y, z)];
                found = test(probe, row[x], row[x + unwrapped], found);
                if (unwrapped != count[0]) found = test(probe, row[0], row[count[0] - unwrapped], found);
            }
        }
        return {found_.data(), found};
    }

    static bool is_valid(const Point& point) {
        return std::isfinite(point.at[0]) && std::isfinite(point.at[1]) && std::isfinite(point.at[2]) &&
               point.radius >= 0;
    }
    static bool matches(const Point& a, const Point& b) {
        const Real dx = a.at[0] - b.at[0];
        const Real dy = a.at[1] - b.at[1];
        const Real dz = a.at[2] - b.at[2];
        const Real radius = a.radius + b.radius;
        return dx * dx + dy * dy + dz * dz <= radius * radius;
    }

private:
    /// Distances below this square to zero.
    static constexpr double tiny = 1e-22;

    std::size_t test(const Point probe, std::uint32_t first, std::uint32_t last, std::size_t found) {
        if (found + (last - first) > found_.size()) found_.resize(2 * (found + (last - first)));
        // Bits first, so that no store's address waits for a distance.
        for (; first < last; first += 64) {
            const Point* points = points_.data() + first;
            std::uint64_t bits = 0;
            for (std::uint32_t i = std::min(last - first, 64U); i-- > 0;)
                bits = bits * 2 + (matches(probe, points[i]) ? 1U : 0U);
            for (; bits != 0; bits &= bits - 1) found_[found++] = points[lowest_bit(bits)].id;
        }
        return found;
    }

    void fetch(const Point& probe) const {
        if (!is_valid(probe)) return;
        const std::size_t x = (cell(probe.at[0]) - 1) & (size_[0] - 1);
        for (std::size_t y = cell(probe.at[1]) - 1, z = cell(probe.at[2]), rows = 0; rows < 3; ++y, ++rows) {
            const std::size_t first = starts_[row_index(y, z) + x];
            for (std::size_t i = 0; i < 12; i += 3)
                prefetch(points_.data() + std::min(first + i, points_.size()));
        }
    }

    std::size_t cell(double coordinate) const {
        return static_cast<std::size_t>(cell_of(coordinate, cells_per_unit_));
    }
    std::size_t row_index(std::size_t y, std::size_t z) const {
        return ((z & (size_[2] - 1)) * size_[1] + (y & (size_[1] - 1))) * size_[0];
    }
    std::size_t cell_index(const Point& point) const {
        return row_index(cell(point.at[1]), cell(point.at[2])) + (cell(point.at[0]) & (size_[0] - 1));
    }

    void measure() {
        constexpr Real infinity = std::numeric_limits<Real>::infinity();
        low_.fill(infinity);
        high_.fill(-infinity);
        widest_ = 0;
        for (const Point& point : given_) {
            widest_ = std::max<double>(widest_, point.radius);
            for (std::size_t axis = 0; axis < 3; ++axis) {
                // With room for rounding, both here and in `may_match`.
                const Real slack =
                    point.radius * Real(1.001) + std::abs(point.at[axis]) * Real(1e-6) + Real(tiny);
                low_[axis] = std::min(low_[axis], point.at[axis] - slack);
                high_[axis] = std::max(high_[axis], point.at[axis] + slack);
            }
        }
    }

    /// Powers of two that span the points, as far as a few cells for each point allow.
    void choose_size() {
        constexpr std::size_t longest = std::size_t{1} << 20;
        for (std::size_t axis = 0; axis < 3; ++axis) {
            const bool flat = std::ranges::all_of(
                given_, [&](const Point& point) { return point.at[axis] == given_[0].at[axis]; });
            size_[axis] =
                flat ? 1 : std::bit_ceil(std::min(cell(high_[axis]) - cell(low_[axis]) + 1, longest));
        }
        while (size_[0] * size_[1] * size_[2] > 4 * given_.size() + 1024)
            *std::ranges::max_element(size_) /= 2;
    }

    std::vector<Point> given_;
    std::vector<Point> points_;
    /// For each cell, where its points start.
    std::vector<std::uint32_t> starts_;
    std::vector<std::uint32_t> found_;
    std::array<std::size_t, 3> size_ = {1, 1, 1};
    std::array<Real, 3> low_ = {};
    std::array<Real, 3> high_ = {};
    double widest_ = 0;
    double cells_per_unit_ = 1;
};

}  // namespace tabula::detail
