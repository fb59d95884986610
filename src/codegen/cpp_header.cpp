#include "codegen/cpp_header.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "base/datum.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace tabula::detail {
namespace {

bool is_letter(char c) { return lower(c) != upper(c); }

bool is_identifier(std::string_view name) {
    constexpr std::string_view keywords =
        " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t "
        "char32_t class compl concept "
        "const consteval constexpr constinit const_cast continue co_await co_return co_yield decltype "
        "default delete do double "
        "dynamic_cast else enum explicit export extern false float for friend goto if inline int long "
        "mutable namespace new noexcept "
        "not not_eq nullptr operator or or_eq private protected public register reinterpret_cast requires "
        "return short signed sizeof "
        "static static_assert static_cast struct switch template this thread_local throw true try typedef "
        "typeid typename union "
        "unsigned using virtual void volatile wchar_t while xor xor_eq NULL EOF errno ";
    return !name.empty() && !is_digit(name[0]) &&
           keywords.find(fmt::format(" {} ", name)) == std::string_view::npos &&
           std::ranges::all_of(name, [](char c) { return is_letter(c) || is_digit(c) || c == '_'; });
}

Status check_identifier(std::string_view what, std::string_view name) {
    if (is_identifier(name)) return {};
    return fail(ErrorCode::invalid, "the {} {} cannot be a name in C++; rename it", what, quote(name));
}

std::string pascal_case(std::string_view name) {
    std::string result;
    bool starts_word = true;
    for (const char c : name) {
        const bool kept = is_letter(c) || is_digit(c);
        if (kept) result += starts_word ? upper(c) : c;
        starts_word = !kept;
    }
    return result;
}

/// A literal that goes on after each line break, at this indent.
std::string string_literal(std::string_view text, std::string_view indent = "") {
    std::string literal = "\"";
    for (const char c : text) {
        const auto byte = static_cast<unsigned char>(c);
        if (c == '\n') {
            literal += indent.empty() ? "\\n" : fmt::format("\\n\"\n{}\"", indent);
        } else if (byte < ' ' || byte > '~') {
            literal += fmt::format("\\{:03o}", byte);
        } else {
            literal.append(c == '"' || c == '\\' || (c == '?' && literal.back() == '?') ? "\\" : "") += c;
        }
    }
    return literal += '"';
}

std::string real_literal(double number, bool single) {
    if (!std::isfinite(number)) {
        return fmt::format("{}std::numeric_limits<{}>::{}()", number < 0 ? "-" : "",
                           single ? "float" : "double", std::isnan(number) ? "quiet_NaN" : "infinity");
    }
    const std::string digits = single ? fmt::to_string(static_cast<float>(number)) : fmt::to_string(number);
    return fmt::format("{}{}{}", digits, digits.find_first_of(".e") == std::string::npos ? ".0" : "",
                       single ? "F" : "");
}

std::string initialiser(const ColumnSpec& column, const std::string& type) {
    const Value& value = column.default_value;
    const bool has_empty_value = column.nullable || column.type == ColumnType::entity ||
                                 column.type == ColumnType::text || column.type == ColumnType::bytes;
    if (value.is_null() && has_empty_value) return "{}";
    if (!column.enumerators.empty()) {
        if (value.is_null()) return fmt::format("{}::{}", type, column.enumerators[0].name);
        const bool named = std::ranges::count(column.enumerators, value.view(), &Enumerator::name) != 0;
        return named ? fmt::format("{}::{}", type, value.view())
                     : fmt::format("{}({})", type, value.as_integer());
    }
    const std::string text = value.as_text();
    switch (column.type) {
    case ColumnType::boolean: return value.as_integer() != 0 ? "true" : "false";
    case ColumnType::float32:
    case ColumnType::float64:
        return real_literal(text == "NaN" ? std::nan("") : value.as_real(),
                            column.type == ColumnType::float32);
    case ColumnType::uint64: return fmt::format("{}U", value.as_unsigned());
    case ColumnType::entity: return fmt::format("tabula::Entity::from_id({})", value.as_integer());
    case ColumnType::text:
        return text.find('\0') == std::string::npos
                   ? string_literal(text)
                   : fmt::format("std::string({}, {})", string_literal(text), text.size());
    case ColumnType::bytes: {
        std::vector<std::string> bytes;
        for (const char c : text)
            bytes.push_back(fmt::format("std::byte{{{}}}", static_cast<unsigned char>(c)));
        return fmt::format("tabula::Bytes{{{}}}", fmt::join(bytes, ", "));
    }
    default: return value.as_integer() == INT64_MIN ? "INT64_MIN" : fmt::to_string(value.as_integer());
    }
}

class HeaderWriter {
public:
    Result<std::string> run(const HeaderPlan& plan) {
        for (std::string_view rest = plan.name_space; !rest.empty();) {
            TABULA_TRY(check_identifier("namespace", rest.substr(0, rest.find("::"))));
            rest = rest.find("::") == std::string_view::npos ? "" : rest.substr(rest.find("::") + 2);
        }
        text_ = fmt::format(
            "// Written by `tabula gen` from {}. Change that file, and not this one.\n#pragma once\n\n"
            "#include <cstdint>\n#include <limits>\n#include <optional>\n#include <string>\n\n#include "
            "<tabula/tabula.hpp>\n\n",
            printable(plan.source));
        if (!plan.name_space.empty()) text_ += fmt::format("namespace {} {{\n\n", plan.name_space);
        std::vector<std::string> structs;
        for (const TableSpec& table : plan.tables) {
            const Status written = write_table(table, structs.emplace_back(pascal_case(table.name)));
            if (!written) return within(fmt::format("table {}", quote(table.name)), written.error());
        }
        write_function(
            "Defines the tables, with their rules, views and content. Call it before a load.",
            "define_tables",
            structs.empty()
                ? ""
                : fmt::format(
                      "    if (tabula::Status defined = world.define<{}>(); !defined) return defined;\n",
                      fmt::join(structs, ", ")),
            plan.rules);
        write_function("Adds the rows and prefabs of a new game, all or none.", "add_rows", "", plan.rows);
        if (!plan.name_space.empty()) text_ += fmt::format("}}  // namespace {}\n", plan.name_space);
        return text_.erase(text_.find_last_not_of('\n') + 1) += '\n';
    }

private:
    Status claim(const std::string& name) {
        TABULA_TRY(check_identifier("type", name));
        if (types_.try_emplace(name).second) return {};
        return fail(ErrorCode::exists, "two types would be named {}; rename a table or a column", name);
    }

