// A view's join by distance.
#include <numeric>

#include "base/simd.hpp"
#include "exec/view_join.hpp"
#include "storage/store.hpp"

namespace tabula::detail {
namespace {

bool is_plain_float(const Column* column) { return column->type == ColumnType::float32 && !column->nullable; }

/// A bit for each of 64 neighbouring rows, set if its floats at `x` and `y` are within the bounds.
template <class Real>
std::uint64_t rows_within(const typename Grid<Real>::Bounds& bounds, const std::byte* x, const std::byte* y,
                          std::size_t stride) {
    using Reals = Four<Real>;
    const auto within = [stride](const std::byte* cell, Reals low, Reals high) {
        const Reals at = Reals::of(load<float>(cell), load<float>(cell + stride),
                                   load<float>(cell + 2 * stride), load<float>(cell + 3 * stride));
        return low.at_most(at) & at.at_most(high);
    };
    const Reals low_x = Reals::all(bounds.low_x), high_x = Reals::all(bounds.high_x);
    const Reals low_y = Reals::all(bounds.low_y), high_y = Reals::all(bounds.high_y);
    std::uint64_t bits = 0;
    for (unsigned i = 0; i < 64; i += 4, x += 4 * stride, y += 4 * stride)
        bits = bits >> 4 | std::uint64_t{within(x, low_x, high_x) & within(y, low_y, high_y)} << 60;
    return bits;
}

}  // namespace

/// The rows as points, without those that are plainly far from `near`. The radius goes with the side that has
/// its column, or else the right.
template <class Real>
std::span<typename Grid<Real>::Point> ViewJoin::points_of(const Rows& rows, bool left,
                                                          const Grid<Real>* near) {
    auto& points = std::get<std::vector<typename Grid<Real>::Point>>(points_);
    points.resize(max_batch);
    auto* out = points.data();
    const SideColumns& point = left ? stage_.left : stage_.right;
    const SideColumn& radius = stage_.radius;
    const bool own_radius = radius.column != nullptr && (radius.side != stage_.side) == left;
    const auto fixed = static_cast<Real>(
        radius.column == nullptr && !left ? to_real(context_.parameter(stage_.parameter)) : 0);
    const std::uint32_t* ids = rows.ids;

    // The usual case, a full page of plain floats, needs no list of addresses.
    const Page* page = rows.chunk != nullptr ? point.table->page(rows.chunk->page) : nullptr;
    if (page != nullptr && page->count == page_slots && !point.table->boxed() && !own_radius &&
        point.columns.size() == 2 && std::ranges::all_of(point.columns, is_plain_float)) {
        const std::byte* x = page->cells + point.columns[0]->offset;
        const std::byte* y = page->cells + point.columns[1]->offset;
        const std::size_t stride = point.table->stride();
        PageMask mask = rows.chunk->mask;
        for (std::uint32_t words = near != nullptr ? mask.words : 0; words != 0; words &= words - 1) {
            const std::size_t first = lowest_bit(words) * std::size_t{64};
            mask.bits[first / 64] &=
                rows_within<Real>(near->bounds(fixed), x + first * stride, y + first * stride, stride);
        }
        mask.each([&, first = rows.chunk->page * page_slots](unsigned offset) {
            *out++ = {{load<float>(x + offset * stride), load<float>(y + offset * stride), 0},
                      fixed,
                      first + offset};
        });
        return {points.data(), out};
    }
    std::byte* const* addresses = locate(rows, point, addresses_);
    std::byte* const* radii = own_radius ? locate(rows, radius, radii_) : nullptr;
    for (unsigned i = 0; i < rows.size; ++i) {
        typename Grid<Real>::Point made{
            {}, own_radius ? static_cast<Real>(read_number(*radius.column, radii[i])) : fixed, ids[i]};
        for (std::size_t axis = 0; axis < point.columns.size(); ++axis)
            made.at[axis] = static_cast<Real>(read_number(*point.columns[axis], addresses[i]));
        if (near == nullptr || near->bounds(made.radius).hold(made.at[0], made.at[1])) *out++ = made;
    }
    return {points.data(), out};
}

/// Of one side's points; it sizes the cells of a grid over the other.
double ViewJoin::mean_radius(bool left) {
    if (stage_.radius.column == nullptr)
        return left ? 0 : std::max(0.0, to_real(context_.parameter(stage_.parameter)));
    if ((stage_.radius.side != stage_.side) != left) return 0;
    double sum = 0;
    double count = 1e-9;
    const auto add_radii = [&](const Rows& rows) {
        std::byte* const* radii = locate(rows, stage_.radius, radii_);
        for (unsigned i = 0; i < rows.size; ++i) {
            const double radius = read_number(*stage_.radius.column, radii[i]);
            if (!std::isfinite(radius) || radius <= 0) continue;
            sum += radius;
            ++count;
        }
    };
    left ? each_left(add_radii) : each_of(right_, stage_.side, add_radii);
    return sum / count;
}

template <class Real> void ViewJoin::near_through_index(const Index& index) {
    using Point = typename Grid<Real>::Point;
    const SideColumns& right = stage_.right;
    const auto fixed = static_cast<Real>(
        stage_.radius.column == nullptr ? to_real(context_.parameter(stage_.parameter)) : 0);
    const auto probe = [&](const Point& left) {
        if (!left.is_valid()) return;
        found_.clear();
        if (!index.around({left.at[0], left.at[1], left.at[2]}, left.radius + fixed, right.table->size(),
                          found_))
            list_slots(*right.table, found_);
        std::erase_if(found_, [&](std::uint32_t slot) {
            Point other{{}, fixed, slot};
            for (std::size_t axis = 0; axis < right.columns.size(); ++axis)
                other.at[axis] =
                    static_cast<Real>(read_number(*right.columns[axis], right.table->find(slot)));
            return !other.is_valid() || !left.matches(other) || !right_.has_tables(slot);
        });
        add_sorted(left.id);
    };
    each_left([&](const Rows& rows) { std::ranges::for_each(points_of<Real>(rows, true, nullptr), probe); });
    filter_rights();
}

/// The right rows stream by in slot order. Counting then sorts the pairs by left row without a comparison.
template <class Real> void ViewJoin::near_with_left_grid(Grid<Real>& grid) {
    using Point = typename Grid<Real>::Point;
    members_.clear();
    each_left([&](const Rows& rows) {
        const std::span<Point> points = points_of<Real>(rows, true, nullptr);
        for (Point& point : points)
            members_.push_back(std::exchange(point.id, static_cast<std::uint32_t>(members_.size())));
        grid.add(points);
    });
    grid.build(mean_radius(false));

    spare_.clear();
    found_.clear();
    each_of(right_, stage_.side,
            [&](const Rows& rows) { grid.join(points_of(rows, false, &grid), spare_, found_); });

    starts_.assign(members_.size() + 1, 0);
    for (const std::uint32_t left : found_) ++starts_[left + 1];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    lefts_.resize(found_.size());
    rights_.resize(found_.size());
    for (std::size_t left = 0; left < members_.size(); ++left) {
        std::fill(lefts_.data() + starts_[left], lefts_.data() + starts_[left + 1], members_[left]);
    }
    for (std::size_t i = 0; i < found_.size(); ++i) rights_[starts_[found_[i]]++] = spare_[i];
}

template <class Real> void ViewJoin::by_distance(Grid<Real>& grid) {
    const bool radius_is_right = stage_.radius.column != nullptr && stage_.radius.side == stage_.side;
    const Index* index =
        radius_is_right ? nullptr : spatial_index_on(*stage_.right.table, stage_.right.columns);
    if (index != nullptr && !is_current(*stage_.right.table, *index)) index = nullptr;
    grid.clear(stage_.right.columns.size());
    switch (choose_distance_method(left_rows(), right_.estimated_rows(), index != nullptr)) {
    case DistanceMethod::index:
        method_ = "distance, using index ";
        index_used_ = index;
        return near_through_index<Real>(*index);
    case DistanceMethod::grid_over_left:
        method_ = "distance, with a grid over the left rows";
        return near_with_left_grid(grid);
    case DistanceMethod::grid_over_right: method_ = "distance, with a grid over the right rows";
    }
    each_of(right_, stage_.side, [&](const Rows& rows) { grid.add(points_of<Real>(rows, false, nullptr)); });
    grid.build(mean_radius(true));
    each_left([&](const Rows& rows) { grid.join(points_of(rows, true, &grid), lefts_, rights_); });
}

/// In float if every coordinate is one, so that the join agrees with the game's own arithmetic.
void ViewJoin::by_distance() {
    const auto is_float = [](const Column* column) { return column->type == ColumnType::float32; };
    const bool floats = std::ranges::all_of(stage_.left.columns, is_float) &&
                        std::ranges::all_of(stage_.right.columns, is_float);
    floats ? by_distance(float_grid_) : by_distance(double_grid_);
}

}  // namespace tabula::detail
