#include "catalog/column.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/text.hpp"
#include "catalog/nested_ops.hpp"
#include "catalog/nested_syntax.hpp"

namespace tabula::detail {
namespace {

constexpr std::array<std::string_view, 17> type_names = {
    "boolean", "int8",    "int16",  "int32", "int64", "uint8",   "uint16", "uint32", "uint64",
    "float32", "float64", "entity", "text",  "bytes", "numeric", "any",    "nested"};

/// `spec` has its type and its enumerators.
Result<Column> direct_column(ColumnSpec spec) {
    Column column{std::move(spec)};
    column.ops = &ops_for(column.type, column.nullable);
    column.flags = column.flags && !column.enumerators.empty();
    if (column.enumerators.empty()) return column;
    if (column.kind() != TypeKind::whole)
        return fail(ErrorCode::invalid, "it has enumerators, so it needs an integer type");
    column.names = std::make_shared<const EnumNames>(column.enumerators, column.type, column.flags);
    TABULA_TRY(column.names->check());
    return column;
}

Column nested_column(ColumnSpec spec, std::unique_ptr<NestedTypes> types) {
    Column column{std::move(spec)};
    column.described = std::make_shared<NestedOps>(std::move(types));
    column.ops = column.described.get();
    column.nested_type = to_string(column.described->value_type());
    return column;
}

Result<Column> column_from_spec(ColumnSpec spec) {
    if ((spec.type == ColumnType::nested) == spec.nested_type.empty())
        return fail(ErrorCode::invalid, "a nested column needs its nested_type, and no other column has one");
    if (spec.type != ColumnType::nested) return direct_column(std::move(spec));
    if (!spec.enumerators.empty())
        return fail(ErrorCode::invalid, "it has enumerators, so it needs an integer type");
    TABULA_LET(types, parse_nested_type(spec.nested_type, spec.nullable));
    if (types->front().form == Form::optional) spec.nullable = true;
    return nested_column(std::move(spec), std::move(types));
}

Result<Column> column_from_member(std::string name, const MemberType& type) {
    TABULA_LET(types, nested_types_of(type));
    const NestedType& whole = types->front();
    const NestedType& value = value_type_of(whole);
    ColumnSpec spec{std::move(name), ColumnType::nested, whole.known().form == Form::optional};
    if (value.form != Form::scalar) {
        Column column = nested_column(std::move(spec), std::move(types));
        // What cannot be read back from a save is refused now.
        TABULA_TRY(parse_nested_type(column.nested_type, false).status());
        return column;
    }
    spec.type = value.column;
    spec.nullable = spec.nullable || value.has_keys;
    spec.enumerators = enumerators_in(value.cpp->enumerators);
    spec.flags = value.cpp->enumerators.are_flags;
    TABULA_LET(column, direct_column(std::move(spec)));
    const bool is_plain_optional =
        whole.form == Form::optional && whole.parts[0].type == &value && !value.has_keys;
    if (&whole == &value || is_plain_optional) return column;
    column.described = std::make_shared<AdaptedOps>(*column.ops, std::move(types));
    column.ops = column.described.get();
    return column;
}

Result<Column> with_name_in_error(std::string_view name, Result<Column> column) {
    return column ? std::move(column)
                  : within(fmt::format("column {}", quote(abbreviate(name))), column.error());
}

}  // namespace

Result<Column> Column::from_spec(ColumnSpec spec) {
    const std::string name = spec.name;
    return with_name_in_error(name, column_from_spec(std::move(spec)));
}

Result<Column> Column::from_member(std::string name, std::size_t offset, const MemberType& type) {
    Result<Column> column = with_name_in_error(name, column_from_member(name, type));
    if (column) column->offset = offset;
    return column;
}

const NestedOps* Column::nested() const {
    return kind() == TypeKind::nested ? static_cast<const NestedOps*>(ops) : nullptr;
}

Affinity Column::affinity() const {
    if (is_enum()) return Affinity::text;
    switch (kind()) {
    case TypeKind::whole:
    case TypeKind::key: return Affinity::integer;
    case TypeKind::real: return Affinity::real;
    case TypeKind::nested:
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
    return a.flags == b.flags &&
           std::ranges::equal(a.enumerators, b.enumerators, [](const Enumerator& x, const Enumerator& y) {
               return x.name == y.name && x.value == y.value;
           });
}

Datum enum_number(const Column& column, Datum value) {
    return column.is_enum() ? column.names->number_of(value) : value;
}

Result<Datum> enum_value(const Column& column, Datum value) {
    value = enum_number(column, value);
    if (value.type != ValueType::text) return value;
    return column.names->value_of(value, fmt::format("column {}", quote(column.name)));
}

Value read_value(const Column& column, const std::byte* row) {
    Arena text;
    return to_value(read_cell(column, row, text));
}

Status write_null_or_name(const Column& column, std::byte* row, Datum value) {
    if (value.is_null() && !column.nullable)
        return fail(ErrorCode::constraint, "column {} cannot be NULL", quote(column.name));
    if (const NestedOps* nested = column.nested()) {
        const Status written = nested->write_json(row + column.offset, value, nullptr);
        return written ? Status() : within(fmt::format("column {}", quote(column.name)), written.error());
    }
    if (column.is_enum()) {
        TABULA_LET(number, enum_value(column, value));
        value = number;
    }
    if (column.ops->write(row + column.offset, value)) return {};
    const std::string_view adapted =
        column.described != nullptr ? std::string_view(column.described->type().name) : "";
    return fail(ErrorCode::mismatch, "{} does not fit the {} column {}", describe(value),
                adapted.empty() ? type_name(column.type) : adapted, quote(column.name));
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