    /// Columns that are named alike and have the same enumerators share a type.
    Result<std::string> write_enum(const ColumnSpec& column, const std::string& owner) {
        std::vector<std::string> names;
        for (const Enumerator& enumerator : column.enumerators)
            TABULA_TRY(check_identifier("enumerator", names.emplace_back(enumerator.name)));
        for (const auto& [name, known] : types_) {
            if (known == names && name.ends_with(pascal_case(column.name))) return name;
        }
        const std::string name = owner + pascal_case(column.name);
        TABULA_TRY(claim(name));
        types_[name] = names;
        text_ += fmt::format("enum class {0} : std::int32_t {{ {1} }};\nTABULA_ENUM({0}, {1});\n\n", name,
                             fmt::join(names, ", "));
        return name;
    }

    Status write_table(const TableSpec& table, const std::string& name) {
        constexpr std::string_view types[] = {
            "bool",         "std::int8_t",    "std::int16_t",  "std::int32_t",  "std::int64_t",
            "std::uint8_t", "std::uint16_t",  "std::uint32_t", "std::uint64_t", "float",
            "double",       "tabula::Entity", "std::string",   "tabula::Bytes"};
        constexpr std::size_t most_members = 256;
        if (table.columns.size() > most_members)
            return fail(ErrorCode::limit, "a struct lists at most {} members", most_members);
        TABULA_TRY(claim(name));
        std::string members;
        std::string names;
        for (const ColumnSpec& column : table.columns) {
            TABULA_TRY(check_identifier("column", column.name));
            if (column.type == ColumnType::numeric || column.type == ColumnType::any)
                return fail(ErrorCode::invalid,
                            "column {} may hold any value; give it a type such as INTEGER, REAL or TEXT",
                            quote(column.name));
            TABULA_LET(type, column.enumerators.empty()
                                 ? std::string(types[static_cast<unsigned>(column.type)])
                                 : write_enum(column, name));
            members += fmt::format("    {} {} = {};\n",
                                   column.nullable && column.type != ColumnType::entity
                                       ? fmt::format("std::optional<{}>", type)
                                       : type,
                                   column.name, initialiser(column, type));
            names.append(", ").append(column.name);
        }
        const std::string literal = string_literal(table.name);
        text_ += fmt::format(
            "struct {0} {{{1}{2}}};\nTABULA_{3}({0}, {4}{5});\n\n", name, members.empty() ? "" : "\n",
            members, table.singleton ? "SINGLETON" : "TABLE",
            table.lifetime == Lifetime::state
                ? literal
                : fmt::format("tabula::{}({})", table.lifetime == Lifetime::content ? "content" : "transient",
                              literal),
            names);
        return {};
    }

    void write_function(std::string_view comment, std::string_view name, std::string_view start,
                        const std::vector<std::string>& statements) {
        text_ += fmt::format("/// {}\ninline tabula::Status {}({}tabula::World& world) {{\n{}", comment, name,
                             start.empty() && statements.empty() ? "[[maybe_unused]] " : "", start);
        if (statements.empty()) return void(text_ += "    return {};\n}\n\n");
        text_ += "    static constexpr const char* statements[] = {\n";
        for (const std::string& statement : statements) {
            const std::string literal = string_literal(statement, "         ");
            text_ += fmt::format("        {},\n", statement.find('\n') == std::string::npos
                                                      ? literal
                                                      : fmt::format("({})", literal));
        }
        text_ +=
            "    };\n"
            "    return world.transaction([&]() -> tabula::Status {\n"
            "        for (const char* statement : statements) {\n"
            "            if (tabula::Status ran = world.sql(statement).status(); !ran) return ran;\n"
            "        }\n"
            "        return {};\n"
            "    });\n}\n\n";
    }

    std::string text_;
    /// With an enum's enumerators.
    std::map<std::string, std::vector<std::string>> types_;
};

}  // namespace

Result<std::string> write_header(const HeaderPlan& plan) { return HeaderWriter().run(plan); }

}  // namespace tabula::detail
