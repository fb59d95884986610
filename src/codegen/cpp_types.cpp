#include "codegen/cpp_types.hpp"

#include <fmt/ranges.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "catalog/nested_ops.hpp"
#include "catalog/nested_syntax.hpp"
#include "catalog/schema.hpp"
#include "codegen/cpp_syntax.hpp"

namespace tabula::detail {
namespace {

std::string cpp_scalar(ColumnType type) {
    constexpr std::string_view names[] = {"bool",          "std::int8_t",  "std::int16_t",  "std::int32_t",
                                          "std::int64_t",  "std::uint8_t", "std::uint16_t", "std::uint32_t",
                                          "std::uint64_t", "float",        "double",        "tabula::Entity",
                                          "std::string",   "tabula::Bytes"};
    return std::string(names[static_cast<unsigned>(type)]);
}

std::string enum_literal(const std::string& type, const EnumNames& names, Datum number) {
    for (const Enumerator& enumerator : names.all()) {
        if (enumerator.value == number.as.integer) return fmt::format("{}::{}", type, enumerator.name);
    }
    return fmt::format("{}({})", type, describe(number));
}

/// "{ red, blue }", with numbers where they do not count up.
std::string enum_body(const EnumNames& names, ColumnType base) {
    std::vector<std::string> items;
    for (const Enumerator& enumerator : names.all()) {
        const Value value = base == ColumnType::uint64 ? Value(static_cast<std::uint64_t>(enumerator.value))
                                                       : enumerator.value;
        const bool counts_up = !names.are_flags() && enumerator.value == std::ssize(items) &&
                               (items.empty() || (&enumerator - 1)->value == enumerator.value - 1);
        items.push_back(counts_up ? enumerator.name
                                  : fmt::format("{} = {}", enumerator.name, scalar_literal(base, value)));
    }
    return fmt::format("{} {{ {} }}", cpp_scalar(base), fmt::join(items, ", "));
}

void add_with_parts(const NestedType& type, std::set<const NestedType*>& types) {
    if (!types.insert(&type).second) return;
    for (const NestedType::Part& part : type.parts) add_with_parts(*part.type, types);
}

}  // namespace

Status CppTypes::claim(const std::string& name) { return claim_for(name, "").status(); }

Result<bool> CppTypes::claim_for(const std::string& name, std::string definition) {
    TABULA_TRY(check_identifier("type", name));
    const auto [known, is_new] = definitions_.try_emplace(name, definition);
    if (is_new || (!definition.empty() && known->second == definition)) return bool(is_new);
    return fail(ErrorCode::exists, "two types would be named {}; rename a table or a column", name);
}

Status CppTypes::write_enum(const std::string& name, ColumnType base, const EnumNames& names) {
    std::vector<std::string_view> words;
    for (const Enumerator& enumerator : names.all())
        TABULA_TRY(check_identifier("enumerator", words.emplace_back(enumerator.name)));
    TABULA_LET(is_new, claim_for(name, enum_body(names, base)));
    if (!is_new) return {};
    text_ += fmt::format("enum class {0} : {1};\nTABULA_{2}({0}, {3});\n", name, enum_body(names, base),
                         names.are_flags() ? "FLAGS" : "ENUM", fmt::join(words, ", "));
    for (const char symbol : std::string_view(names.are_flags() ? "|&" : "")) {
        text_ += fmt::format("constexpr {0} operator{1}({0} a, {0} b) {{ return {0}({2}(a) {1} {2}(b)); }}\n",
                             name, symbol, cpp_scalar(base));
    }
    text_ += '\n';
    return {};
}

Result<CppMember> CppTypes::member_for(const ColumnSpec& spec, const std::string& owner) {
    TABULA_LET(column, Column::from_spec(spec));
    if (column.nested() != nullptr) return nested_member(column, owner);
    const Value& value = column.default_value;
    CppMember member{cpp_scalar(column.type), scalar_literal(column.type, value)};
    if (column.is_enum()) {
        // Columns that are named alike and have the same enumerators share a type.
        member.type = owner + pascal_case(column.name);
        for (const auto& [name, definition] : definitions_) {
            if (definition != enum_body(*column.names, column.type) ||
                !name.ends_with(pascal_case(column.name)))
                continue;
            member.type = name;
            break;
        }
        TABULA_TRY(write_enum(member.type, column.type, *column.names));
        const Datum number = prefer_number(enum_number(column, Datum::of(value)));
        member.initialiser =
            enum_literal(member.type, *column.names, value.is_null() ? Datum::integer(0) : number);
    }
    if (value.is_null() && (column.nullable || column.ops->owns_memory || column.ops->has_keys))
        member.initialiser = "{}";
    if (column.nullable && !column.ops->has_keys) member.type = fmt::format("std::optional<{}>", member.type);
    return member;
}

Result<CppMember> CppTypes::nested_member(const Column& column, const std::string& owner) {
    const NestedOps& ops = *column.nested();
    spellings_.clear();
    ordered_.clear();
    for (const NestedType& type : ops.types()) {
        if (type.is_keyed()) add_with_parts(*type.parts[0].type, ordered_);
    }
    TABULA_LET(type, spell(ops.type(), owner + pascal_case(column.name), false));
    CppMember member{type, "{}", ops.type().form == Form::record || ops.type().form == Form::array};
    if (column.default_value.is_null()) return member;
    const SchemaPtr schema = make_side_schema(column);
    const LooseRow row(*schema);
    TABULA_TRY(write_cell(schema->columns[0], row.data(), Datum::of(column.default_value)));
    member.initialiser = literal(ops.type(), row.data());
    return member;
}

Result<std::string> CppTypes::spell(const NestedType& type, const std::string& name, bool is_in_container) {
    if (unfinished_.contains(&type) && !is_in_container)
        return fail(ErrorCode::invalid, "in C++ the struct {} can hold itself only in a list, a set or a map",
                    type.name);
    if (const auto known = spellings_.find(&type); known != spellings_.end()) return known->second;
    const std::string& own = type.name.empty() ? name : type.name;
    if (type.names != nullptr) TABULA_TRY(write_enum(own, type.column, *type.names));
    if (type.form == Form::scalar)
        return spellings_[&type] = type.names != nullptr ? own : cpp_scalar(type.column);
    if (type.form == Form::record) return write_struct(type, own);

    const bool is_sequence = type.form == Form::list || type.form == Form::array;
    if (is_sequence && type.parts[0].type->column == ColumnType::uint8 &&
        type.parts[0].type->names == nullptr)
        return fail(ErrorCode::invalid, "in C++ a sequence of uint8 is a blob; declare it as bytes");
    std::vector<std::string> arguments;
    for (const NestedType::Part& part : type.parts) {
        const std::string inner = type.form == Form::variant ? part.name
                                  : type.parts.size() > 1    ? name + std::to_string(arguments.size() + 1)
                                                             : name;
        TABULA_LET(argument,
                   spell(*part.type, inner, is_in_container || type.form == Form::list || type.is_keyed()));
        const bool has_own_name = part.type->form == Form::record || part.type->names != nullptr;
        if (const std::string shown = has_own_name ? argument : name_as_alternative(*part.type);
            type.form == Form::variant && shown != part.name)
            return fail(ErrorCode::invalid, "in C++ an alternative has the name of its type, so name {} {}",
                        quote(part.name), quote(shown));
        arguments.push_back(argument);
    }
    if (type.form == Form::array) arguments.push_back(std::to_string(type.length));
    return spellings_[&type] =
               fmt::format("std::{}<{}>", type.form == Form::list ? "vector" : keyword_of(type),
                           fmt::join(arguments, ", "));
}

Result<std::string> CppTypes::write_struct(const NestedType& type, const std::string& name) {
    TABULA_LET(is_new, claim_for(name, to_string(type)));
    if (is_new && !type.name.empty()) text_ += fmt::format("struct {};\n", name);
    spellings_[&type] = name;
    unfinished_.insert(&type);
    std::string body;
    std::string names;
    for (const NestedType::Part& part : type.parts) {
        TABULA_TRY(check_identifier("member", part.name));
        TABULA_LET(member, spell(*part.type, name + pascal_case(part.name), false));
        body += fmt::format("\n    {} {} = {{}};", member, part.name);
        names += ", " + part.name;
    }
    unfinished_.erase(&type);
    if (ordered_.contains(&type))
        body += fmt::format("\n    auto operator<=>(const {}&) const = default;", name);
    if (is_new)
        text_ += fmt::format("struct {0} {{{1}{2}}};\nTABULA_STRUCT({0}{3});\n\n", name, body,
                             body.empty() ? "" : "\n", names);
    return name;
}

std::string CppTypes::literal(const NestedType& type, const void* value) const {
    const std::string& name = spellings_.at(&type);
    if (type.names != nullptr) return enum_literal(name, *type.names, read_scalar(type, value));
    if (type.form == Form::scalar)
        return fmt::format("static_cast<{}>({})", name,
                           scalar_literal(type.column, to_value(read_scalar(type, value))));
    std::vector<std::string> parts;
    each_part(type, value, [&](std::size_t part, const void* inner) {
        std::string text = literal(*type.parts[part].type, inner);
        if (type.form == Form::variant) parts.push_back(fmt::format("std::in_place_index<{}>", part));
        if (type.form == Form::optional) parts.emplace_back("std::in_place");
        if (type.form == Form::map) text = part == 0 ? '{' + text : text + '}';
        parts.push_back(std::move(text));
    });
    return fmt::format("{}{{{}}}", name, fmt::join(parts, ", "));
}

}  // namespace tabula::detail
