// The join by distance. It puts the cluster's points in a grid, and looks up those of the left rows.
#include <algorithm>

#include "exec/matcher.hpp"
#include "expr/points.hpp"
#include "index/grid.hpp"

namespace tabula::detail {
namespace {

/// A bit for each of 64 neighbouring rows, set if its floats at `x` and `y` are within the bounds.
template <class Real>
std::uint64_t rows_within(const typename Grid<Real>::Bounds& bounds, const std::byte* x, const std::byte* y,
                          std::size_t stride) {
    using Lanes = Four<Real>;
    const auto within = [stride](const std::byte* cell, Lanes low, Lanes high) {
        const Lanes at = Lanes::of(load<float>(cell), load<float>(cell + stride),
                                   load<float>(cell + 2 * stride), load<float>(cell + 3 * stride));
        return low.at_most(at) & at.at_most(high);
    };
    const Lanes low_x = Lanes::all(bounds.low_x), high_x = Lanes::all(bounds.high_x);
    const Lanes low_y = Lanes::all(bounds.low_y), high_y = Lanes::all(bounds.high_y);
    std::uint64_t bits = 0;
    for (unsigned i = 0; i < 64; i += 4, x += 4 * stride, y += 4 * stride)
        bits = bits >> 4 | std::uint64_t{within(x, low_x, high_x) & within(y, low_y, high_y)} << 60;
    return bits;
}

/// The table that holds the point as two plain floats in its pages, or null.
const Table* table_of_floats(std::span<Expr* const> axes, const BoundQuery& query) {
    const auto is_plain_float = [&](const Expr* axis) {
        return axis->op == Op::column && axis->source == axes[0]->source && axis->as_indexed == nullptr &&
               axis->column->holds(ColumnType::float32);
    };
    if (axes.size() != 2 || !std::ranges::all_of(axes, is_plain_float)) return nullptr;
    const Table* table = query.sources[axes[0]->source].table;
    return table->boxed() ? nullptr : table;
}

template <class Real> class DistanceMatcher final : public BuildingMatcher {
public:
    DistanceMatcher(JoinSources& sources, const Step& step, Runtime& runtime)
        : BuildingMatcher(sources, step, runtime),
          test_(step.distance),
          own_floats_(table_of_floats(test_.own, sources.plan.query)),
          other_floats_(table_of_floats(test_.other, sources.plan.query)) {}

    void start(JoinedRows& left, unsigned first) override {
        if (renew()) build(left);
        size_ = left.size();
        if (!read_page(left, false)) {
            read_batch(left, false);
            std::erase_if(points_, [&](const Point& probe) {
                return !grid_.bounds(probe.radius).hold(probe.at[0], probe.at[1]);
            });
        }
        probes_ = {std::ranges::lower_bound(points_, first, {}, &Point::id), points_.end()};
    }

    unsigned next(Matches& matches) override {
        while (!probes_.empty() && matches.size() < max_batch)
            probes_ = probes_.subspan(grid_.join(probes_, matches.lefts, matches.rights));
        return probes_.empty() ? size_ : probes_.front().id;
    }

private:
    using Point = RangedPoint<Real>;

    void build(JoinedRows& left) {
        grid_.clear(test_.own.size());
        scan([&](JoinedRows& rows) {
            if (!read_page(rows, true)) read_batch(rows, true);
            const std::span<const std::uint32_t> ids = rows.ids(step_.cluster);
            for (Point& point : points_) point.id = ids[point.id];
            grid_.add(points_);
            return true;
        });
        grid_.build(test_.radius_is_own ? 0 : mean_radius(left));
    }

    double mean_radius(JoinedRows& left) {
        const Selection sample{test_.radius->is_fixed() ? 1 : left.size()};
        const Vector& radii = evaluate(*test_.radius, left.batch(), sample, context_);
        double sum = 0;
        double count = 0;
        for (unsigned i = 0; i < sample.size; ++i) {
            const double radius = test_.reach(radii[i]);
            if (!std::isfinite(radius) || radius <= 0) continue;
            sum += radius;
            ++count;
        }
        return sum / std::max(count, 1.0);
    }

    // These fill `points_` from the cluster's own rows or from the left ones. A point's id is its place in
    // the batch.

    void read_batch(JoinedRows& rows, bool own) {
        const unsigned size = rows.size();
        points_.resize(size);
        Point* const points = points_.data();
        for (unsigned i = 0; i < size; ++i) points[i] = {{}, 0, i};
        for (std::size_t axis = 0; axis < test_.own.size(); ++axis) {
            const Vector& values = evaluate(*(own ? test_.own : test_.other)[axis], rows.batch(), context_);
            each_number(values, size,
                        [=](unsigned i, double at) { points[i].at[axis] = static_cast<Real>(at); });
        }
        if (test_.radius_is_own != own) return;
        if (test_.radius->is_fixed()) {
            const Real radius = fixed_radius();
            for (Point& point : points_) point.radius = radius;
            return;
        }
        const Vector& radii = evaluate(*test_.radius, rows.batch(), context_);
        for (unsigned i = 0; i < size; ++i) points[i].radius = static_cast<Real>(test_.reach(radii[i]));
    }

    /// The usual case, a full page of plain floats, needs no list of addresses. It leaves out the left rows
    /// that are plainly far from the grid. Returns false in any other case.
    bool read_page(JoinedRows& rows, bool own) {
        const Table* table = own ? own_floats_ : other_floats_;
        const bool has_radius = test_.radius_is_own == own;
        if (table == nullptr || rows.mask() == nullptr || (has_radius && !test_.radius->is_fixed()))
            return false;
        const Page* page = table->page(rows.page());
        if (page == nullptr || page->count != page_slots) return false;

        const Real radius = has_radius ? fixed_radius() : 0;
        const std::vector<Expr*>& axes = own ? test_.own : test_.other;
        const std::size_t stride = table->stride();
        points_.resize(rows.size());
        Point* out = points_.data();
        std::uint32_t place = 0;
        for (std::uint32_t words = rows.mask()->words; words != 0; words &= words - 1) {
            const std::byte* cells = page->cells + std::size_t{lowest_bit(words)} * 64 * stride;
            const std::byte* x = cells + axes[0]->column->offset;
            const std::byte* y = cells + axes[1]->column->offset;
            const std::uint64_t all = rows.mask()->bits[lowest_bit(words)];
            const bool is_full = all == ~std::uint64_t{0};
            std::uint64_t near = own ? all : all & rows_within<Real>(grid_.bounds(radius), x, y, stride);
            for (; near != 0; near &= near - 1) {
                const unsigned bit = lowest_bit(near);
                const unsigned before = is_full ? bit : count_bits(all & ((std::uint64_t{1} << bit) - 1));
                *out++ = {{load<float>(x + bit * stride), load<float>(y + bit * stride), 0},
                          radius,
                          place + before};
            }
            place += count_bits(all);
        }
        points_.resize(static_cast<std::size_t>(out - points_.data()));
        return true;
    }

    Real fixed_radius() { return static_cast<Real>(test_.reach(evaluate_fixed(*test_.radius, context_))); }

    const DistanceTest& test_;
    const Table* own_floats_;
    const Table* other_floats_;
    Grid<Real> grid_;
    UnsetVector<Point> points_;
    /// The left points that have yet to be looked up.
    std::span<const Point> probes_;
    unsigned size_ = 0;
};

}  // namespace

std::unique_ptr<Matcher> make_distance_matcher(JoinSources& sources, const Step& step, Runtime& runtime) {
    if (step.distance.in_float) return std::make_unique<DistanceMatcher<float>>(sources, step, runtime);
    return std::make_unique<DistanceMatcher<double>>(sources, step, runtime);
}

}  // namespace tabula::detail
