#include "index/ordered_index.hpp"

#include <algorithm>

namespace tabula::detail {
namespace {

/// Whether no other value that the column can hold has the same `order_prefix`.
bool has_own_prefix(const Column& column, Datum value) {
    constexpr std::int64_t largest = std::int64_t{1} << 50;
    if (value.is_null()) return true;
    if (column.type == ColumnType::float32)
        return value.type == ValueType::real && compare(narrow_to_float(value), value) == 0;
    return (column.kind() == TypeKind::whole || column.kind() == TypeKind::key) &&
           value.type == ValueType::integer && value.as.integer > -largest && value.as.integer < largest;
}

}  // namespace

OrderedIndex::OrderedIndex(std::span<const Shadow* const> shadows, Allocator* allocator)
    : shadows_(shadows), leaves_(HostAllocator<LeafEntry>(allocator)), memory_(allocator, sizeof(Leaf), 64) {}

/// A text has the whole key, for its first 15 bytes. Any other value leaves the low half to the second
/// column, unless the high half may stand for other values too.
OrderedIndex::Probe OrderedIndex::probe_for(std::span<const Datum> values) const {
    const Datum first = values[0];
    if (first.has_data()) {
        constexpr std::size_t in_high_half = 7;
        const std::string_view text = first.view();
        const Key key{order_prefix(Datum::text(text.substr(0, in_high_half), first.type)),
                      leading_bytes(text.substr(std::min(text.size(), in_high_half)))};
        return {values, key, true, false};
    }
    const bool is_told = has_own_prefix(shadows_[0]->column(), first);
    if (!is_told || values.size() == 1) return {values, {order_prefix(first), 0}, false, is_told};
    return {values,
            {order_prefix(first), order_prefix(values[1])},
            true,
            values.size() == 2 && has_own_prefix(shadows_[1]->column(), values[1])};
}

OrderedIndex::Probe OrderedIndex::probe_for(const Entry& entry, std::size_t columns,
                                            IndexValues& room) const {
    room.text.reset();
    for (std::size_t i = 0; i < columns; ++i) room[i] = shadows_[i]->value(entry.slot, room.text);
    return probe_for({room.data(), columns});
}

inline int OrderedIndex::order_of(const Entry& entry, const Probe& probe) const {
    if (entry.key.high != probe.key.high) return entry.key.high < probe.key.high ? -1 : 1;
    if (probe.has_low_half && entry.key.low != probe.key.low) return entry.key.low < probe.key.low ? -1 : 1;
    for (std::size_t i = 0; i < probe.values.size() && !probe.is_exact; ++i) {
        if (const int order = shadows_[i]->order(entry.slot, probe.values[i]); order != 0) return order;
    }
    return 0;
}

std::size_t OrderedIndex::shared_columns(const Entry& entry, const Probe& probe) const {
    if (entry.key.high != probe.key.high) return 0;
    if (probe.is_exact) return order_of(entry, probe) == 0 ? probe.values.size() : 1;
    std::size_t count = 0;
    while (count < probe.values.size() && shadows_[count]->order(entry.slot, probe.values[count]) == 0)
        ++count;
    return count;
}

template <class IsBefore> OrderedIndex::Position OrderedIndex::partition(IsBefore is_before) const {
    const auto next = std::partition_point(leaves_.begin() + 1, leaves_.end(),
                                           [&](const LeafEntry& each) { return is_before(each.first); });
    const Leaf& leaf = *std::prev(next)->leaf;
    // So that the cache misses of the search overlap.
    for (std::size_t eighths = 1; eighths < 8; ++eighths) prefetch(leaf.entries + leaf.size * eighths / 8);
    const Entry* found = std::partition_point(leaf.entries, leaf.entries + leaf.size, is_before);
    return {static_cast<std::size_t>(next - leaves_.begin()) - 1,
            static_cast<std::size_t>(found - leaf.entries)};
}

OrderedIndex::Position OrderedIndex::place_after(const Probe& probe, std::uint32_t slot) const {
    if (probe.is_exact) {
        return partition([key = probe.key, slot](const Entry& entry) {
            if (entry.key.high != key.high) return entry.key.high < key.high;
            return entry.key.low != key.low ? entry.key.low < key.low : entry.slot <= slot;
        });
    }
    return partition([&](const Entry& entry) {
        const int order = order_of(entry, probe);
        return order != 0 ? order < 0 : entry.slot <= slot;
    });
}

OrderedIndex::Position OrderedIndex::seek(const Probe& probe, bool after) const {
    return normal(partition([&](const Entry& entry) { return order_of(entry, probe) < (after ? 1 : 0); }));
}

OrderedIndex::Position OrderedIndex::normal(Position position) const {
    return position.at < leaves_[position.leaf].leaf->size ? position : Position{position.leaf + 1, 0};
}

OrderedIndex::Position OrderedIndex::forward(Position position, std::size_t count) const {
    for (; position.leaf < leaves_.size(); position = {position.leaf + 1, 0}) {
        const std::size_t left = leaves_[position.leaf].leaf->size - position.at;
        if (count < left) return {position.leaf, position.at + count};
        count -= left;
    }
    return position;
}

OrderedIndex::Position OrderedIndex::back(Position position, std::size_t count) const {
    while (count > position.at && position.leaf > 0) {
        count -= position.at;
        position = {position.leaf - 1, leaves_[position.leaf - 1].leaf->size};
    }
    return {position.leaf, position.at - std::min(count, position.at)};
}

std::size_t OrderedIndex::shared_with_neighbours(Position gap, const Probe& probe) const {
    const Position next = normal(gap);
    const std::size_t with_next = next.leaf < leaves_.size() ? shared_columns(entry_at(next), probe) : 0;
    return gap == Position{} ? with_next : std::max(with_next, shared_columns(entry_at(back(gap, 1)), probe));
}

OrderedIndex::Leaf* OrderedIndex::new_leaf() {
    auto* leaf = ::new (memory_.take()) Leaf;
    leaf->size = 0;
    return leaf;
}

void OrderedIndex::insert(std::span<const Datum> values, std::uint32_t slot) {
    if (leaves_.empty()) leaves_.push_back({{}, new_leaf()});
    const Probe probe = probe_for(values);
    const Position gap = place_after(probe, slot);
    for (std::size_t i = shared_with_neighbours(gap, probe); i < values.size(); ++i) ++distinct_[i];

    Leaf* leaf = leaves_[gap.leaf].leaf;
    std::size_t at = gap.at;
    if (leaf->size == leaf_capacity) {
        Leaf* upper = new_leaf();
        leaf->size = upper->size = leaf_capacity / 2;
        std::copy_n(leaf->entries + leaf->size, upper->size, upper->entries);
        leaves_.insert(leaves_.begin() + static_cast<std::ptrdiff_t>(gap.leaf) + 1,
                       {upper->entries[0], upper});
        if (at > leaf->size) {
            at -= leaf->size;
            leaf = upper;
        }
    }
    std::copy_backward(leaf->entries + at, leaf->entries + leaf->size, leaf->entries + leaf->size + 1);
    leaf->entries[at] = {probe.key, slot};
    ++leaf->size;
    ++size_;
}

void OrderedIndex::erase(std::span<const Datum> values, std::uint32_t slot) {
    const Probe probe = probe_for(values);
    Position gap = place_after(probe, slot);
    --gap.at;
    Leaf& leaf = *leaves_[gap.leaf].leaf;
    std::copy(leaf.entries + gap.at + 1, leaf.entries + leaf.size, leaf.entries + gap.at);
    --leaf.size;
    --size_;
    for (std::size_t i = shared_with_neighbours(gap, probe); i < values.size(); ++i) --distinct_[i];
    leaves_[gap.leaf].first = leaf.entries[0];
    merge_if_small(gap.leaf);
}

void OrderedIndex::merge_if_small(std::size_t leaf) {
    if (leaves_.size() == 1) return;
    const std::size_t second = std::max<std::size_t>(leaf, 1);
    Leaf& lower = *leaves_[second - 1].leaf;
    Leaf& upper = *leaves_[second].leaf;
    if (leaves_[leaf].leaf->size != 0 && lower.size + upper.size > leaf_capacity / 2) return;
    std::copy_n(upper.entries, upper.size, lower.entries + lower.size);
    lower.size += upper.size;
    memory_.give(&upper);
    leaves_.erase(leaves_.begin() + static_cast<std::ptrdiff_t>(second));
}

void OrderedIndex::clear() {
    leaves_.clear();
    memory_.release();
    size_ = 0;
    distinct_ = {};
}

OrderedIndex::Range OrderedIndex::range(std::span<const Datum> equal, std::optional<Bound> low,
                                        std::optional<Bound> high) const {
    if (size_ == 0) return {};
    IndexValues values;
    std::ranges::copy(equal, values.begin());
    const auto edge = [&](const std::optional<Bound>& bound, bool is_upper) {
        if (!bound && equal.empty()) return Position{is_upper ? leaves_.size() : 0, 0};
        if (!bound) return seek(probe_for(equal), is_upper);
        values[equal.size()] = bound->value;
        return seek(probe_for({values.data(), equal.size() + 1}), bound->inclusive == is_upper);
    };
    return {edge(low, false), edge(high, true)};
}

OrderedIndex::Range OrderedIndex::take(Range& from, std::size_t count, std::size_t columns,
                                       bool from_the_end) const {
    if (from.empty()) return {};
    const Position edge = from_the_end ? back(from.last, count) : forward(from.first, count - 1);
    if (edge < from.first || edge >= from.last) return std::exchange(from, {});
    IndexValues room;
    const Position cut = seek(probe_for(entry_at(edge), columns, room), !from_the_end);
    if (from_the_end) return {cut, std::exchange(from.last, cut)};
    return {std::exchange(from.first, cut), cut};
}

bool OrderedIndex::collect(Range range, std::size_t most, SlotList& slots) const {
    if (range.empty()) return true;
    // Reading each leaf's size would be a cache miss, so a range that is clearly too long is told by its
    // leaves.
    if (range.last.leaf - range.first.leaf > 2 + 2 * most / (size_ / leaves_.size() + 1)) return false;
    const std::size_t before = slots.size();
    for (Position next = range.first; next < range.last; next = {next.leaf + 1, 0}) {
        const Leaf& leaf = *leaves_[next.leaf].leaf;
        const std::size_t end = next.leaf == range.last.leaf ? range.last.at : leaf.size;
        const std::size_t size = slots.size();
        if (size - before + end - next.at > most) {
            slots.resize(before);
            return false;
        }
        slots.resize(size + end - next.at);
        std::transform(leaf.entries + next.at, leaf.entries + end, slots.data() + size,
                       [](const Entry& entry) { return entry.slot; });
    }
    return true;
}

std::optional<std::uint32_t> OrderedIndex::last() const {
    if (size_ == 0) return std::nullopt;
    return entry_at(back({leaves_.size(), 0}, 1)).slot;
}

bool OrderedIndex::is_intact() const {
    std::array<std::size_t, max_index_columns> distinct = {};
    std::size_t count = 0;
    const Entry* previous = nullptr;
    IndexValues room;
    for (const auto& [first, leaf] : leaves_) {
        if (count != 0 && (first.slot != leaf->entries[0].slot || first.key != leaf->entries[0].key))
            return false;
        for (const Entry& entry : std::span(leaf->entries, leaf->size)) {
            if (shadows_[0]->cell(entry.slot) == nullptr) return false;
            // By the values alone, so that this does not lean on the keys that it checks.
            Probe probe = probe_for(entry, shadows_.size(), room);
            if (probe.key != entry.key) return false;
            probe = {probe.values, previous != nullptr ? previous->key : entry.key, false, false};
            if (previous != nullptr &&
                std::pair(order_of(*previous, probe), previous->slot) >= std::pair(0, entry.slot))
                return false;
            for (std::size_t i = previous != nullptr ? shared_columns(*previous, probe) : 0;
                 i < shadows_.size(); ++i)
                ++distinct[i];
            previous = &entry;
            ++count;
        }
    }
    return count == size_ && distinct == distinct_;
}

}  // namespace tabula::detail
