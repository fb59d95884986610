#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <span>

#include "base/distance.hpp"
#include "base/memory.hpp"

namespace tabula::detail {

/// Points sorted into cells, built anew for each distance join. The cells wrap around, so a few far-away
/// points cost nothing. `Real`, float or double, is the type in which distances are judged.
template <class Real> class Grid {
public:
    struct Point {
        std::array<Real, 3> at;
        /// Two points match within the sum of their radii, of which one is usually zero.
        Real radius;
        /// Below 2^31.
        std::uint32_t id;
    };

    /// With two dimensions, every point's third coordinate must be zero.
    void clear(std::size_t dimensions);
    /// A point with a coordinate that is not finite, or with a negative radius, matches nothing.
    void add(std::span<const Point> points);
    /// `reach` is the usual radius of the points that will be looked up.
    void build(double reach);

    /// Appends a pair of ids for each match: in the order of the probes, and then of the points' ids.
    void join(std::span<const Point> probes, SlotList& probe_ids, SlotList& point_ids);

    /// No probe outside it matches anything.
    struct Bounds {
        Real low_x, high_x, low_y, high_y;
        bool hold(Real x, Real y) const { return x >= low_x && x <= high_x && y >= low_y && y <= high_y; }
    };
    Bounds bounds(Real radius) const {
        const Real slack = radius * Real(1.001);
        return {low_[0] - slack, high_[0] + slack, low_[1] - slack, high_[1] + slack};
    }

    static bool is_valid(const Point& point) {
        return std::isfinite(point.at[0]) && std::isfinite(point.at[1]) && std::isfinite(point.at[2]) &&
               point.radius >= 0;
    }
    static bool matches(const Point& a, const Point& b) {
        const Real dx = a.at[0] - b.at[0];
        const Real dy = a.at[1] - b.at[1];
        const Real dz = a.at[2] - b.at[2];
        return is_within(dx * dx + dy * dy + dz * dz, a.radius + b.radius);
    }

private:
    /// Neighbouring points.
    struct Stretch {
        std::uint32_t first;
        std::uint32_t last;
    };

    void choose_cells(double reach);
    /// Cut down to `std::size_t`, which keeps the bits that tell its place once the cells have wrapped
    /// around.
    std::size_t cell(std::size_t axis, double coordinate) const;
    /// How many cells lie between two coordinates, with those at both ends, but no more than `most`.
    std::size_t count_cells(std::size_t axis, double low, double high, std::size_t most) const;
    std::size_t row_index(std::size_t y, std::size_t z) const {
        return ((z & (size_[2] - 1)) * size_[1] + (y & (size_[1] - 1))) * size_[0];
    }
    /// Lists where the candidates of the first few probes are, and returns how many probes that is.
    std::size_t list_stretches(std::span<const Point> probes);
    template <bool Plain>
    void join_listed(std::span<const Point> probes, SlotList& probe_ids, SlotList& point_ids);
    template <bool Plain>
    std::uint32_t* test(const Point& probe, std::span<const Stretch> stretches, std::uint32_t* out) const;

    UnsetVector<Point> given_;
    std::size_t dimensions_ = 2;
    std::array<Real, 3> low_ = {};
    std::array<Real, 3> high_ = {};
    Real narrowest_ = 0;
    Real widest_ = 0;
    /// Whether the points lie in a plane and share one radius, so that `z_` and `radii_` are not needed.
    bool plain_ = true;

    std::array<std::size_t, 3> size_ = {1, 1, 1};
    std::array<double, 3> cells_per_unit_ = {1, 1, 1};
    /// For each cell, where its points start.
    SlotList starts_;
    UnsetVector<Real> x_, y_, z_, radii_;
    SlotList ids_;

    SlotList cells_;
    SlotList places_;
    UnsetVector<Stretch> stretches_;
    /// For each probe, where its stretches start.
    SlotList first_stretches_;
    SlotList found_;
};

}  // namespace tabula::detail
