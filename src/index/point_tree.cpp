#include "index/point_tree.hpp"

#include <algorithm>

namespace tabula::detail {

template <class Real> void PointTree<Real>::build() {
    if (!points_.empty()) build(root());
}

template <class Real> void PointTree<Real>::build(Part part) {
    Point* const points = points_.data();
    Node node{points[part.first].at, points[part.first].at, 0, points[part.first].id};
    Real narrowest = points[part.first].radius;
    for (std::size_t i = part.first; i < part.last; ++i) {
        for (std::size_t axis = 0; axis < 3; ++axis) {
            node.low[axis] = std::min(node.low[axis], points[i].at[axis]);
            node.high[axis] = std::max(node.high[axis], points[i].at[axis]);
        }
        narrowest = std::min(narrowest, points[i].radius);
        node.widest = std::max(node.widest, points[i].radius);
        node.lowest_id = std::min(node.lowest_id, points[i].id);
    }
    if (part.node >= nodes_.size()) nodes_.resize(part.node + 1);
    nodes_[part.node] = node;
    if (part.is_leaf()) return;

    // The radius counts as a fourth axis, so that a few wide points soon have a branch to themselves.
    const std::array extents = {node.high[0] - node.low[0], node.high[1] - node.low[1],
                                node.high[2] - node.low[2], node.widest - narrowest};
    const auto longest = static_cast<std::size_t>(std::ranges::max_element(extents) - extents.begin());
    std::nth_element(points + part.first, points + part.middle(), points + part.last,
                     [longest](const Point& a, const Point& b) {
                         // Points in one place go by id, so that a search for the first of them can stop
                         // early.
                         const auto rank = [longest](const Point& point) {
                             return std::pair(longest < 3 ? point.at[longest] : point.radius, point.id);
                         };
                         return rank(a) < rank(b);
                     });
    build(part.lower());
    build(part.upper());
}

template <class Real> void PointTree<Real>::find(const Point& probe, Part part, SlotList& ids) const {
    if (part.first == part.last) return;
    // Rounding never puts two numbers out of order. So if any point of the box matches, this one does too.
    const Node& node = nodes_[part.node];
    Point nearest{{}, node.widest, 0};
    for (std::size_t axis = 0; axis < 3; ++axis)
        nearest.at[axis] = std::clamp(probe.at[axis], node.low[axis], node.high[axis]);
    if (!probe.matches(nearest)) return;

    if (!part.is_leaf()) {
        find(probe, part.lower(), ids);
        return find(probe, part.upper(), ids);
    }
    for (std::size_t i = part.first; i < part.last; ++i) {
        if (probe.matches(points_[i])) ids.push_back(points_[i].id);
    }
}

template <class Real>
Neighbours::Found PointTree<Real>::best_case(const Neighbours& nearest, Part part) const {
    const Node& node = nodes_[part.node];
    Coordinates closest;
    for (std::size_t axis = 0; axis < 3; ++axis)
        closest[axis] = std::clamp<double>(nearest.centre()[axis], node.low[axis], node.high[axis]);
    return {nearest.square_to(closest), node.lowest_id};
}

template <class Real>
void PointTree<Real>::find_nearest(Neighbours& nearest, std::uint32_t except, Part part) const {
    if (part.is_leaf()) {
        for (const Point& point : std::span(points_).subspan(part.first, part.last - part.first)) {
            const Neighbours::Found candidate{nearest.square_to(point.at), point.id};
            if (nearest.has_room_for(candidate) && point.id != except && nearest.is_in_range(point.at))
                nearest.add(candidate);
        }
        return;
    }
    std::pair closer(best_case(nearest, part.lower()), part.lower());
    std::pair farther(best_case(nearest, part.upper()), part.upper());
    if (farther.first < closer.first) std::swap(closer, farther);
    if (nearest.has_room_for(closer.first)) find_nearest(nearest, except, closer.second);
    if (nearest.has_room_for(farther.first)) find_nearest(nearest, except, farther.second);
}

template class PointTree<float>;
template class PointTree<double>;

}  // namespace tabula::detail
