// A column, and reading and writing its cell in a row.
#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include <tabula/result.hpp>

#include "catalog/column_ops.hpp"
#include "catalog/enum_names.hpp"

namespace tabula::detail {

/// With the key this is SQLite's limit, so every table can be saved.
inline constexpr std::size_t max_columns = 1999;

class DescribedOps;
class NestedOps;

struct Column : ColumnSpec {
    /// For a table that is declared at run time. Its offset is for the caller to set.
    TABULA_API static Result<Column> from_spec(ColumnSpec spec);
    /// For a member of a C++ struct that is one column.
    static Result<Column> from_member(std::string name, std::size_t offset, const MemberType& type);

    std::size_t offset = 0;
    const ColumnOps* ops = nullptr;
    /// Null unless it is an enum.
    std::shared_ptr<const EnumNames> names = {};
    /// Owns `ops`, unless the column is direct.
    std::shared_ptr<DescribedOps> described = {};

    TypeKind kind() const { return ops->kind; }
    bool is_enum() const { return names != nullptr; }
    bool is_number() const { return kind() == TypeKind::whole || kind() == TypeKind::real; }
    /// Whether a cell is just one value of this type, and so can be loaded.
    bool holds(ColumnType plain) const { return type == plain && ops->compares_as_bytes; }
    /// Null unless it is nested.
    TABULA_API const NestedOps* nested() const;
    Affinity affinity() const;
};

TABULA_API std::string_view type_name(ColumnType type);
TABULA_API std::optional<ColumnType> parse_type_name(std::string_view name);

/// The cell's value, with an enum as its number. Text is valid until the cell changes or `text` is reset.
inline Datum read_raw(const Column& column, const std::byte* row, Arena& text) {
    return column.ops->read(row + column.offset, text);
}
/// The same for a column that holds numbers or keys, or is direct. Of any other, only the type has a meaning.
inline Datum read_plain(const Column& column, const std::byte* row) {
    Arena text;
    return read_raw(column, row, text);
}
/// The cell as SQL and saves show it: an enum by name, unless its value has none.
inline Datum read_cell(const Column& column, const std::byte* row, Arena& text) {
    const Datum value = read_raw(column, row, text);
    return column.is_enum() ? column.names->name_of(value, text) : value;
}
/// The same as a copy.
TABULA_API Value read_value(const Column& column, const std::byte* row);

/// For a column of the type `entity`.
inline Entity key_in_cell(const Column& column, const std::byte* cell) {
    if (column.ops->compares_as_bytes) return load<Entity>(cell);
    Entity key;
    column.ops->each_key(cell, [&](Entity found) { key = found; });
    return key;
}
inline Entity key_in(const Column& column, const std::byte* row) {
    return key_in_cell(column, row + column.offset);
}

/// Whether distances between points with these axes are judged in float.
inline bool are_floats(std::span<const Column* const> axes) {
    return std::ranges::all_of(axes, [](const Column* axis) { return axis->type == ColumnType::float32; });
}

inline bool same_cell(const Column& column, const std::byte* a_row, const std::byte* b_row) {
    return column.ops->same(a_row + column.offset, b_row + column.offset);
}

bool same_enumerators(const Column& a, const Column& b);
/// The number of the enumerator that a text names. Any other value is unchanged.
Datum enum_number(const Column& column, Datum value);
/// The same, but a text that is neither an enumerator nor a number is an error.
Result<Datum> enum_value(const Column& column, Datum value);
/// A referring value as the target column, or else a key, would hold it. New text goes in `text`.
Datum as_referred(Datum value, const Column* target, Arena& text);

/// The rest of `write_cell`, for NULL and for a value that the column's type does not take as it is.
TABULA_API Status write_null_or_name(const Column& column, std::byte* row, Datum value);

/// Converts and stores a value. If it does not fit, the cell is unchanged and the error names the column.
inline Status write_cell(const Column& column, std::byte* row, Datum value) {
    if (!value.is_null() && column.ops->write(row + column.offset, value)) return {};
    return write_null_or_name(column, row, value);
}

}  // namespace tabula::detail
