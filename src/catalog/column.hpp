// A column, and reading and writing its cell in a row.
#pragma once

#include <cstring>
#include <optional>
#include <string>
#include <type_traits>

#include <tabula/result.hpp>
#include <tabula/schema.hpp>

#include "base/datum.hpp"

namespace tabula::detail {

struct Column : ColumnSpec {
    std::size_t offset = 0;

    bool is_enum() const { return !enumerators.empty(); }
    /// Whether the member is a std::optional. Entities and Values have a NULL of their own.
    bool is_optional() const { return nullable && type != ColumnType::entity && type < ColumnType::numeric; }
    /// Whether the member owns no memory, so that its bytes are its value.
    bool is_scalar() const { return type <= ColumnType::entity; }
    bool is_number() const { return type <= ColumnType::float64; }
    Affinity affinity() const;
    /// Of the member.
    std::size_t size() const;
};

TABULA_API std::string_view type_name(ColumnType type);
TABULA_API std::optional<ColumnType> parse_type_name(std::string_view name);

/// Calls `fn(std::type_identity<T>)` with the C++ type that holds this column type's values.
template <class Fn> decltype(auto) with_type(ColumnType type, Fn&& fn) {
    switch (type) {
    case ColumnType::boolean: return fn(std::type_identity<bool>{});
    case ColumnType::int8: return fn(std::type_identity<std::int8_t>{});
    case ColumnType::int16: return fn(std::type_identity<std::int16_t>{});
    case ColumnType::int32: return fn(std::type_identity<std::int32_t>{});
    case ColumnType::int64: return fn(std::type_identity<std::int64_t>{});
    case ColumnType::uint8: return fn(std::type_identity<std::uint8_t>{});
    case ColumnType::uint16: return fn(std::type_identity<std::uint16_t>{});
    case ColumnType::uint32: return fn(std::type_identity<std::uint32_t>{});
    case ColumnType::uint64: return fn(std::type_identity<std::uint64_t>{});
    case ColumnType::float32: return fn(std::type_identity<float>{});
    case ColumnType::float64: return fn(std::type_identity<double>{});
    case ColumnType::entity: return fn(std::type_identity<Entity>{});
    case ColumnType::text: return fn(std::type_identity<std::string>{});
    case ColumnType::bytes: return fn(std::type_identity<Bytes>{});
    default: return fn(std::type_identity<Value>{});
    }
}

/// The same with the type of the member itself, which may be a std::optional.
template <class Fn> decltype(auto) with_member_type(const Column& column, Fn&& fn) {
    return with_type(column.type, [&]<class T>(std::type_identity<T> type) -> decltype(auto) {
        return column.is_optional() ? fn(std::type_identity<std::optional<T>>{}) : fn(type);
    });
}

/// Scalars are copied as bytes, because the member may be an enum or another integer type of that size.
template <class T> T load(const std::byte* cell) {
    T value;
    std::memcpy(static_cast<void*>(&value), cell, sizeof(T));
    return value;
}
template <class T> void store(std::byte* cell, const T& value) { std::memcpy(cell, &value, sizeof(T)); }

/// The cell's value, with an enum as its number. Text is valid until the cell changes.
TABULA_API Datum read_raw(const Column& column, const std::byte* row);
/// The cell as SQL and saves show it: an enum by name, unless its value has none.
TABULA_API Datum read_cell(const Column& column, const std::byte* row);

/// By bits, so that a NaN is unchanged and a zero that changes sign is not.
TABULA_API bool same_cell(const Column& a, const std::byte* a_row, const Column& b, const std::byte* b_row);

bool same_enumerators(const Column& a, const Column& b);
/// The number of the enumerator that a text names. Any other value is unchanged.
Datum enum_number(const Column& column, Datum value);
/// The same, but a text that is neither an enumerator nor a number is an error.
Result<Datum> enum_value(const Column& column, Datum value);

/// Converts a value into the member of this type at `out`. Returns false if it does not fit.
bool convert_value(Datum value, ColumnType type, std::byte* out, bool is_optional = false);

/// Converts and stores a value. If it does not fit, the cell is unchanged and the error names the column.
TABULA_API Status write_cell(const Column& column, std::byte* row, Datum value);

/// The commonest cases of `write_cell`, without a call. Returns false if this is not one of them.
TABULA_INLINE bool try_write_number(const Column& column, std::byte* row, const Datum& value) {
    if (column.nullable) return false;
    if (value.type == ValueType::real) {
        if (column.type == ColumnType::float64) return store(row + column.offset, value.as.real), true;
        if (column.type != ColumnType::float32 || !(value.as.real > -3e38 && value.as.real < 3e38))
            return false;
        return store(row + column.offset, static_cast<float>(value.as.real)), true;
    }
    if (value.type != ValueType::integer) return false;
    if (column.type == ColumnType::int64) return store(row + column.offset, value.as.integer), true;
    const auto narrowed = static_cast<std::int32_t>(value.as.integer);
    return column.type == ColumnType::int32 && narrowed == value.as.integer &&
           (store(row + column.offset, narrowed), true);
}

}  // namespace tabula::detail
