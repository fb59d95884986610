#include "index/spatial_index.hpp"

#include <atomic>
#include <mutex>

#include "index/outward_search.hpp"

namespace tabula::detail {
namespace {

/// `Real` is float if all the axes are, and otherwise double.
template <class Real, std::size_t Axes> class IndexOfPoints final : public SpatialIndex {
public:
    IndexOfPoints(std::span<const Shadow* const> axes, double cell_size, Keys& keys, Allocator* allocator)
        : cell_size_(cell_size), points_(axes, cell_size, keys, allocator) {}

    void insert(std::uint32_t slot, const std::byte* row) override {
        points_.add_slot(slot);
        if (follows_a_change()) points_.enter(slot, points_.read(row));
    }
    void update(std::uint32_t slot, const std::byte* row) override {
        if (follows_a_change()) points_.move(slot, points_.read(row));
    }
    void erase(std::uint32_t slot) override {
        if (follows_a_change()) points_.leave(slot);
        points_.remove_slot(slot);
    }
    void clear() override {
        points_.remove_all_slots();
        update_all();
    }
    void update_all() override { is_sorted_.store(false, std::memory_order_relaxed); }

    bool box(const Coordinates& low, const Coordinates& high, std::size_t most,
             SlotList& slots) const override {
        Box wanted;
        for (std::size_t axis = 0; axis < Axes; ++axis) {
            if (!(low[axis] <= high[axis])) return true;
            wanted.low[axis] = CellGrid<Real, Axes>::rounded(low[axis]);
            wanted.high[axis] = CellGrid<Real, Axes>::rounded(high[axis]);
        }
        const CellGrid<Real, Axes> cells(cell_size_);
        const CellBox touched{cells.holding(wanted.low), cells.holding(wanted.high)};
        if (touched.size() > static_cast<double>(most)) return false;

        const Points& points = sorted();
        constexpr std::size_t tests_for_a_slot = 16;
        const std::size_t given_before = slots.size();
        std::size_t tests = 0;
        return touched.each_run([&](const CellRun& run) {
            const auto test = [&](const At& at, std::uint32_t slot) {
                if (wanted.holds(at) && run.holds(cells.holding(at))) slots.push_back(slot);
            };
            const auto has_room = [&] { return slots.size() - given_before <= most; };
            const auto [first, end] = points.stretch_of(run);
            tests += end - first;
            if (tests / tests_for_a_slot > most) return false;
            for (std::uint32_t i = first; i < end && has_room(); ++i) test(points.at(i), points.slot(i));
            points.each_stray(run, test);
            return has_room();
        });
    }

    bool around(const Coordinates& centre, double radius, std::size_t most, SlotList& slots) const override {
        const double reach = with_slack(radius);
        if (std::isinf(effective_radius(CellGrid<Real, Axes>::rounded(std::max(reach, 0.0))))) return false;
        return box({centre[0] - reach, centre[1] - reach, centre[2] - reach},
                   {centre[0] + reach, centre[1] + reach, centre[2] + reach}, most, slots);
    }

    bool search_outward(Neighbours& nearest, FunctionRef<bool(std::uint32_t)> admits,
                        std::int64_t& work_left) const override {
        return OutwardSearch<Real, Axes>(sorted(), nearest, admits, work_left).run(cell_size_);
    }

    bool is_intact(const Table& table) const override { return sorted().is_intact(table); }

    std::size_t bytes() const override {
        const std::lock_guard lock(sorting_);
        return points_.bytes();
    }

private:
    using Points = PointBuckets<Real, Axes>;
    using At = typename Points::At;

    struct Box {
        At low;
        At high;

        bool holds(const At& at) const {
            unsigned inside = 1;
            for (std::size_t axis = 0; axis < Axes; ++axis)
                inside &= (low[axis] <= at[axis] ? 1U : 0U) & (at[axis] <= high[axis] ? 1U : 0U);
            return inside != 0;
        }
    };

    /// Whether to make the next change in the sorted points. If not, the next search sorts them again.
    bool follows_a_change() {
        if (points_.is_worn()) update_all();
        return is_sorted_.load(std::memory_order_relaxed);
    }

    const Points& sorted() const {
        if (!is_sorted_.load(std::memory_order_acquire)) sort();
        return points_;
    }
    TABULA_NOINLINE void sort() const {
        const std::lock_guard lock(sorting_);
        if (is_sorted_.load(std::memory_order_relaxed)) return;
        points_.sort();
        is_sorted_.store(true, std::memory_order_release);
    }

    double cell_size_;
    mutable Points points_;
    mutable std::atomic<bool> is_sorted_ = false;
    mutable std::mutex sorting_;
};

}  // namespace

std::unique_ptr<SpatialIndex> SpatialIndex::make(std::span<const Shadow* const> axes, double cell_size,
                                                 Keys& keys, Allocator* allocator) {
    const auto make_for = [&]<class Real>(Real) -> std::unique_ptr<SpatialIndex> {
        if (axes.size() == 2)
            return std::make_unique<IndexOfPoints<Real, 2>>(axes, cell_size, keys, allocator);
        return std::make_unique<IndexOfPoints<Real, 3>>(axes, cell_size, keys, allocator);
    };
    std::vector<const Column*> columns(axes.size());
    std::ranges::transform(axes, columns.begin(), [](const Shadow* axis) { return &axis->column(); });
    return are_floats(columns) ? make_for(float{}) : make_for(double{});
}

}  // namespace tabula::detail
