#include "change/row_keys.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace tabula::detail {
namespace {

/// The first that makes the column hold keys, or null.
const Reference* key_reference_on(const Table& table, const Column& column) {
    if (table.rules == nullptr) return nullptr;
    for (const Reference& reference : table.rules->references) {
        if (reference.columns[0] == &column && reference.holds_entity()) return &reference;
    }
    return nullptr;
}

Entity number_as_key(const Column& column, const std::byte* row) {
    Arena text;
    const Datum id = prefer_number(read_raw(column, row, text));
    return Entity::from_id(id.type == ValueType::integer ? id.as.integer : 0);
}

Error lost_key(const Table& table, const Column& column) {
    return fail(ErrorCode::constraint, "{}: column {} cannot be NULL, and its key points outside the part",
                table.schema().name, quote(column.name));
}

Status replace_number(const Table& table, const Column& column, std::byte* row,
                      FunctionRef<Entity(Entity)> replacement) {
    const Entity old = number_as_key(column, row);
    if (!old) return {};
    const Entity key = replacement(old);
    if (!key && !column.nullable) return lost_key(table, column);
    const Status written = write_cell(column, row, key ? Datum::integer(key.id()) : Datum{});
    return written ? Status() : within(table.schema().name, written.error());
}

}  // namespace

bool holds_keys(const Table& table, const Column& column) {
    return column.ops->has_keys || key_reference_on(table, column) != nullptr;
}

bool holds_keys(const Table& table) {
    return std::ranges::any_of(table.schema().columns,
                               [&](const Column& column) { return holds_keys(table, column); });
}

void each_cell_key(const Column& column, const std::byte* row, FunctionRef<void(Entity)> fn) {
    if (column.ops->has_keys) return column.ops->each_key(row + column.offset, fn);
    if (const Entity key = number_as_key(column, row)) fn(key);
}

void each_row_key(const Table& table, const std::byte* row, FunctionRef<void(Entity)> fn) {
    for (const Column& column : table.schema().columns) {
        if (holds_keys(table, column)) each_cell_key(column, row, fn);
    }
}

Status replace_row_keys(const Table& table, std::byte* row, std::span<const Column* const> skipped,
                        FunctionRef<Entity(Entity)> replacement) {
    for (const Column& column : table.schema().columns) {
        if (!holds_keys(table, column) || std::ranges::count(skipped, &column) != 0) continue;
        if (!column.ops->has_keys) {
            TABULA_TRY(replace_number(table, column, row, replacement));
            continue;
        }
        bool has_lost_one = false;
        column.ops->replace_keys(row + column.offset, [&](Entity old) -> std::optional<Entity> {
            if (const Entity key = replacement(old)) return key;
            has_lost_one = true;
            const Reference* reference = key_reference_on(table, column);
            if (reference != nullptr && reference->on_delete == OnDelete::erase) return std::nullopt;
            return Entity{};
        });
        if (has_lost_one && !column.nullable && column.kind() == TypeKind::key)
            return lost_key(table, column);
    }
    return {};
}

}  // namespace tabula::detail
