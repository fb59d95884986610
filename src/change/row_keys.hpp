// The keys in a row: those in its Entity columns and containers, and the integers that a reference makes
// keys.
#pragma once

#include <span>

#include "rules/rules.hpp"

namespace tabula::detail {

/// Whether the table's rows can hold any.
bool holds_keys(const Table& table);
/// Whether the column's cells can.
bool holds_keys(const Table& table, const Column& column);

/// Calls `fn` with each that is not null, in a column that holds keys.
void each_cell_key(const Column& column, const std::byte* row, FunctionRef<void(Entity)> fn);
/// The same for a whole row, which has the table's layout and need not be in it.
void each_row_key(const Table& table, const std::byte* row, FunctionRef<void(Entity)> fn);

/// Replaces each that is not null, but for those in the `skipped` columns. One that becomes null is erased if
/// its reference says so, and is an error if its column cannot be NULL.
Status replace_row_keys(const Table& table, std::byte* row, std::span<const Column* const> skipped,
                        FunctionRef<Entity(Entity)> replacement);

}  // namespace tabula::detail
