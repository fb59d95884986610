#include "index/spatial_index.hpp"

#include <algorithm>
#include <deque>
#include <limits>

#include "index/open_hash.hpp"
#include "index/side_table.hpp"
#include "storage/offsets.hpp"
#include "storage/store.hpp"

namespace tabula::detail {
namespace {

using CellNumbers = std::array<std::int64_t, 3>;

/// The cells from `first` to `last` along each axis.
struct CellBox {
    CellNumbers first = {};
    CellNumbers last = {};

    /// Calls `fn(cell)` until that returns false.
    template <class Fn> bool each(Fn fn) const {
        for (std::int64_t z = first[2]; z <= last[2]; ++z) {
            for (std::int64_t y = first[1]; y <= last[1]; ++y) {
                for (std::int64_t x = first[0]; x <= last[0]; ++x) {
                    if (!fn(CellNumbers{x, y, z})) return false;
                }
            }
        }
        return true;
    }
};

/// The cell that holds a coordinate, in as few steps as can be. It is monotonic, and safe for any number but
/// NaN.
template <class Real> TABULA_INLINE std::int32_t cell_number(Real coordinate, Real cells_per_unit) {
    constexpr Real far = 1 << 30;
    const Real scaled = coordinate * cells_per_unit;
    const Real above = scaled > -far ? scaled : -far;
    return static_cast<std::int32_t>(above < far ? above : far) - (scaled < 0 ? 1 : 0);
}

/// `Real` is float if all the axes are, and otherwise double.
template <class Real, std::size_t Axes> class CellsOfPoints final : public SpatialIndex {
public:
    CellsOfPoints(std::span<const Column* const> axes, double cell_size, Keys& keys, Allocator* allocator)
        : axes_(axes),
          holds_reals_(std::ranges::all_of(axes,
                                           [](const Column* axis) {
                                               return axis->kind() == TypeKind::real &&
                                                      axis->ops->compares_as_bytes &&
                                                      axis->ops->size == sizeof(Real);
                                           })),
          cells_per_unit_(static_cast<Real>(std::clamp<double>(
              1 / cell_size, std::numeric_limits<Real>::min(), std::numeric_limits<Real>::max()))),
          allocator_(allocator),
          cells_(allocator),
          homes_(keys, allocator) {}

    void place(std::uint32_t slot, const std::byte* row) override {
        const At at = read(row);
        if (is_nowhere(at)) return erase(slot);
        const std::uint64_t cell = packed(cell_holding(at));
        if (Home* home = home_of(slot)) {
            if (home->cell == cell) {
                home->point->at = at;
                return;
            }
            leave(*home);
            *home = enter(cell, {at, slot});
        } else {
            homes_.add(slot, enter(cell, {at, slot}));
        }
    }

    void place(const Table& table, std::uint32_t index, const PageMask& rows) override {
        const Page& page = *table.page(index);
        const Page* homes = homes_.page(index);
        OffsetList offsets(rows);
        if (holds_reals_ && !table.boxed() && !page.packed && homes != nullptr && !homes->packed &&
            homes->present.covers(rows))
            move_within_cells(page.cells, table.stride(), &SideTable<Home>::at(*homes, 0), offsets);
        for (const unsigned offset : offsets) place(index * page_slots + offset, table.row(page, offset));
    }

    void erase(std::uint32_t slot) override {
        const Home* home = home_of(slot);
        if (home == nullptr) return;
        leave(*home);
        homes_.erase(slot);
    }

    void clear() override {
        cells_.clear();
        homes_.clear();
        arrays_.clear();
    }

    bool box(const Coordinates& low, const Coordinates& high, std::size_t most,
             SlotList& slots) const override {
        CellBox touched;
        double count = 1;
        for (std::size_t axis = 0; axis < Axes; ++axis) {
            if (!(low[axis] <= high[axis])) return true;
            touched.first[axis] = cell_at(low[axis]);
            touched.last[axis] = cell_at(high[axis]);
            count *= static_cast<double>(touched.last[axis] - touched.first[axis] + 1);
        }
        std::size_t room = most;
        return count <= static_cast<double>(most) && touched.each([&](const CellNumbers& cell) {
            const std::span<const Point> points = points_in(cell);
            if (points.size() > room) return false;
            room -= points.size();
            for (const Point& point : points) slots.push_back(point.slot);
            return true;
        });
    }

    bool search_outward(Neighbours& nearest, FunctionRef<bool(std::uint32_t)> admits,
                        std::int64_t& work_left) const override {
        constexpr std::int64_t cost_of_a_cell = 8;
        constexpr std::int64_t cost_of_a_refusal = 8;
        const auto offer_cell = [&](const CellNumbers& cell) {
            const std::span<const Point> points = points_in(cell);
            work_left -= cost_of_a_cell + std::ssize(points);
            if (work_left < 0) return false;
            offer_points(points, nearest, [&](std::uint32_t slot) {
                const bool is_admitted = admits(slot);
                work_left -= is_admitted ? 0 : cost_of_a_refusal;
                return is_admitted;
            });
            return true;
        };
        CellNumbers middle = {};
        for (std::size_t axis = 0; axis < Axes; ++axis) middle[axis] = cell_at(nearest.centre()[axis]);
        if (!offer_cell(middle)) return false;
        CellBox done{middle, middle};
        // Each turn adds one more layer of cells on each side on which something nearer may lie.
        for (bool has_grown = true; std::exchange(has_grown, false);) {
            const double reach = nearest.reach();
            for (std::size_t axis = 0; axis < Axes; ++axis) {
                const auto grow = [&](std::int64_t layer) {
                    CellBox added = done;
                    added.first[axis] = added.last[axis] = layer;
                    has_grown = true;
                    return added.each(offer_cell);
                };
                const double centre = nearest.centre()[axis];
                if (cell_at(centre - reach) < done.first[axis] && !grow(--done.first[axis])) return false;
                if (cell_at(centre + reach) > done.last[axis] && !grow(++done.last[axis])) return false;
            }
        }
        return true;
    }

    bool is_intact(const Table& table) const override {
        bool right = true;
        std::size_t count = 0;
        each_row(table, [&](std::uint32_t slot, const std::byte* row) {
            const At at = read(row);
            if (is_nowhere(at)) return;
            ++count;
            const std::span<const Point> points = points_in(cell_holding(at));
            const Home* home = home_of(slot);
            right = right && home != nullptr && home->cell == packed(cell_holding(at)) &&
                    std::greater_equal<>{}(home->point, points.data()) &&
                    std::less<>{}(home->point, points.data() + points.size()) && home->point->slot == slot &&
                    home->point->at == at;
        });
        return right && count == homes_.size();
    }

    std::size_t bytes() const override {
        std::size_t total = cells_.bytes() + homes_.bytes();
        for (const Pool& pool : arrays_) total += pool.bytes();
        return total;
    }

private:
    using At = std::array<Real, Axes>;
    struct Point {
        At at;
        std::uint32_t slot;
    };
    struct Cell {
        std::uint64_t key = 0;
        Point* points = nullptr;
        std::uint32_t size = 0;
        /// Its array has room for 2 to the power of this.
        std::uint32_t order = 0;

        bool empty() const { return points == nullptr; }
    };
    struct alignas(8) Home {
        std::uint64_t cell;
        Point* point;
    };

    At read(const std::byte* row) const {
        At at;
        for (std::size_t axis = 0; axis < Axes; ++axis) {
            at[axis] = holds_reals_ ? load<Real>(row + axes_[axis]->offset)
                                    : static_cast<Real>(number_or_nan(read_raw(*axes_[axis], row)));
        }
        return at;
    }
    static bool is_nowhere(const At& at) {
        return std::isunordered(at[0], at[1]) || (Axes == 3 && std::isnan(at.back()));
    }
    static std::array<Real, 3> in_space(const At& at) { return {at[0], at[1], Axes == 3 ? at.back() : 0}; }

    /// Rounding to `Real` keeps the order, and leaves the coordinate of a point as it is.
    std::int64_t cell_at(double coordinate) const {
        constexpr double most = std::numeric_limits<Real>::max();
        const Real rounded = std::abs(coordinate) <= most ? static_cast<Real>(coordinate)
                             : coordinate > 0             ? std::numeric_limits<Real>::infinity()
                                                          : -std::numeric_limits<Real>::infinity();
        return cell_number(rounded, cells_per_unit_);
    }
    TABULA_INLINE static CellNumbers cell_holding(const At& at, Real cells_per_unit) {
        return {cell_number(at[0], cells_per_unit), cell_number(at[1], cells_per_unit),
                Axes == 3 ? cell_number(at.back(), cells_per_unit) : 0};
    }
    CellNumbers cell_holding(const At& at) const { return cell_holding(at, cells_per_unit_); }
    /// Cells that lie millions apart may share a number, and so their array.
    static std::uint64_t packed(const CellNumbers& cell) {
        constexpr unsigned bits = 64 / Axes;
        const auto part = [&](unsigned axis) { return static_cast<std::uint64_t>(cell[axis]); };
        return part(0) + (part(1) << bits) + (Axes == 3 ? part(2) << (2 * bits % 64) : 0);
    }
    /// Twice, since the numbers of a lattice would crowd together after once.
    static std::uint64_t key_of(std::uint64_t cell) { return hash_integer(hash_integer(cell)); }
    std::span<const Point> points_in(const CellNumbers& numbers) const {
        const Cell& cell = cells_.find(key_of(packed(numbers)));
        return {cell.points, cell.size};
    }
    Home* home_of(std::uint32_t slot) const {
        const Page* page = homes_.page(page_of(slot));
        return page != nullptr && page->has(offset_of(slot)) ? &SideTable<Home>::at(*page, offset_of(slot))
                                                             : nullptr;
    }

    /// It first finds the nearest with no branch on any point. Usually that one is all that matters.
    template <class Admits>
    static void offer_points(std::span<const Point> points, Neighbours& nearest, Admits admits) {
        const auto offer = [&](const Point& point) {
            const Neighbours::Found candidate{nearest.square_to(point.at), point.slot};
            if (nearest.has_room_for(candidate) && nearest.is_in_range(in_space(point.at)) &&
                admits(point.slot))
                nearest.add(candidate);
        };
        double least = HUGE_VAL;
        double second_least = HUGE_VAL;
        std::size_t closest = 0;
        for (std::size_t i = 0; i < points.size(); ++i) {
            const double square = nearest.square_to(points[i].at);
            const double more = square > least ? square : least;
            closest += (i - closest) & (std::size_t{0} - (square < least ? 1U : 0U));
            least = square < least ? square : least;
            second_least = more < second_least ? more : second_least;
        }
        if (points.empty() || !nearest.has_room_for({least, 0})) return;
        offer(points[closest]);
        if (!nearest.has_room_for({second_least, 0})) return;
        for (std::size_t i = 0; i < points.size(); ++i) {
            if (i != closest) offer(points[i]);
        }
    }

    /// Moves the points that stay in their cells, and leaves the others in the list.
    void move_within_cells(const std::byte* rows, std::size_t stride, const Home* homes,
                           OffsetList& offsets) const {
        std::array<const std::byte*, Axes> columns;
        for (std::size_t axis = 0; axis < Axes; ++axis) columns[axis] = rows + axes_[axis]->offset;
        offsets.keep_if([columns, stride, homes, cells_per_unit = cells_per_unit_](std::size_t offset) {
            const auto along = [&](std::size_t axis) { return load<Real>(columns[axis] + offset * stride); };
            At at = {along(0), along(1)};
            if constexpr (Axes == 3) at[2] = along(2);
            homes[offset].point->at = at;
            return is_nowhere(at) || packed(cell_holding(at, cells_per_unit)) != homes[offset].cell;
        });
    }

    Home enter(std::uint64_t number, Point point) {
        constexpr unsigned first_order = 1;
        Cell& cell = cells_.find_or_add(key_of(number));
        if (cell.empty() || cell.size == 1U << cell.order)
            move_array(cell, cell.empty() ? first_order : cell.order + 1);
        return {number, ::new (cell.points + cell.size++) Point(point)};
    }

    void leave(Home home) {
        Cell& cell = cells_.find(key_of(home.cell));
        *home.point = cell.points[--cell.size];
        homes_[home.point->slot].point = home.point;
        if (cell.size == 0) {
            arrays_[cell.order].give(cell.points);
            cells_.erase(cell);
        } else if (cell.size <= (1U << cell.order) / 8) {
            move_array(cell, cell.order - 1);
        }
    }

    void move_array(Cell& cell, unsigned order) {
        while (arrays_.size() <= order)
            arrays_.emplace_back(allocator_, sizeof(Point) << arrays_.size(), alignof(double));
        auto* const moved = reinterpret_cast<Point*>(arrays_[order].take());
        for (std::uint32_t i = 0; i < cell.size; ++i)
            homes_[cell.points[i].slot].point = ::new (moved + i) Point(cell.points[i]);
        if (!cell.empty()) arrays_[cell.order].give(cell.points);
        cell.points = moved;
        cell.order = order;
    }

    std::span<const Column* const> axes_;
    /// Whether each axis is a plain `Real`.
    bool holds_reals_;
    Real cells_per_unit_;
    Allocator* allocator_;
    OpenHash<Cell> cells_;
    SideTable<Home> homes_;
    /// The cells' arrays, by order.
    std::deque<Pool> arrays_;
};

}  // namespace

std::unique_ptr<SpatialIndex> SpatialIndex::make(std::span<const Column* const> axes, double cell_size,
                                                 Keys& keys, Allocator* allocator) {
    const auto make_for = [&]<class Real>(Real) -> std::unique_ptr<SpatialIndex> {
        if (axes.size() == 2)
            return std::make_unique<CellsOfPoints<Real, 2>>(axes, cell_size, keys, allocator);
        return std::make_unique<CellsOfPoints<Real, 3>>(axes, cell_size, keys, allocator);
    };
    return are_floats(axes) ? make_for(float{}) : make_for(double{});
}

bool SpatialIndex::around(const Coordinates& centre, double radius, std::size_t most, SlotList& slots) const {
    const double reach = with_slack(radius);
    return box({centre[0] - reach, centre[1] - reach, centre[2] - reach},
               {centre[0] + reach, centre[1] + reach, centre[2] + reach}, most, slots);
}

}  // namespace tabula::detail
