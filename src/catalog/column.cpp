#include "catalog/column.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include <tabula/detail/describe.hpp>

#include "base/error.hpp"
#include "base/text.hpp"

namespace tabula::detail {
namespace {

constexpr std::array<std::string_view, 16> type_names = {
    "boolean", "int8",    "int16",   "int32",  "int64", "uint8", "uint16",  "uint32",
    "uint64",  "float32", "float64", "entity", "text",  "bytes", "numeric", "any"};

template <class T> Datum to_datum(const T& value) {
    if constexpr (is_optional<T>) {
        return value ? to_datum(*value) : Datum{};
    } else if constexpr (std::is_same_v<T, std::uint64_t>) {
        return Datum::from_unsigned(value);
    } else if constexpr (std::is_integral_v<T>) {
        return Datum::integer(value);
    } else if constexpr (std::is_floating_point_v<T>) {
        return Datum::real(value);
    } else if constexpr (std::is_same_v<T, Entity>) {
        return value ? Datum::integer(value.id()) : Datum{};
    } else if constexpr (std::is_same_v<T, std::string>) {
        return Datum::text(value);
    } else if constexpr (std::is_same_v<T, Bytes>) {
        return Datum::bytes({reinterpret_cast<const char*>(value.data()), value.size()});
    } else {
        return Datum::of(value);
    }
}

template <class T> std::optional<T> whole_from(Datum value) {
    if (value.type != ValueType::integer) value = prefer_number(value);
    if constexpr (std::is_same_v<T, std::uint64_t>) {
        if (value.type == ValueType::large_integer) return value.as.large;
    }
    if (value.type != ValueType::integer) return std::nullopt;
    const std::int64_t number = value.as.integer;
    if constexpr (std::is_same_v<T, Entity>) {
        const Entity entity = Entity::from_id(number);
        return entity ? std::optional(entity) : std::nullopt;
    } else if constexpr (std::is_same_v<T, bool>) {
        return number == 0 || number == 1 ? std::optional(number == 1) : std::nullopt;
    } else {
        return std::in_range<T>(number) ? std::optional(static_cast<T>(number)) : std::nullopt;
    }
}

template <class T> std::optional<T> real_from(Datum value) {
    if (value.type == ValueType::text) {
        if (value.view() == "NaN") return std::numeric_limits<T>::quiet_NaN();
        value = parse_number(value.view()).value_or(value);
    }
    if (!value.is_number()) return std::nullopt;
    const double number = value.type == ValueType::real ? value.as.real : to_real(value);
    const auto narrowed = static_cast<T>(number);
    return std::isinf(narrowed) && !std::isinf(number) ? std::nullopt : std::optional(narrowed);
}

/// `value` is not NULL.
template <class T> std::optional<T> from_datum(Datum value) {
    if constexpr (std::is_floating_point_v<T>) {
        return real_from<T>(value);
    } else if constexpr (std::is_same_v<T, std::string>) {
        NumberText buffer;
        if (value.type == ValueType::bytes) return std::nullopt;
        return std::string(to_text(value, buffer));
    } else if constexpr (std::is_same_v<T, Bytes>) {
        if (!value.has_data()) return std::nullopt;
        const auto* data = reinterpret_cast<const std::byte*>(value.as.data);
        return Bytes(data, data + value.size);
    } else if constexpr (std::is_same_v<T, Value>) {
        return to_value(value);
    } else {
        return whole_from<T>(value);
    }
}

template <class T> void put(std::byte* cell, T value) {
    if constexpr (std::is_trivially_copyable_v<T>) {
        store(cell, value);
    } else {
        *reinterpret_cast<T*>(cell) = std::move(value);
    }
}

}  // namespace

std::size_t Column::size() const {
    return with_member_type(*this, []<class T>(std::type_identity<T>) { return sizeof(T); });
}

Affinity Column::affinity() const {
    if (is_enum()) return Affinity::text;
    switch (type) {
    case ColumnType::float32:
    case ColumnType::float64: return Affinity::real;
    case ColumnType::text: return Affinity::text;
    case ColumnType::numeric: return Affinity::numeric;
    case ColumnType::bytes:
    case ColumnType::any: return Affinity::blob;
    default: return Affinity::integer;
    }
}

std::string_view type_name(ColumnType type) { return type_names[static_cast<std::size_t>(type)]; }

std::optional<ColumnType> parse_type_name(std::string_view name) {
    const auto found = std::ranges::find(type_names, name);
    if (found == type_names.end()) return std::nullopt;
    return static_cast<ColumnType>(found - type_names.begin());
}

bool same_enumerators(const Column& a, const Column& b) {
    return std::ranges::equal(a.enumerators, b.enumerators, [](const Enumerator& x, const Enumerator& y) {
        return x.name == y.name && x.value == y.value;
    });
}

Datum enum_number(const Column& column, Datum value) {
    for (const Enumerator& enumerator : column.enumerators) {
        if (value.type != ValueType::text || enumerator.name != value.view()) continue;
        return column.type == ColumnType::uint64
                   ? Datum::from_unsigned(static_cast<std::uint64_t>(enumerator.value))
                   : Datum::integer(enumerator.value);
    }
    return value;
}

Result<Datum> enum_value(const Column& column, Datum value) {
    value = enum_number(column, value);
    if (value.type != ValueType::text) return value;
    if (const std::optional<Datum> number = parse_number(value.view())) return *number;
    std::vector<std::string_view> names;
    names.reserve(column.enumerators.size());
    for (const Enumerator& enumerator : column.enumerators) names.push_back(enumerator.name);
    return fail(ErrorCode::mismatch, "{} is not a value of the enum column {}{}", describe(value),
                quote(column.name), suggest(value.view(), names));
}

Datum read_raw(const Column& column, const std::byte* row) {
    return with_member_type(column, [cell = row + column.offset]<class T>(std::type_identity<T>) {
        if constexpr (std::is_trivially_copyable_v<T>) {
            return to_datum(load<T>(cell));
        } else {
            return to_datum(*reinterpret_cast<const T*>(cell));
        }
    });
}

Datum read_cell(const Column& column, const std::byte* row) {
    const Datum value = read_raw(column, row);
    if (value.is_null()) return value;
    for (const Enumerator& enumerator : column.enumerators) {
        if (enumerator.value == value.as.integer) return Datum::text(enumerator.name);
    }
    return value;
}

bool same_cell(const Column& a, const std::byte* a_row, const Column& b, const std::byte* b_row) {
    const Datum x = read_raw(a, a_row);
    const Datum y = read_raw(b, b_row);
    return x.type == y.type && (x.has_data() ? x.view() == y.view() : x.as.large == y.as.large);
}

bool convert_value(Datum value, ColumnType type, std::byte* out, bool is_optional) {
    if (type == ColumnType::numeric) value = prefer_number(value);
    return with_type(type, [&]<class T>(std::type_identity<T>) {
        std::optional<T> converted;
        if (!value.is_null()) {
            converted = from_datum<T>(value);
        } else if (std::is_same_v<T, Entity> || std::is_same_v<T, Value>) {
            converted.emplace();
        }
        if (!converted) return false;
        is_optional ? put(out, std::move(converted)) : put(out, std::move(*converted));
        return true;
    });
}

Status write_cell(const Column& column, std::byte* row, Datum value) {
    std::byte* const cell = row + column.offset;
    if (value.is_null()) {
        if (!column.nullable)
            return fail(ErrorCode::constraint, "column {} cannot be NULL", quote(column.name));
        with_member_type(column, [&]<class T>(std::type_identity<T>) { put(cell, T{}); });
        return {};
    }
    if (column.is_enum()) {
        TABULA_LET(number, enum_value(column, value));
        value = number;
    }
    if (convert_value(value, column.type, cell, column.is_optional())) return {};
    return fail(ErrorCode::mismatch, "{} does not fit the {} column {}", describe(value),
                type_name(column.type), quote(column.name));
}

}  // namespace tabula::detail
