#include "codegen/cpp_header.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "codegen/cpp_syntax.hpp"
#include "codegen/cpp_types.hpp"

namespace tabula::detail {
namespace {

class HeaderWriter {
public:
    Result<std::string> run(const HeaderPlan& plan) {
        for (std::string_view rest = plan.name_space; !rest.empty();) {
            TABULA_TRY(check_identifier("namespace", rest.substr(0, rest.find("::"))));
            rest = rest.find("::") == std::string_view::npos ? "" : rest.substr(rest.find("::") + 2);
        }
        const bool has_nested = std::ranges::any_of(plan.tables, [](const TableSpec& table) {
            return std::ranges::count(table.columns, ColumnType::nested, &ColumnSpec::type) != 0;
        });
        text_ = fmt::format(
            "// Written by `tabula gen` from {}. Change that file, and not this one.\n#pragma once\n\n"
            "#include <cstdint>\n#include <limits>\n{}#include <optional>\n{}#include <string>\n\n#include "
            "<tabula/tabula.hpp>\n\n",
            printable(plan.source), has_nested ? "#include <map>\n" : "",
            has_nested ? "#include <set>\n" : "");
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
    Status write_table(const TableSpec& table, const std::string& name) {
        constexpr std::size_t most_members = 256;
        if (table.columns.size() > most_members)
            return fail(ErrorCode::limit, "a struct lists at most {} members", most_members);
        TABULA_TRY(types_.claim(name));
        std::string members;
        std::string names;
        for (const ColumnSpec& column : table.columns) {
            TABULA_TRY(check_identifier("column", column.name));
            if (column.type == ColumnType::numeric || column.type == ColumnType::any)
                return fail(ErrorCode::invalid,
                            "column {} may hold any value; give it a type such as INTEGER, REAL or TEXT",
                            quote(column.name));
            TABULA_LET(member, types_.member_for(column, name));
            members += fmt::format("    {} {} = {};\n", member.type, column.name, member.initialiser);
            names += member.is_whole ? fmt::format(", TABULA_WHOLE({})", column.name) : ", " + column.name;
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
    CppTypes types_{text_};
};

}  // namespace

Result<std::string> write_header(const HeaderPlan& plan) { return HeaderWriter().run(plan); }

}  // namespace tabula::detail
