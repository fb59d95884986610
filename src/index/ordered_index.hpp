// The slots of a table in the order of some columns, and then of the slots themselves.
//
// It is sorted leaves under one sorted array. An entry holds a 128-bit key that never puts two rows out of
// order, and that mostly tells them apart. Where it does not, as with texts that share a long prefix, the
// values are read from the shadows. So the order is exact.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include <tabula/detail/pool.hpp>

#include "base/memory.hpp"
#include "index/shadow.hpp"

namespace tabula::detail {

inline constexpr std::size_t max_index_columns = 16;
/// Room for a value in each column of an index, and for the text of those that are not direct.
struct IndexValues : std::array<Datum, max_index_columns> {
    Arena text;
};

/// NULL is the lowest value, and NaN the highest number.
class OrderedIndex {
public:
    /// The place of an entry, or the end. It is valid until the index next changes.
    struct Position {
        std::size_t leaf = 0;
        std::size_t at = 0;
        auto operator<=>(const Position&) const = default;
    };
    struct Range {
        Position first;
        Position last;
        bool empty() const { return first >= last; }
    };
    struct Bound {
        Datum value;
        bool inclusive;
    };

    /// `shadows` are those of the columns, and must outlive it.
    OrderedIndex(std::span<const Shadow* const> shadows, Allocator* allocator);

    /// `values` has one for each column. The shadows of all other entries must be as those were inserted.
    void insert(std::span<const Datum> values, std::uint32_t slot);
    void erase(std::span<const Datum> values, std::uint32_t slot);
    void clear();

    /// The rows whose first columns are `equal`, and whose next one is within the bounds.
    Range range(std::span<const Datum> equal, std::optional<Bound> low, std::optional<Bound> high) const;
    /// Takes at least `count` rows off one end of a range, or all that it has. It never parts rows that are
    /// equal in their first `columns`.
    Range take(Range& from, std::size_t count, std::size_t columns, bool from_the_end) const;
    /// Appends the slots. If there are more than `most`, it appends none and returns false.
    bool collect(Range range, std::size_t most, SlotList& slots) const;
    /// The slot of the highest row, if there is any.
    std::optional<std::uint32_t> last() const;

    std::size_t size() const { return size_; }
    /// How many different values its first few columns have together.
    std::size_t distinct(std::size_t columns) const { return distinct_[columns - 1]; }
    std::size_t bytes() const { return memory_.bytes() + leaves_.capacity() * sizeof(LeafEntry); }
    /// Whether its entries and counts agree with the shadows.
    bool is_intact() const;

private:
    static constexpr std::size_t leaf_capacity = 128;

    struct Key {
        std::uint64_t high;
        std::uint64_t low;
        bool operator==(const Key&) const = default;
    };
    struct Entry {
        Key key;
        std::uint32_t slot;
    };
    struct Leaf {
        std::size_t size;
        Entry entries[leaf_capacity];
    };
    struct LeafEntry {
        /// A copy of the leaf's first entry. That of the first leaf is not kept.
        Entry first;
        Leaf* leaf;
    };
    /// Values for the first few columns, ready to be compared with entries.
    struct Probe {
        std::span<const Datum> values;
        Key key;
        /// Whether the low half of the key orders it among the entries with the same high half.
        bool has_low_half;
        /// Whether an entry with the same key has the same values.
        bool is_exact;
    };

    Probe probe_for(std::span<const Datum> values) const;
    Probe probe_for(const Entry& entry, std::size_t columns, IndexValues& room) const;
    /// Negative if the entry comes before the probe.
    int order_of(const Entry& entry, const Probe& probe) const;
    /// How many of its first columns the entry has in common with the probe.
    std::size_t shared_columns(const Entry& entry, const Probe& probe) const;

    /// The place after the last entry that `is_before`, in that entry's own leaf.
    template <class IsBefore> Position partition(IsBefore is_before) const;
    /// The place after where a row belongs. The probe has all its columns.
    Position place_after(const Probe& probe, std::uint32_t slot) const;
    /// The first entry that is not below the probe or, with `after`, the first that is above it.
    Position seek(const Probe& probe, bool after) const;
    /// The same place, as the start of the next leaf if it is the end of one.
    Position normal(Position position) const;
    Position forward(Position position, std::size_t count) const;
    Position back(Position position, std::size_t count) const;
    const Entry& entry_at(Position position) const {
        return leaves_[position.leaf].leaf->entries[position.at];
    }

    /// The most columns that a row shares with either neighbour of a gap.
    std::size_t shared_with_neighbours(Position gap, const Probe& probe) const;
    Leaf* new_leaf();
    void merge_if_small(std::size_t leaf);

    std::span<const Shadow* const> shadows_;
    /// Only a sole leaf may be empty.
    HostVector<LeafEntry> leaves_;
    Pool memory_;
    std::size_t size_ = 0;
    std::array<std::size_t, max_index_columns> distinct_ = {};
};

}  // namespace tabula::detail
