#include "console/answer.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "console/dump.hpp"
#include "console/formatter.hpp"
#include "sql/bind/definitions.hpp"
#include "sql/parse/parser.hpp"
#include "sql/run/prepared.hpp"

namespace tabula::detail {
namespace {

constexpr std::string_view format_names[] = {"table", "csv", "jsonl"};

Result<std::string> show_sql(Session& session, std::string_view sql, std::span<const Value> parameters,
                             Style style) {
    TABULA_LET(prepared, Prepared::make(session, sql));
    return show(*prepared, parameters, style, session.limits, session.limits.bytes);
}

bool creates_view(std::string_view sql) {
    return same_name(next_token(sql).text, "CREATE") && same_name(next_token(sql).text, "VIEW");
}

/// SQLite lets a column hold any value, so a dump's own tables give up the types that its rows do not keep.
Result<std::string> show_statement(Session& session, std::string_view sql, Style style) {
    for (;;) {
        session.misfit.reset();
        Result<std::string> shown = show_sql(session, sql, {}, style);
        if (shown || !session.reads_dump()) return shown;
        if (creates_view(sql) && !parse(sql)) {
            const std::string& why = shown.error().message;
            TABULA_TRY(session.leave_out(
                fmt::format("{} cannot be read ({})", abbreviate(sql), why.substr(0, why.find('\n')))));
            return std::string();
        }
        if (!session.misfit) return shown;
        const auto [table, column] = *session.misfit;
        if (!session.tables_of_dump.contains(lower(table))) return shown;
        TABULA_LET(is_loosened, loosen_column(session, table, column));
        if (!is_loosened) return shown;
        session.input.notes->push_back(
            fmt::format("{}; the column takes any value from now on", shown.error().message));
    }
}

Result<std::string> show_schema(const Session& session, std::string_view name) {
    std::string text;
    for (const auto& [key, table] : session.store.tables()) {
        if (name.empty() || same_name(key, name)) text += definition_of(*table);
    }
    for (const auto& [key, view] : session.store.views.all()) {
        if (name.empty() || same_name(key, name)) text += fmt::format("{};\n", view->text);
    }
    if (text.empty()) return session.store.table(name).status();
    return printable(text, true);
}

Result<std::string> show_entity(Session& session, std::string_view key, Style style) {
    const std::optional<Datum> number = parse_number(key);
    if (!number || number->type != ValueType::integer)
        return fail(ErrorCode::invalid, "usage: .entity KEY, where KEY is a whole number");
    const Entity entity = Entity::from_id(number->as.integer);
    if (!session.store.keys.alive(entity)) return fail(ErrorCode::dead, "entity {} is not alive", key);
    std::string rows;
    std::vector<Value> cells;
    const auto add = [&](const Value& table, const Value& column, const Value& value) {
        rows += rows.empty() ? "VALUES (?, ?, ?)" : ", (?, ?, ?)";
        cells.insert(cells.end(), {table, column, value});
    };
    for (const auto& [name, table] : session.store.tables()) {
        const Schema& schema = table->schema();
        if (schema.singleton || table->page_with(entity) == nullptr) continue;
        if (schema.columns.empty()) add(schema.name, {}, {});
        for (const Column& column : schema.columns)
            add(schema.name, column.name, read_value(column, table->find(entity.slot())));
    }
    return show_sql(session,
                    fmt::format(R"(WITH cell("table", "column", value) AS ({}) SELECT * FROM cell)",
                                rows.empty() ? "SELECT 1, 1, 1 LIMIT 0" : rows),
                    cells, style);
}

}  // namespace

std::optional<Format> format_named(std::string_view name) {
    const auto* found = std::ranges::find(format_names, name);
    return found != std::end(format_names) ? std::optional(static_cast<Format>(found - format_names))
                                           : std::nullopt;
}

std::string_view command_argument(std::string_view line) {
    std::string_view argument = trim(line.substr(std::min(line.find_first_of(" \t"), line.size())));
    if (argument.ends_with(';')) argument.remove_suffix(1);
    const bool quoted =
        argument.size() > 1 && (argument[0] == '"' || argument[0] == '\'') && argument.back() == argument[0];
    return quoted ? argument.substr(1, argument.size() - 2) : argument;
}

Result<std::string> show(Prepared& statement, std::span<const Value> parameters, Style style,
                         const SqlLimits& limits, std::size_t most_bytes) {
    const auto formatter = make_formatter(style.format, statement.columns(), style.max_rows);
    const auto fits = [&] { return formatter->bytes() <= most_bytes; };
    TABULA_TRY(
        statement.run(parameters, limits, [&](Columns batch) { return formatter->add(batch), fits(); }));
    if (!fits()) return result_too_large(most_bytes, limits);
    return formatter->finish();
}

Result<std::string> answer(Session& session, std::string_view text, Style style) {
    if (!text.starts_with('.')) return show_statement(session, text, style);
    if (session.live != nullptr) TABULA_TRY(session.live->check_alone());
    const std::string_view name = text.substr(0, text.find_first_of(" \t\r\n;"));
    if (name == ".tables")
        return show_sql(session, "SELECT name, kind, lifetime, rows FROM tabula_tables", {}, style);
    if (name == ".schema") return show_schema(session, command_argument(text));
    if (name == ".dump") return dump(session, command_argument(text));
    if (name == ".entity") return show_entity(session, command_argument(text), style);
    return fail(ErrorCode::not_found, "no command {}", abbreviate(name));
}

}  // namespace tabula::detail
