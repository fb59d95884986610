#include "plan/access.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace tabula::detail {
namespace {

/// An index orders an enum by number, and SQL by name.
bool reads_name(const ColumnTest& test) { return test.column->column->is_enum() && !test.column->raw; }

IndexPath path_through(const Table& table, const Index& index, unsigned source,
                       std::span<const ColumnTest> tests) {
    IndexPath path{&table, &index};
    const auto tests_of = [&](const Column* column, const ColumnTest& test) {
        return test.column->source == source && test.column->column == column;
    };
    for (const Column* column : index.spec.columns) {
        const auto found = std::ranges::find_if(
            tests, [&](const ColumnTest& test) { return tests_of(column, test) && test.op == Op::equal; });
        if (found == tests.end()) break;
        path.equal.push_back(*found);
    }
    const auto rows = static_cast<double>(table.size());
    if (index.is_hashed() && path.equal.size() == index.spec.columns.size()) {
        path.estimated_rows = rows / std::max(1.0, static_cast<double>(index.hashed().key_count()));
        return path;
    }
    if (index.spec.kind != IndexKind::ordered) return {};
    path.equal.resize(std::min<std::size_t>(path.equal.size(), 2));
    for (const ColumnTest& test : tests) {
        if (path.equal.size() >= std::min<std::size_t>(index.spec.columns.size(), 2)) break;
        if (!tests_of(index.spec.columns[path.equal.size()], test) || reads_name(test)) continue;
        if (test.op == Op::greater || test.op == Op::greater_equal) path.low = test.value;
        if (test.op == Op::less || test.op == Op::less_equal) path.high = test.value;
    }
    if (path.equal.empty() && path.low == nullptr && path.high == nullptr) return {};
    path.estimated_rows = rows * (path.low != nullptr ? 0.3 : 1) * (path.high != nullptr ? 0.3 : 1);
    for (std::size_t i = 0; i < path.equal.size(); ++i)
        path.estimated_rows = std::min(path.estimated_rows / 10, 10.0);
    return path;
}

}  // namespace

IndexPath choose_index(const Table& table, unsigned source, std::span<const ColumnTest> tests,
                       IndexPath best) {
    if (table.rules == nullptr) return best;
    for (const auto& index : table.rules->upkeep.indexes()) {
        IndexPath path = path_through(table, *index, source, tests);
        if (path && (!best || path.estimated_rows < best.estimated_rows)) best = std::move(path);
    }
    return best;
}

bool find_candidates(const IndexPath& path, std::span<const Datum> equal, Datum low, Datum high,
                     std::size_t most, SlotList& slots) {
    if (!is_current(*path.table, *path.index)) return false;
    IndexValues values;
    for (std::size_t i = 0; i < equal.size(); ++i) {
        values[i] =
            reads_name(path.equal[i]) ? enum_number(*path.equal[i].column->column, equal[i]) : equal[i];
        if (values[i].is_null()) return true;
    }
    if ((path.low != nullptr && low.is_null()) || (path.high != nullptr && high.is_null())) return true;
    const Index& index = *path.index;
    if (index.is_hashed() && equal.size() == index.spec.columns.size()) {
        const HashIndex::Group& group = index.equal({values.data(), equal.size()});
        if (group.size() > most) return false;
        index.hashed().each(group, [&](std::uint32_t slot) { return slots.push_back(slot), true; });
        return true;
    }
    if (equal.size() == 2) return index.range(values.data(), values[1], values[1], most, slots);
    if (equal.size() == 1 && index.spec.columns.size() == 1)
        return index.range(nullptr, values[0], values[0], most, slots);
    return index.range(equal.empty() ? nullptr : values.data(), low, high, most, slots);
}

bool answers_exactly(const IndexPath& path, const ColumnTest& test, Datum value) {
    // An index's digest of one such integer is the integer itself, in effect.
    constexpr std::int64_t largest = std::int64_t{1} << 50;
    const std::vector<const Column*>& columns = path.index->spec.columns;
    if (columns.size() != 1 || columns[0] != test.column->column || columns[0]->kind() != TypeKind::whole ||
        reads_name(test))
        return false;
    if (value.type != ValueType::integer || value.as.integer < -largest || value.as.integer > largest)
        return false;
    if (!path.equal.empty())
        return test.value == path.equal[0].value && columns[0]->type != ColumnType::uint64;
    return test.value == path.low || test.value == path.high;
}

const Index* spatial_index_on(const Table& table, std::span<const Column* const> axes) {
    if (table.rules == nullptr) return nullptr;
    for (const auto& index : table.rules->upkeep.indexes()) {
        if (index->spec.kind == IndexKind::spatial && std::ranges::equal(index->spec.columns, axes))
            return index.get();
    }
    return nullptr;
}

DistanceMethod choose_distance_method(double left_rows, double right_rows, bool right_has_index) {
    // A probe of the index chases links all over memory, and costs as much as streaming a hundred rows.
    constexpr double probe_cost = 100;
    if (right_has_index && left_rows * probe_cost < right_rows) return DistanceMethod::index;
    // A grid over the left rows gives its pairs in the wrong order, and sorting them costs as much again.
    return 2 * left_rows <= right_rows ? DistanceMethod::grid_over_left : DistanceMethod::grid_over_right;
}

std::string describe_table(const Table& table) {
    const std::size_t room = std::size_t{table.occupied_count()} * page_slots;
    const std::string fill = table.occupied_count() > 1
                                 ? fmt::format(", pages {}% full", (table.size() * 100 + room / 2) / room)
                                 : "";
    return fmt::format("{} ({} row{}{})", table.schema().name, table.size(), table.size() == 1 ? "" : "s",
                       fill);
}

}  // namespace tabula::detail
