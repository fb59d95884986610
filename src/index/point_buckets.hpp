// The points of a spatial index, sorted by bucket, with an array for each axis.
//
// Sorting them all by counting costs a few nanoseconds each, however far they have moved. Between two sorts a
// point that stays in its bucket is changed in place. One that leaves makes a gap, and one that arrives is a
// **stray**, in a list of its bucket.
#pragma once

#include <numeric>

#include "base/simd.hpp"
#include "base/wide.hpp"
#include "index/cells.hpp"
#include "index/shadow.hpp"
#include "index/side_table.hpp"
#include "storage/offsets.hpp"
#include "storage/store.hpp"

namespace tabula::detail {

template <class Real, std::size_t Axes> class PointBuckets {
public:
    using At = std::array<Real, Axes>;

    /// The arrays go on for so many gaps after the last point, so a search may read whole blocks.
    static constexpr std::uint32_t block = 32;
    /// Positions in the arrays.
    struct Stretch {
        std::uint32_t first;
        std::uint32_t end;
    };

    PointBuckets(std::span<const Shadow* const> axes, double cell_size, Keys& keys, Allocator* allocator)
        : axes_(axes),
          holds_reals_(
              std::ranges::all_of(axes, [](const Shadow* axis) { return holds_reals(axis->column()); })),
          cells_(cell_size),
          places_(keys, allocator),
          coordinates_(HostAllocator<Real>(allocator)),
          slots_(HostAllocator<std::uint32_t>(allocator)),
          starts_(slots_.get_allocator()),
          first_strays_(slots_.get_allocator()),
          strays_(HostAllocator<Stray>(allocator)) {}

    /// What a row of the table holds.
    At read(const std::byte* row) const {
        return read_cells([&](const Shadow& axis) { return row + axis.column().offset; });
    }

    // It knows which slots have a row even while it is not sorted.

    std::size_t size() const { return places_.size(); }
    void add_slot(std::uint32_t slot) { places_.add(slot, 0); }
    void remove_slot(std::uint32_t slot) { places_.erase(slot); }
    void remove_all_slots() { places_.clear(); }

    /// Puts each slot where the shadows say.
    void sort();

    // All the rest needs it sorted.

    /// Whether it has so many gaps and strays that it must be sorted again before it takes another.
    bool is_worn() const { return wear_ >= most_wear(); }
    /// For a slot that has just been added.
    void enter(std::uint32_t slot, const At& at);
    /// For one that is about to be removed.
    void leave(std::uint32_t slot);
    void move(std::uint32_t slot, const At& to);

    const CellGrid<Real, Axes>& cells() const { return cells_; }
    /// The points of a run's cells, apart from strays, and perhaps those of other cells.
    Stretch stretch_of(const CellRun& run) const {
        const std::uint32_t* const start = &starts_[cells_.bucket_of(run.first)];
        return {start[0], start[run.length]};
    }
    /// A gap has NaN.
    const Real* coordinates(std::size_t axis) const { return coordinates_.data() + axis * slots_.size(); }
    At at(std::uint32_t position) const {
        At found;
        for (std::size_t axis = 0; axis < Axes; ++axis) found[axis] = coordinates(axis)[position];
        return found;
    }
    std::uint32_t slot(std::uint32_t position) const { return slots_[position]; }
    /// Those of one block.
    TABULA_INLINE void prefetch_slots(std::uint32_t first) const {
        prefetch(&slots_[first]);
        prefetch(&slots_[first + block / 2]);
    }
    /// Calls `fn(at, slot)` for the strays of a run's cells, and perhaps for those of other cells.
    template <class Fn> void each_stray(const CellRun& run, Fn fn) const {
        if (strays_.empty()) return;
        for (const std::uint32_t first :
             std::span(first_strays_)
                 .subspan(cells_.bucket_of(run.first), static_cast<std::size_t>(run.length))) {
            for (std::uint32_t i = first; i != no_stray; i = strays_[i].next)
                fn(strays_[i].at, strays_[i].slot);
        }
    }

    /// Whether it holds each of the table's rows where it is, and nothing else.
    bool is_intact(const Table& table) const;
    std::size_t bytes() const {
        return places_.bytes() + coordinates_.capacity() * sizeof(Real) + strays_.capacity() * sizeof(Stray) +
               (slots_.capacity() + starts_.capacity() + first_strays_.capacity()) * sizeof(std::uint32_t);
    }

private:
    struct Stray {
        At at;
        std::uint32_t slot;
        std::uint32_t previous;
        std::uint32_t next;
    };
    static constexpr std::uint32_t no_stray = 0xFFFFFFFF;
    static constexpr Real gap = std::numeric_limits<Real>::quiet_NaN();

    static bool holds_reals(const Column& axis) {
        return axis.kind() == TypeKind::real && axis.ops->compares_as_bytes && axis.ops->size == sizeof(Real);
    }
    static Real convert(const Column& axis, const std::byte* cell) {
        Arena unused;
        return static_cast<Real>(number_or_nan(axis.ops->read(cell, unused)));
    }
    template <class CellOf> At read_cells(CellOf cell_of) const {
        At found;
        for (std::size_t axis = 0; axis < Axes; ++axis) {
            const std::byte* const cell = cell_of(*axes_[axis]);
            found[axis] = holds_reals_ ? load<Real>(cell) : convert(axes_[axis]->column(), cell);
        }
        return found;
    }
    At read_shadows(std::uint32_t slot) const {
        return read_cells([&](const Shadow& axis) { return axis.cell(slot); });
    }

    bool is_stray(std::uint32_t place) const { return place >= slots_.size(); }
    At at_place(std::uint32_t place) const {
        return is_stray(place) ? strays_[place - slots_.size()].at : at(place);
    }
    void write(std::uint32_t position, const At& at) {
        for (std::size_t axis = 0; axis < Axes; ++axis)
            coordinates_[axis * slots_.size() + position] = at[axis];
    }
    std::size_t most_wear() const { return slots_.size() / 8 + 16; }

    /// One page of the shadows and of the places, as arrays by offset.
    struct PlainPage {
        std::array<const Real*, Axes> axes;
        std::uint32_t* places;

        TABULA_INLINE At at(std::size_t offset) const {
            if constexpr (Axes == 2) return {axes[0][offset], axes[1][offset]};
            if constexpr (Axes == 3) return {axes[0][offset], axes[1][offset], axes[2][offset]};
        }
    };
    /// Nothing if the page is sparse, or its axes must be converted.
    std::optional<PlainPage> as_plain(std::uint32_t index, const Page& page) const;
    void make_room();
    /// Leaves each slot's bucket in its place.
    void count_page(std::uint32_t index, const Page& page);
    void distribute_page(std::uint32_t index, const Page& page);

    std::span<const Shadow* const> axes_;
    /// Whether each axis is a plain `Real`.
    bool holds_reals_;
    CellGrid<Real, Axes> cells_;
    /// A slot's place is its position in the arrays or, counting on from their end, among the strays.
    SideTable<std::uint32_t> places_;
    HostVector<Real> coordinates_;
    HostVector<std::uint32_t> slots_;
    /// For each bucket, its first position.
    HostVector<std::uint32_t> starts_;
    HostVector<std::uint32_t> first_strays_;
    HostVector<Stray> strays_;
    /// How many points have come or gone since the last sort.
    std::size_t wear_ = 0;
};

template <class Real, std::size_t Axes> void PointBuckets<Real, Axes>::sort() {
    make_room();
    places_.each_page([&](std::uint32_t index, const Page& page) { count_page(index, page); });
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    places_.each_page([&](std::uint32_t index, const Page& page) { distribute_page(index, page); });
}

template <class Real, std::size_t Axes> void PointBuckets<Real, Axes>::make_room() {
    cells_.fit_to(size());
    slots_.resize(size() + block);
    coordinates_.resize(Axes * slots_.size());
    for (std::size_t axis = 0; axis < Axes; ++axis)
        std::fill_n(&coordinates_[axis * slots_.size() + size()], block, gap);
    // A bucket is counted two further on and filled through the one between, which leaves its start in its
    // own.
    starts_.assign(cells_.bucket_count() + 2, 0);
    if (!strays_.empty()) first_strays_.clear();
    first_strays_.resize(cells_.bucket_count(), no_stray);
    strays_.clear();
    strays_.reserve(std::bit_ceil(most_wear()));
    wear_ = 0;
}

template <class Real, std::size_t Axes>
auto PointBuckets<Real, Axes>::as_plain(std::uint32_t index, const Page& page) const
    -> std::optional<PlainPage> {
    if (!holds_reals_ || page.packed || page.count < page.cells_in_use() / 8) return std::nullopt;
    PlainPage plain = {{}, reinterpret_cast<std::uint32_t*>(page.cells)};
    for (std::size_t axis = 0; axis < Axes; ++axis) {
        const Page& copies = *axes_[axis]->page(index);
        if (copies.packed) return std::nullopt;
        plain.axes[axis] = reinterpret_cast<const Real*>(copies.cells);
    }
    return plain;
}

template <class Real, std::size_t Axes>
void PointBuckets<Real, Axes>::count_page(std::uint32_t index, const Page& page) {
    std::uint32_t* const counts = starts_.data() + 2;
    const OffsetList offsets(page.present);
    const std::optional<PlainPage> plain = as_plain(index, page);
    if (!plain) {
        for (const unsigned offset : offsets) {
            const std::uint32_t slot = index * page_slots + offset;
            ++counts[places_[slot] = cells_.bucket_at(read_shadows(slot))];
        }
        return;
    }
    // The holes get a bucket too, which nobody reads.
    with_wide_vectors([&] {
        in_blocks(page.cells_in_use(), [cells = cells_, arrays = *plain](std::size_t offset) {
            arrays.places[offset] = cells.bucket_at(arrays.at(offset));
        });
    });
    for (const std::size_t offset : offsets) ++counts[plain->places[offset]];
}

template <class Real, std::size_t Axes>
void PointBuckets<Real, Axes>::distribute_page(std::uint32_t index, const Page& page) {
    const auto distribute = [next = starts_.data() + 1, slots = slots_.data(),
                             coordinates = coordinates_.data(),
                             length = slots_.size()](std::uint32_t slot, const At& at, std::uint32_t& place) {
        const std::uint32_t position = next[place]++;
        place = position;
        slots[position] = slot;
        coordinates[position] = at[0];
        coordinates[length + position] = at[1];
        if constexpr (Axes == 3) coordinates[2 * length + position] = at[2];
    };
    const std::uint32_t first = index * page_slots;
    const OffsetList offsets(page.present);
    if (const std::optional<PlainPage> plain = as_plain(index, page)) {
        for (const unsigned offset : offsets)
            distribute(first + offset, plain->at(offset), plain->places[offset]);
    } else {
        for (const unsigned offset : offsets)
            distribute(first + offset, read_shadows(first + offset), places_[first + offset]);
    }
}

template <class Real, std::size_t Axes>
void PointBuckets<Real, Axes>::enter(std::uint32_t slot, const At& at) {
    const auto added = static_cast<std::uint32_t>(strays_.size());
    const std::uint32_t next = std::exchange(first_strays_[cells_.bucket_at(at)], added);
    if (next != no_stray) strays_[next].previous = added;
    strays_.push_back({at, slot, no_stray, next});
    places_[slot] = static_cast<std::uint32_t>(slots_.size()) + added;
    ++wear_;
}

template <class Real, std::size_t Axes> void PointBuckets<Real, Axes>::leave(std::uint32_t slot) {
    const std::uint32_t place = places_[slot];
    if (is_stray(place)) {
        const Stray& stray = strays_[place - slots_.size()];
        (stray.previous != no_stray ? strays_[stray.previous].next
                                    : first_strays_[cells_.bucket_at(stray.at)]) = stray.next;
        if (stray.next != no_stray) strays_[stray.next].previous = stray.previous;
    } else {
        coordinates_[place] = gap;
        ++wear_;
    }
}

template <class Real, std::size_t Axes>
void PointBuckets<Real, Axes>::move(std::uint32_t slot, const At& to) {
    const std::uint32_t place = places_[slot];
    if (cells_.bucket_at(at_place(place)) != cells_.bucket_at(to)) {
        leave(slot);
        enter(slot, to);
    } else if (is_stray(place)) {
        strays_[place - slots_.size()].at = to;
    } else {
        write(place, to);
    }
}

template <class Real, std::size_t Axes> bool PointBuckets<Real, Axes>::is_intact(const Table& table) const {
    bool right = size() == table.size();
    const auto check = [&](std::uint32_t bucket, std::uint32_t place, std::uint32_t slot) {
        const At held = at_place(place);
        const std::byte* const row = table.find(slot);
        right = right && row != nullptr && places_[slot] == place && read(row) == held &&
                cells_.bucket_at(held) == bucket;
    };
    const std::uint32_t nowhere = cells_.bucket_count() - 1;
    std::size_t points = 0;
    for (std::uint32_t bucket = 0; bucket < nowhere; ++bucket) {
        for (std::uint32_t position = starts_[bucket]; position < starts_[bucket + 1]; ++position) {
            if (std::isnan(coordinates_[position])) continue;
            check(bucket, position, slots_[position]);
            ++points;
        }
        for (std::uint32_t i = first_strays_[bucket]; i != no_stray; i = strays_[i].next, ++points)
            check(bucket, static_cast<std::uint32_t>(slots_.size()) + i, strays_[i].slot);
    }
    each_row(table, [&](std::uint32_t, const std::byte* row) {
        points += cells_.bucket_at(read(row)) == nowhere ? 1U : 0U;
    });
    return right && points == table.size();
}

}  // namespace tabula::detail
