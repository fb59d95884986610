// Finds the pairs of a distance join, at a cost that follows their number.
//
// The points are sorted into cells, anew for each join. The cells wrap around, so a few far-away points cost
// nothing. Points with a much larger radius than the rest go into a `PointTree` instead. So do all of them,
// once the cells have given too many candidates that did not match.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "index/point_tree.hpp"

namespace tabula::detail {

template <class Real> class Grid {
public:
    using Point = RangedPoint<Real>;

    /// With two dimensions, every point's third coordinate must be zero.
    void clear(std::size_t dimensions);
    /// Points that are not valid are left out.
    void add(std::span<const Point> points);
    /// `reach` is the usual radius of the points that will be looked up.
    void build(double reach);

    /// Joins the first few probes, and returns how many that is. It appends a pair of ids for each match: in
    /// the order of the probes, and then of the points' ids.
    std::size_t join(std::span<const Point> probes, SlotList& probe_ids, SlotList& point_ids);

    /// No probe outside it matches anything.
    struct Bounds {
        Real low_x, high_x, low_y, high_y;
        bool hold(Real x, Real y) const { return x >= low_x && x <= high_x && y >= low_y && y <= high_y; }
    };
    Bounds bounds(Real radius) const {
        const Real slack = effective_radius(radius * Real(1.001));
        return {reached_.low_x - slack, reached_.high_x + slack, reached_.low_y - slack,
                reached_.high_y + slack};
    }

private:
    /// Neighbouring points.
    struct Stretch {
        std::uint32_t first;
        std::uint32_t last;
    };

    void set_wide_points_aside(double reach);
    void choose_cells(double reach);
    void fill_cells();
    void give_up_cells();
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
    /// Joins the first few of those, and returns how many that is.
    template <bool Plain>
    std::size_t join_listed(std::span<const Point> probes, SlotList& probe_ids, SlotList& point_ids);
    template <bool Plain>
    std::uint32_t* test(const Point& probe, std::span<const Stretch> stretches, std::uint32_t* out) const;

    /// Those of the cells.
    UnsetVector<Point> given_;
    std::size_t dimensions_ = 2;
    std::array<Real, 3> low_ = {};
    std::array<Real, 3> high_ = {};
    Real narrowest_ = 0;
    Real widest_ = 0;
    /// Whether the points lie in a plane and share one radius, so that `z_` and `radii_` are not needed.
    bool plain_ = true;

    /// The points and all that their radii reach.
    Bounds reached_ = {};

    PointTree<Real> tree_;
    /// How many more candidates the cells have given than their probes and matches account for.
    std::int64_t wasted_ = 0;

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
    /// What the tree found, and for each probe where its part of that ends.
    SlotList from_tree_;
    SlotList tree_ends_;
};

}  // namespace tabula::detail
