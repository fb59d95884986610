#include "catalog/column.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/text.hpp"

namespace tabula::detail {
namespace {

constexpr std::array<std::string_view, 16> type_names = {
    "boolean", "int8",    "int16",   "int32",  "int64", "uint8", "uint16",  "uint32",
    "uint64",  "float32", "float64", "entity", "text",  "bytes", "numeric", "any"};

}  // namespace

Affinity Column::affinity() const {
    if (is_enum()) return Affinity::text;
    switch (kind()) {
    case TypeKind::whole:
    case TypeKind::key: return Affinity::integer;
    case TypeKind::real: return Affinity::real;
    case TypeKind::text: return Affinity::text;
    default: return type == ColumnType::numeric ? Affinity::numeric : Affinity::blob;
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

Datum read_cell(const Column& column, const std::byte* row) {
    const Datum value = read_raw(column, row);
    if (value.is_null()) return value;
    for (const Enumerator& enumerator : column.enumerators) {
        if (enumerator.value == value.as.integer) return Datum::text(enumerator.name);
    }
    return value;
}

Status write_null_or_name(const Column& column, std::byte* row, Datum value) {
    if (value.is_null() && !column.nullable)
        return fail(ErrorCode::constraint, "column {} cannot be NULL", quote(column.name));
    if (column.is_enum()) {
        TABULA_LET(number, enum_value(column, value));
        value = number;
    }
    if (column.ops->write(row + column.offset, value)) return {};
    return fail(ErrorCode::mismatch, "{} does not fit the {} column {}", describe(value),
                type_name(column.type), quote(column.name));
}

Datum as_referred(Datum value, const Column* target, Arena& text) {
    if (target == nullptr || (target->type != ColumnType::text && target->affinity() != Affinity::blob))
        return value.type == ValueType::integer ? value : prefer_number(value);
    if (target->type != ColumnType::text || !value.is_number()) return value;
    // A real that its text does not give back could not be found from the target's side.
    const Datum spelt = apply_affinity(value, Affinity::text, text);
    return compare(prefer_number(spelt), value) == 0 ? spelt : value;
}

}  // namespace tabula::detail
