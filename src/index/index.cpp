#include "index/index.hpp"

#include <algorithm>

#include "storage/store.hpp"

namespace tabula::detail {

Index::Index(IndexSpec definition, std::vector<const Shadow*> shadows, Keys& keys, Allocator* allocator)
    : spec(std::move(definition)),
      shadows_(std::move(shadows)),
      hash_(keys, allocator),
      ordered_(shadows_, allocator) {
    if (spec.kind == IndexKind::spatial) spatial_ = SpatialIndex::make(shadows_, spec.cell, keys, allocator);
    if (spec.kind == IndexKind::held_keys)
        held_keys_ = std::make_unique<HeldKeys>(*spec.columns[0], allocator);
    if (spec.implied && spec.columns.size() == 1 && spec.columns[0]->kind() == TypeKind::key)
        targets_ = std::make_unique<Targets>(keys);
}

std::span<const Datum> Index::values_in(const std::byte* row, IndexValues& room) const {
    for (std::size_t i = 0; i < spec.columns.size(); ++i)
        room[i] = read_raw(*spec.columns[i], row, room.text);
    return {room.data(), spec.columns.size()};
}

std::span<const Datum> Index::values_at(std::uint32_t slot, IndexValues& room) const {
    for (std::size_t i = 0; i < shadows_.size(); ++i) room[i] = shadows_[i]->value(slot, room.text);
    return {room.data(), shadows_.size()};
}

bool Index::differs(std::uint32_t slot, const std::byte* row) const {
    return std::ranges::any_of(shadows_, [&](const Shadow* shadow) { return shadow->differs(slot, row); });
}

template <class ValueAt> TABULA_INLINE std::optional<std::uint64_t> Index::hash_key(ValueAt value_at) const {
    if (!is_hashed()) return std::nullopt;
    std::uint64_t key = 0;
    for (std::size_t i = 0; i < shadows_.size(); ++i) {
        const Datum value = value_at(i);
        std::uint64_t digest = 0;
        if (value.type == ValueType::integer) {
            digest = hash_integer(value.as.large);
        } else if (equals_nothing(value)) {
            return std::nullopt;
        } else {
            digest = hash(value.type == ValueType::text && spec.folds_numbers ? prefer_number(value) : value);
        }
        key = i == 0 ? digest : mix(key * 3, digest);
    }
    return key;
}

TABULA_INLINE std::optional<std::uint64_t> Index::hash_key_of_row(const std::byte* row) const {
    Arena text;
    return hash_key([&](std::size_t i) { return read_raw(*spec.columns[i], row, text); });
}

void Index::insert(std::uint32_t slot, const std::byte* row) {
    if (spatial_ != nullptr) return spatial_->insert(slot, row);
    if (held_keys_ != nullptr) return held_keys_->change(slot, nullptr, row + spec.columns[0]->offset);
    if (const std::optional<std::uint64_t> key = hash_key_of_row(row)) hash_.insert(*key, slot);
    if (targets_ != nullptr) targets_->add(slot, key_in(*spec.columns[0], row));
    if (spec.kind != IndexKind::ordered) return;
    IndexValues room;
    ordered_.insert(values_in(row, room), slot);
}

void Index::update(std::uint32_t slot, const std::byte* row) {
    if (spatial_ != nullptr) return spatial_->update(slot, row);
    if (held_keys_ != nullptr)
        return held_keys_->change(slot, shadows_[0]->cell(slot), row + spec.columns[0]->offset);
    erase(slot);
    insert(slot, row);
}

void Index::erase(std::uint32_t slot) {
    if (spatial_ != nullptr) return spatial_->erase(slot);
    if (held_keys_ != nullptr) return held_keys_->change(slot, shadows_[0]->cell(slot), nullptr);
    Arena text;
    if (const auto key = hash_key([&](std::size_t i) { return shadows_[i]->value(slot, text); }))
        hash_.erase(*key, slot);
    if (targets_ != nullptr) targets_->remove(slot, key_in_cell(*spec.columns[0], shadows_[0]->cell(slot)));
    if (spec.kind != IndexKind::ordered) return;
    IndexValues room;
    ordered_.erase(values_at(slot, room), slot);
}

void Index::clear() {
    hash_.clear();
    ordered_.clear();
    if (spatial_ != nullptr) spatial_->clear();
    if (targets_ != nullptr) targets_->clear();
    if (held_keys_ != nullptr) held_keys_->clear();
}

const HashIndex::Group& Index::equal(std::span<const Datum> values) const {
    const std::optional<std::uint64_t> key = hash_key([&](std::size_t i) { return values[i]; });
    return key ? hash_.find(*key) : no_group;
}

const HashIndex::Group& Index::equal_to_row(const std::byte* row) const {
    const std::optional<std::uint64_t> key = hash_key_of_row(row);
    return key ? hash_.find(*key) : no_group;
}

void Index::each_equal(std::span<const Datum> values, FunctionRef<bool(std::uint32_t)> fn) const {
    hash_.each(equal(values), [&](std::uint32_t slot) {
        for (std::size_t i = 0; i < values.size(); ++i) {
            if (shadows_[i]->order(slot, values[i]) != 0) return true;
        }
        return fn(slot);
    });
}

std::size_t Index::distinct(std::size_t columns) const {
    if (spec.kind == IndexKind::ordered) return ordered_.distinct(columns);
    return spec.kind == IndexKind::hash && columns == spec.columns.size() ? hash_.key_count() : 0;
}

bool Index::is_in_group(std::uint64_t key, std::uint32_t slot) const {
    // A long group is passed over, or the check would be quadratic. The totals still cover it.
    constexpr std::size_t longest = 64;
    bool found = hash_.find(key).size() > longest;
    hash_.each(hash_.find(key), [&](std::uint32_t member) {
        found = found || member == slot;
        return !found;
    });
    return found;
}

bool Index::is_intact(const Table& table) const {
    if (spatial_ != nullptr) return spatial_->is_intact(table);
    if (held_keys_ != nullptr) return held_keys_->is_intact(table);
    bool right = true;
    std::size_t entries = 0;
    each_row(table, [&](std::uint32_t slot, const std::byte* row) {
        const std::optional<std::uint64_t> key = hash_key_of_row(row);
        if (!key) return;
        ++entries;
        right = right && is_in_group(*key, slot) &&
                (targets_ == nullptr || targets_->may_hold(key_in(*spec.columns[0], row)));
    });
    return right && entries == hash_.size() && ordered_.is_intact() &&
           ordered_.size() == (spec.kind == IndexKind::ordered ? table.size() : 0);
}

std::size_t Index::bytes() const {
    return hash_.bytes() + ordered_.bytes() + (spatial_ != nullptr ? spatial_->bytes() : 0) +
           (targets_ != nullptr ? targets_->bytes() : 0) + (held_keys_ != nullptr ? held_keys_->bytes() : 0);
}

}  // namespace tabula::detail
