#include "index/index.hpp"

#include <algorithm>

#include "base/distance.hpp"
#include "storage/store.hpp"

namespace tabula::detail {
namespace {

constexpr HashIndex::Group no_group;

std::uint64_t cell_key(std::int64_t x, std::int64_t y, std::int64_t z) {
    return mix(mix(mix(0, static_cast<std::uint64_t>(x)), static_cast<std::uint64_t>(y)),
               static_cast<std::uint64_t>(z));
}

}  // namespace

Index::Index(IndexSpec definition, std::vector<const Shadow*> shadows, Keys& keys, Allocator* allocator)
    : spec(std::move(definition)),
      shadows_(std::move(shadows)),
      hash_(keys, allocator),
      ordered_(shadows_, allocator) {}

std::span<const Datum> Index::values_in(const std::byte* row, IndexValues& room) const {
    for (std::size_t i = 0; i < spec.columns.size(); ++i) room[i] = read_raw(*spec.columns[i], row);
    return {room.data(), spec.columns.size()};
}

std::span<const Datum> Index::values_at(std::uint32_t slot, IndexValues& room) const {
    for (std::size_t i = 0; i < shadows_.size(); ++i) room[i] = shadows_[i]->value(slot);
    return {room.data(), shadows_.size()};
}

bool Index::differs(std::uint32_t slot, const std::byte* row) const {
    return std::ranges::any_of(shadows_, [&](const Shadow* shadow) { return shadow->differs(slot, row); });
}

bool Index::in_hash(std::span<const Datum> values) const {
    return (spec.kind != IndexKind::ordered || spec.unique) && std::ranges::none_of(values, equals_nothing);
}

std::uint64_t Index::hash_key(std::span<const Datum> values) const {
    if (spec.kind == IndexKind::spatial) {
        const auto cell = [&](std::size_t axis) {
            return cell_of(axis < values.size() ? to_real(values[axis]) : 0, 1 / spec.cell);
        };
        return cell_key(cell(0), cell(1), cell(2));
    }
    const auto digest = [&](Datum value) {
        return hash(value.type == ValueType::text && spec.folds_numbers ? prefer_number(value) : value);
    };
    std::uint64_t key = digest(values[0]);
    for (const Datum value : values.subspan(1)) key = mix(key * 3, digest(value));
    return key;
}

void Index::insert(std::uint32_t slot, const std::byte* row) {
    IndexValues room;
    const std::span<const Datum> values = values_in(row, room);
    if (in_hash(values)) hash_.insert(hash_key(values), slot);
    if (spec.kind == IndexKind::ordered) ordered_.insert(values, slot);
}

void Index::erase(std::uint32_t slot) {
    IndexValues room;
    const std::span<const Datum> values = values_at(slot, room);
    if (in_hash(values)) hash_.erase(hash_key(values), slot);
    if (spec.kind == IndexKind::ordered) ordered_.erase(values, slot);
}

void Index::clear() {
    hash_.clear();
    ordered_.clear();
}

const HashIndex::Group& Index::equal(std::span<const Datum> values) const {
    return in_hash(values) ? hash_.find(hash_key(values)) : no_group;
}

void Index::each_equal(std::span<const Datum> values, FunctionRef<bool(std::uint32_t)> fn) const {
    hash_.each(equal(values), [&](std::uint32_t slot) {
        for (std::size_t i = 0; i < values.size(); ++i) {
            if (compare(shadows_[i]->value(slot), values[i]) != 0) return true;
        }
        return fn(slot);
    });
}

std::size_t Index::distinct(std::size_t columns) const {
    if (spec.kind == IndexKind::ordered) return ordered_.distinct(columns);
    return spec.kind == IndexKind::hash && columns == spec.columns.size() ? hash_.key_count() : 0;
}

bool Index::box(const Coordinates& low, const Coordinates& high, std::size_t most, SlotList& slots) const {
    std::int64_t first[3];
    std::int64_t last[3];
    double cells = 1;
    for (std::size_t axis = 0; axis < 3; ++axis) {
        const bool used = axis < spec.columns.size();
        if (used && !(low[axis] <= high[axis])) return true;
        first[axis] = cell_of(used ? low[axis] : 0, 1 / spec.cell);
        last[axis] = cell_of(used ? high[axis] : 0, 1 / spec.cell);
        cells *= static_cast<double>(last[axis] - first[axis] + 1);
    }
    if (cells > static_cast<double>(most)) return false;
    std::size_t room = most;
    for (std::int64_t z = first[2]; z <= last[2]; ++z) {
        for (std::int64_t y = first[1]; y <= last[1]; ++y) {
            for (std::int64_t x = first[0]; x <= last[0]; ++x) {
                const HashIndex::Group& group = hash_.find(cell_key(x, y, z));
                if (group.size() > room) return false;
                room -= group.size();
                hash_.each(group, [&](std::uint32_t slot) {
                    slots.push_back(slot);
                    return true;
                });
            }
        }
    }
    return true;
}

bool Index::around(const Coordinates& centre, double radius, std::size_t most, SlotList& slots) const {
    const double reach = with_slack(radius);
    return box({centre[0] - reach, centre[1] - reach, centre[2] - reach},
               {centre[0] + reach, centre[1] + reach, centre[2] + reach}, most, slots);
}

bool Index::holds(std::span<const Datum> values, std::uint32_t slot) const {
    // A long group is passed over, or the check would be quadratic. The totals still cover it.
    constexpr std::size_t longest = 64;
    if (!in_hash(values) || hash_.find(hash_key(values)).size() > longest) return true;
    bool found = false;
    hash_.each(hash_.find(hash_key(values)), [&](std::uint32_t member) {
        found = member == slot;
        return !found;
    });
    return found;
}

bool Index::is_intact(const Table& table) const {
    bool right = true;
    std::size_t entries = 0;
    IndexValues room;
    each_row(table, [&](std::uint32_t slot, const std::byte* row) {
        const std::span<const Datum> values = values_in(row, room);
        entries += in_hash(values) ? 1U : 0U;
        right = right && holds(values, slot);
    });
    return right && entries == hash_.size() && ordered_.is_intact() &&
           ordered_.size() == (spec.kind == IndexKind::ordered ? table.size() : 0);
}

}  // namespace tabula::detail
