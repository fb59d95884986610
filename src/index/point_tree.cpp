#include "index/point_tree.hpp"

#include <algorithm>

namespace tabula::detail {

template <class Real> void PointTree<Real>::build() {
    if (!points_.empty()) build(root());
}

template <class Real> void PointTree<Real>::build(Part part) {
    Point* const points = points_.data();
    Node node{points[part.first].at, points[part.first].at, 0};
    Real narrowest = points[part.first].radius;
    for (std::size_t i = part.first; i < part.last; ++i) {
        for (std::size_t axis = 0; axis < 3; ++axis) {
            node.low[axis] = std::min(node.low[axis], points[i].at[axis]);
            node.high[axis] = std::max(node.high[axis], points[i].at[axis]);
        }
        narrowest = std::min(narrowest, points[i].radius);
        node.widest = std::max(node.widest, points[i].radius);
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
                         return longest < 3 ? a.at[longest] < b.at[longest] : a.radius < b.radius;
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

template class PointTree<float>;
template class PointTree<double>;

}  // namespace tabula::detail
