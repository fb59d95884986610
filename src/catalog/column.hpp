// A column, and reading and writing its cell in a row.
#pragma once

#include <algorithm>
#include <span>

#include <optional>
#include <string>

#include <tabula/result.hpp>

#include "catalog/column_ops.hpp"

namespace tabula::detail {

struct Column : ColumnSpec {
    Column(ColumnSpec spec, std::size_t offset_in_row)
        : ColumnSpec(std::move(spec)), offset(offset_in_row), ops(&ops_for(type, nullable)) {}

    std::size_t offset;
    const ColumnOps* ops;

    TypeKind kind() const { return ops->kind; }
    bool is_enum() const { return !enumerators.empty(); }
    bool is_number() const { return kind() == TypeKind::whole || kind() == TypeKind::real; }
    Affinity affinity() const;
};

TABULA_API std::string_view type_name(ColumnType type);
TABULA_API std::optional<ColumnType> parse_type_name(std::string_view name);

/// The cell's value, with an enum as its number. Text is valid until the cell changes.
inline Datum read_raw(const Column& column, const std::byte* row) {
    return column.ops->read(row + column.offset);
}
/// The cell as SQL and saves show it: an enum by name, unless its value has none.
TABULA_API Datum read_cell(const Column& column, const std::byte* row);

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
