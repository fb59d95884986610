// A k-d tree, for the points of a distance join that do not suit a grid, and of a join to the nearest.
//
// A grid has one size of cell, so it is slow where radii or densities differ widely. The tree halves its
// points again and again, and knows the box and the largest radius of each half. That makes a search several
// times slower than a grid at its best, but it suits any spread.
#pragma once

#include <vector>

#include "base/memory.hpp"
#include "index/neighbours.hpp"

namespace tabula::detail {

template <class Real> class PointTree {
public:
    using Point = RangedPoint<Real>;

    void clear() { points_.clear(); }
    bool empty() const { return points_.empty(); }
    /// The point must be valid. It is not found until `build`.
    void add(const Point& point) { points_.push_back(point); }
    void build();

    /// Appends the ids of the points that match a valid probe, in no particular order.
    void find(const Point& probe, SlotList& ids) const { find(probe, root(), ids); }
    /// Offers `nearest` every point that can be among them, but for the one with the id `except`. It ignores
    /// radii.
    void find_nearest(Neighbours& nearest, std::uint32_t except) const {
        if (!empty()) find_nearest(nearest, except, root());
    }

private:
    struct Node {
        std::array<Real, 3> low;
        std::array<Real, 3> high;
        Real widest;
        std::uint32_t lowest_id;
    };
    /// A node with its points. The children of node n are 2n and 2n + 1.
    struct Part {
        std::size_t node;
        std::size_t first;
        std::size_t last;

        bool is_leaf() const { return last - first <= 12; }
        std::size_t middle() const { return first + (last - first) / 2; }
        Part lower() const { return {2 * node, first, middle()}; }
        Part upper() const { return {2 * node + 1, middle(), last}; }
    };

    Part root() const { return {1, 0, points_.size()}; }
    void build(Part part);
    void find(const Point& probe, Part part, SlotList& ids) const;
    void find_nearest(Neighbours& nearest, std::uint32_t except, Part part) const;
    /// No point of the part comes before this.
    Neighbours::Found best_case(const Neighbours& nearest, Part part) const;

    std::vector<Point> points_;
    std::vector<Node> nodes_;
};

}  // namespace tabula::detail
