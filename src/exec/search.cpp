#include "exec/search.hpp"

#include <algorithm>

#include "expr/evaluate.hpp"

namespace tabula::detail {
namespace {

/// Room for each operand of a lookup.
using TestValues = std::array<Datum, max_index_columns + 1>;

/// A set's place is left for the caller to fill.
std::span<Datum> evaluate_values(const Lookup& lookup, Context& context, TestValues& room) {
    std::size_t count = 0;
    lookup.each_operand([&](const Expr* operand) {
        room[count++] = operand->sources == 0 ? evaluate_fixed(*operand, context) : Datum{};
    });
    return {room.data(), count};
}

/// The values of `equal` as the index holds them. Nothing if one of the tests is sure to fail.
std::optional<std::span<const Datum>> indexed_values(const Lookup& lookup, std::span<const Datum> values,
                                                     IndexValues& room) {
    for (std::size_t i = 0; i < lookup.equal.size(); ++i) {
        const ColumnTest& test = lookup.equal[i];
        room[i] = reads_name(*test.column) ? enum_number(*test.column->column, values[i]) : values[i];
        if (test.op != Op::is && equals_nothing(room[i])) return std::nullopt;
    }
    if (std::ranges::any_of(values.subspan(lookup.equal.size()), equals_nothing)) return std::nullopt;
    return std::span<const Datum>(room.data(), lookup.equal.size());
}

OrderedIndex::Range range_in(const Lookup& lookup, std::span<const Datum> equal,
                             std::span<const Datum> values, bool skips_nulls) {
    std::optional<OrderedIndex::Bound> low;
    std::optional<OrderedIndex::Bound> high;
    if (lookup.high) high = {values.back(), lookup.high->op == Op::less_equal};
    if (lookup.high || skips_nulls) low = {Datum{}, false};
    if (lookup.low) low = {values[equal.size()], lookup.low->op == Op::greater_equal};
    return lookup.index->ordered().range(equal, low, high);
}

void search_key(const Table& table, Datum key, SlotList& slots) {
    const Entity entity = entity_named_by(key);
    if (table.page_with(entity) != nullptr) slots.push_back(entity.slot());
}

bool search_space(const Lookup& lookup, std::span<const Datum> values, std::size_t most, SlotList& slots) {
    const std::size_t axes = lookup.index->spec.columns.size();
    if (lookup.ball) {
        Coordinates centre = {};
        for (std::size_t axis = 0; axis < axes; ++axis) centre[axis] = number_or_nan(values[axis]);
        return lookup.index->spatial()->around(centre, lookup.ball->reach(values.back()), most, slots);
    }
    if (std::ranges::any_of(values, &Datum::has_data)) return false;
    Coordinates low = {};
    Coordinates high = {};
    for (std::size_t axis = 0; axis < axes; ++axis) {
        low[axis] = number_or_nan(values[2 * axis]);
        high[axis] = number_or_nan(values[2 * axis + 1]);
    }
    return lookup.index->spatial()->box(low, high, most, slots);
}

bool search_current(const Table& table, const Lookup& lookup, std::span<const Datum> values, std::size_t most,
                    SlotList& slots) {
    if (lookup.index == nullptr) {
        if (most != 0) search_key(table, values[0], slots);
        return most != 0;
    }
    if (lookup.is_spatial()) return search_space(lookup, values, most, slots);
    IndexValues room;
    const std::optional<std::span<const Datum>> equal = indexed_values(lookup, values, room);
    if (!equal) return true;
    const Index& index = *lookup.index;
    if (lookup.is_ordered() || std::ranges::any_of(*equal, equals_nothing)) {
        return index.spec.kind == IndexKind::ordered &&
               index.ordered().collect(range_in(lookup, *equal, values, false), most, slots);
    }
    const HashIndex::Group& group = index.equal(*equal);
    if (group.size() > most) return false;
    index.hashed().each(group, [&](std::uint32_t slot) {
        slots.push_back(slot);
        return true;
    });
    return true;
}

}  // namespace

bool can_use(const Table& table, const Lookup& lookup, Context& context) {
    if (lookup.index == nullptr) return true;
    const Index& index = *lookup.index;
    IndexUpkeep& upkeep = table.rules->upkeep;
    if (!upkeep.is_touched() || lookup.reads_as_indexed()) return true;
    const bool has_asked = std::ranges::count(context.asked_indexes, &index) != 0;
    if (!has_asked) context.asked_indexes.push_back(&index);
    return upkeep.is_current(index, has_asked);
}

bool search(const Table& table, const Lookup& lookup, std::span<const Datum> values, Context& context,
            std::size_t most, SlotList& slots) {
    return can_use(table, lookup, context) && search_current(table, lookup, values, most, slots);
}

bool search(const AccessPath& path, Context& context, std::size_t most, SlotList& slots) {
    slots.clear();
    TestValues room;
    return std::ranges::all_of(path.lookups, [&](const Lookup& lookup) {
        if (!can_use(*path.table, lookup, context)) return false;
        const std::span<Datum> values = evaluate_values(lookup, context, room);
        const auto search_once = [&] {
            return search_current(*path.table, lookup, values, most - slots.size(), slots);
        };
        const auto set = std::ranges::find(lookup.equal, Op::subquery, &ColumnTest::op);
        if (set == lookup.equal.end()) return search_once();
        const std::span<Datum* const> members = context.subqueries[set->value->index]->members();
        return members.size() <= most && std::ranges::all_of(members, [&](const Datum* member) {
                   values[static_cast<std::size_t>(set - lookup.equal.begin())] = *member;
                   return search_once();
               });
    });
}

OrderedIndex::Range range_of(const OrderedPath& path, Context& context) {
    TestValues room;
    IndexValues indexed;
    const std::span<const Datum> values = evaluate_values(path.lookup, context, room);
    const std::optional<std::span<const Datum>> equal = indexed_values(path.lookup, values, indexed);
    return equal ? range_in(path.lookup, *equal, values, path.skips_nulls) : OrderedIndex::Range{};
}

bool answers_exactly(const AccessPath& path, const ColumnTest& test, Datum value) {
    const Lookup& lookup = path.lookups[0];
    if (path.lookups.size() != 1 || lookup.index == nullptr || lookup.is_spatial() ||
        reads_name(*test.column))
        return false;
    bool is_used = false;
    lookup.each_test([&](const ColumnTest& used) { is_used = is_used || used.condition == test.condition; });
    if (!is_used) return false;
    const Column& column = *test.column->column;
    // A range that is open at the top takes in NaN.
    if (lookup.is_ordered()) return column.kind() != TypeKind::real && column.kind() != TypeKind::dynamic;
    // The digest of one such integer is the integer itself, in effect.
    return lookup.equal.size() == 1 && column.kind() == TypeKind::whole &&
           column.type != ColumnType::uint64 && value.type == ValueType::integer;
}

}  // namespace tabula::detail
