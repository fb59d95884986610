#include "index/grid.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include "base/simd.hpp"
#include "index/slot_sort.hpp"

namespace tabula::detail {
namespace {

/// Points are tested so many at a time, which is enough for most stretches.
constexpr std::uint32_t points_per_test = 12;
/// How many stretches ahead their points are fetched.
constexpr std::size_t stretches_ahead = 12;

// What evenly spread points need is well within these, in candidates.
constexpr std::int64_t candidates_for_a_probe = 150;
constexpr std::int64_t candidates_for_a_match = 12;
/// Putting a point in the tree takes about as long as testing so many.
constexpr std::int64_t candidates_for_a_tree_point = 100;

/// The cell that holds a coordinate. It is monotonic, and safe for any number but NaN.
std::int64_t cell_of(double coordinate, double cells_per_unit) {
    constexpr double far = 1e12;
    const double scaled = coordinate * cells_per_unit;
    return static_cast<std::int64_t>((scaled < -far ? -far : scaled > far ? far : scaled) + far);
}

}  // namespace

template <class Real> void Grid<Real>::clear(std::size_t dimensions) {
    constexpr Real infinity = std::numeric_limits<Real>::infinity();
    given_.clear();
    tree_.clear();
    wasted_ = 0;
    dimensions_ = dimensions;
    low_.fill(infinity);
    high_.fill(-infinity);
    narrowest_ = infinity;
    widest_ = 0;
}

template <class Real> void Grid<Real>::add(std::span<const Point> points) {
    const std::size_t size = given_.size();
    given_.resize(size + points.size());
    Point* out = given_.data() + size;
    auto [x0, y0, z0] = low_;
    auto [x1, y1, z1] = high_;
    Real narrowest = narrowest_;
    Real widest = widest_;
    const auto cover = [](Real& low, Real& high, Real value) {
        low = std::min(low, value);
        high = std::max(high, value);
    };
    for (const Point& point : points) {
        if (!point.is_valid()) continue;
        cover(x0, x1, point.at[0]);
        cover(y0, y1, point.at[1]);
        cover(z0, z1, point.at[2]);
        cover(narrowest, widest, point.radius);
        *out++ = point;
    }
    low_ = {x0, y0, z0};
    high_ = {x1, y1, z1};
    narrowest_ = narrowest;
    widest_ = widest;
    given_.resize(static_cast<std::size_t>(out - given_.data()));
}

template <class Real> std::size_t Grid<Real>::cell(std::size_t axis, double coordinate) const {
    return static_cast<std::size_t>(cell_of(coordinate, cells_per_unit_[axis]));
}

template <class Real>
std::size_t Grid<Real>::count_cells(std::size_t axis, double low, double high, std::size_t most) const {
    const std::int64_t count = cell_of(high, cells_per_unit_[axis]) - cell_of(low, cells_per_unit_[axis]) + 1;
    return static_cast<std::size_t>(std::min(static_cast<std::uint64_t>(count), std::uint64_t{most}));
}

/// Powers of two that span the points, as far as a few cells for each point allow.
template <class Real> void Grid<Real>::choose_cells(double reach) {
    constexpr std::size_t longest = std::size_t{1} << 20;
    const double side = reach + widest_ > 1e-30 ? reach + widest_ : 1;
    // Cells along x lie side by side in memory, so narrow ones cost a probe nothing and spare it candidates.
    cells_per_unit_ = {2 / side, 1 / side, 1 / side};
    size_ = {1, 1, 1};
    for (std::size_t axis = 0; axis < 3 && given_.size() > 2 * points_per_test; ++axis)
        size_[axis] = std::bit_ceil(count_cells(axis, low_[axis], high_[axis], longest));
    while (std::uint64_t{size_[0]} * size_[1] * size_[2] > 4 * given_.size() + 1024)
        *std::ranges::max_element(size_) /= 2;
}

/// The cells are as wide as the largest radius in them, so one boss must not decide that.
template <class Real> void Grid<Real>::set_wide_points_aside(double reach) {
    if (given_.size() <= 2 * points_per_test || narrowest_ == widest_) return;
    std::array<Real, 64> sample;
    for (std::size_t i = 0; i < sample.size(); ++i)
        sample[i] = given_[static_cast<std::size_t>(mix(0, i + 1) >> 32) % given_.size()].radius;
    const auto usual = sample.begin() + sample.size() * 7 / 8;
    std::nth_element(sample.begin(), usual, sample.end());
    const double limit = 2 * (reach + *usual);
    if (widest_ <= limit) return;
    widest_ = narrowest_;
    std::size_t kept = 0;
    for (const Point& point : given_) {
        if (point.radius > limit) {
            tree_.add(point);
        } else {
            widest_ = std::max(widest_, point.radius);
            given_[kept++] = point;
        }
    }
    given_.resize(kept);
    tree_.build();
}

template <class Real> void Grid<Real>::give_up_cells() {
    for (const Point& point : given_) tree_.add(point);
    tree_.build();
    given_.clear();
    size_ = {1, 1, 1};
    fill_cells();
}

template <class Real> void Grid<Real>::build(double reach) {
    reached_ = {low_[0], high_[0], low_[1], high_[1]};
    if (!given_.empty()) {
        // With room for rounding, both here and in `bounds`.
        const auto slack = [&](std::size_t axis) {
            const Real farthest = std::max(std::abs(low_[axis]), std::abs(high_[axis]));
            return effective_radius(widest_ * Real(1.001)) + farthest * Real(1e-6) + Real(tiny_distance);
        };
        reached_ = {low_[0] - slack(0), high_[0] + slack(0), low_[1] - slack(1), high_[1] + slack(1)};
    }
    set_wide_points_aside(reach);
    plain_ = dimensions_ == 2 && narrowest_ == widest_;
    choose_cells(reach);
    fill_cells();
}

template <class Real> void Grid<Real>::fill_cells() {
    const std::size_t count = given_.size();
    // A counting sort in short passes, so that no store's address waits for a cache miss.
    cells_.resize(count);
    places_.resize(count);
    starts_.assign(size_[0] * size_[1] * size_[2] + 1, 0);
    for (std::size_t i = 0; i < count; ++i) {
        const std::array<Real, 3>& at = given_[i].at;
        cells_[i] = static_cast<std::uint32_t>(row_index(cell(1, at[1]), size_[2] == 1 ? 0 : cell(2, at[2])) +
                                               (cell(0, at[0]) & (size_[0] - 1)));
    }
    for (std::size_t i = 0; i < count; ++i) places_[i] = starts_[cells_[i] + 1]++;
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    for (std::size_t i = 0; i < count; ++i) places_[i] += starts_[cells_[i]];
    const auto scatter = [&](auto& values, auto get) {
        values.resize(count);
        values.resize(count + points_per_test, 0);
        for (std::size_t i = 0; i < count; ++i) values[places_[i]] = get(given_[i]);
    };
    scatter(x_, [](const Point& point) { return point.at[0]; });
    scatter(y_, [](const Point& point) { return point.at[1]; });
    scatter(ids_, [](const Point& point) { return point.id; });
    if (plain_) return;
    scatter(z_, [](const Point& point) { return point.at[2]; });
    scatter(radii_, [](const Point& point) { return point.radius; });
}

template <class Real> std::size_t Grid<Real>::list_stretches(std::span<const Point> probes) {
    constexpr std::size_t enough = 768;
    std::size_t size = 0;
    std::size_t count = 0;
    first_stretches_.resize(probes.size() + 1);
    for (; count < probes.size() && size < enough; ++count) {
        const Point& probe = probes[count];
        first_stretches_[count] = static_cast<std::uint32_t>(size);
        if (!probe.is_valid()) continue;
        const double reach = with_slack(effective_radius(probe.radius + widest_));
        const auto cells_on = [&](std::size_t axis) -> std::pair<std::size_t, std::size_t> {
            if (size_[axis] == 1) return {0, 1};
            const double low = probe.at[axis] - reach;
            return {cell(axis, low), count_cells(axis, low, probe.at[axis] + reach, size_[axis])};
        };
        const auto [first_x, width] = cells_on(0);
        const auto [first_y, height] = cells_on(1);
        const auto [first_z, depth] = cells_on(2);
        const std::size_t x = first_x & (size_[0] - 1);
        const std::size_t unwrapped = std::min(width, size_[0] - x);
        if (size + 2 * height * depth > stretches_.size()) stretches_.resize(2 * (size + 2 * height * depth));
        const auto add = [&](std::size_t first, std::size_t cells) {
            stretches_[size++] = {static_cast<std::uint32_t>(first),
                                  static_cast<std::uint32_t>(first + cells)};
            prefetch(&starts_[first]);
        };
        for (std::size_t z = first_z; z < first_z + depth; ++z) {
            for (std::size_t y = first_y; y < first_y + height; ++y) {
                add(row_index(y, z) + x, unwrapped);
                if (unwrapped != width) add(row_index(y, z), width - unwrapped);
            }
        }
    }
    first_stretches_[count] = static_cast<std::uint32_t>(size);
    stretches_.resize(std::max(stretches_.size(), size + stretches_ahead));
    std::fill_n(&stretches_[size], stretches_ahead, Stretch{0, 0});
    // So far they were stretches of cells.
    for (Stretch& stretch : std::span(stretches_).first(size))
        stretch = {starts_[stretch.first], starts_[stretch.last]};
    return count;
}

template <class Real>
template <bool Plain>
TABULA_INLINE std::uint32_t* Grid<Real>::test(const Point& probe, std::span<const Stretch> stretches,
                                              std::uint32_t* out) const {
    using Reals = Four<Real>;
    const Reals x = Reals::all(probe.at[0]);
    const Reals y = Reals::all(probe.at[1]);
    const Reals own_radius = Reals::all(probe.radius + (Plain ? widest_ : 0));
    const auto matching = [&, xs = x_.data(), ys = y_.data()](std::size_t first) {
        const Reals dx = x - Reals::at(xs + first);
        const Reals dy = y - Reals::at(ys + first);
        if constexpr (Plain) return are_within(dx * dx + dy * dy, own_radius);
        const Reals dz = Reals::all(probe.at[2]) - Reals::at(z_.data() + first);
        const Reals radius = own_radius + Reals::at(radii_.data() + first);
        return are_within(dx * dx + dy * dy + dz * dz, radius);
    };
    // The results of four tests share a word, because each loop over bits ends in a misprediction.
    std::uint64_t bits = 0;
    const std::uint32_t* ids[4];
    unsigned tests = 0;
    const auto drain = [&] {
        for (tests = 0; bits != 0; bits &= bits - 1)
            *out++ = ids[lowest_bit(bits) / 16][lowest_bit(bits) % 16];
    };
    for (const Stretch* next = stretches.data(); next != stretches.data() + stretches.size(); ++next) {
        for (const std::uint32_t at :
             {next[stretches_ahead].first, next[stretches_ahead].first + points_per_test - 1}) {
            prefetch(x_.data() + at);
            prefetch(y_.data() + at);
            prefetch(ids_.data() + at);
        }
        Stretch stretch = *next;
        do {
            if (tests == 4) drain();
            const std::size_t first = stretch.first;
            const unsigned found = matching(first) | matching(first + 4) << 4 | matching(first + 8) << 8;
            const unsigned wanted = (1U << std::min(stretch.last - stretch.first, points_per_test)) - 1;
            bits |= std::uint64_t{found & wanted} << (16 * tests);
            ids[tests++] = ids_.data() + first;
            stretch.first += points_per_test;
        } while (stretch.first < stretch.last);
    }
    drain();
    return out;
}

template <class Real>
template <bool Plain>
std::size_t Grid<Real>::join_listed(std::span<const Point> probes, SlotList& probe_ids, SlotList& point_ids) {
    constexpr std::size_t enough = 1 << 16;
    std::size_t candidates = 0;
    from_tree_.clear();
    tree_ends_.assign(1, 0);
    for (std::size_t i = 0; i < probes.size(); ++i) {
        for (std::size_t at = first_stretches_[i]; at < first_stretches_[i + 1]; ++at)
            candidates += stretches_[at].last - stretches_[at].first;
        if (!tree_.empty()) {
            if (probes[i].is_valid()) tree_.find(probes[i], from_tree_);
            tree_ends_.push_back(static_cast<std::uint32_t>(from_tree_.size()));
        }
        if (candidates + from_tree_.size() > enough) probes = probes.first(i + 1);
    }
    found_.resize(std::max(found_.size(), candidates + from_tree_.size() + run_slack));
    places_.resize(std::max(places_.size(), probes.size() + 1));
    std::uint32_t* const starts = places_.data();
    std::uint32_t* out = found_.data();
    starts[0] = 0;
    for (std::size_t i = 0; i < probes.size(); ++i) {
        out = test<Plain>(probes[i], {&stretches_[first_stretches_[i]], &stretches_[first_stretches_[i + 1]]},
                          out);
        if (!from_tree_.empty())
            out = std::copy(from_tree_.data() + tree_ends_[i], from_tree_.data() + tree_ends_[i + 1], out);
        starts[i + 1] = static_cast<std::uint32_t>(out - found_.data());
    }
    const std::size_t work = candidates + std::size_t{points_per_test} * first_stretches_[probes.size()];
    wasted_ = std::max<std::int64_t>(0, wasted_ + static_cast<std::int64_t>(work) -
                                            candidates_for_a_probe * std::ssize(probes) -
                                            candidates_for_a_match * starts[probes.size()]);

    const std::size_t size = point_ids.size();
    const std::size_t end = size + starts[probes.size()];
    if (end == size) return probes.size();
    point_ids.resize(end + run_slack);
    probe_ids.resize(end + run_slack);
    sort_runs(found_.data(), {starts, probes.size() + 1}, point_ids.data() + size);
    for (std::size_t i = 0; i < probes.size(); ++i) {
        std::uint32_t at = starts[i];
        do {
            std::fill_n(probe_ids.data() + size + at, run_slack, std::uint32_t{probes[i].id});
        } while ((at += run_slack) < starts[i + 1]);
    }
    point_ids.resize(end);
    probe_ids.resize(end);
    return probes.size();
}

template <class Real>
std::size_t Grid<Real>::join(std::span<const Point> probes, SlotList& probe_ids, SlotList& point_ids) {
    const std::span<const Point> listed = probes.first(list_stretches(probes));
    const std::size_t joined = plain_ ? join_listed<true>(listed, probe_ids, point_ids)
                                      : join_listed<false>(listed, probe_ids, point_ids);
    if (!given_.empty() && wasted_ > candidates_for_a_tree_point * std::ssize(given_)) give_up_cells();
    return joined;
}

template class Grid<float>;
template class Grid<double>;

}  // namespace tabula::detail
