#include "console/answer.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "console/debugger.hpp"
#include "console/dump.hpp"
#include "console/formatter.hpp"
#include "console/questions.hpp"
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

Result<std::string> show_breaks(Session& session, Debugger& debugger, std::string_view argument,
                                Style style) {
    if (argument.empty()) return show_sql(session, "SELECT * FROM tabula_breaks", {}, style);
    if (std::string_view rest = argument; same_name(next_token(rest).text, "off")) {
        const std::optional<Datum> number = parse_number(rest);
        if (!trim(rest).empty() && (!number || number->type != ValueType::integer))
            return fail(ErrorCode::invalid, "usage: .break off [NUMBER]");
        TABULA_TRY(debugger.remove_break(number ? std::optional(number->as.large) : std::nullopt));
        return std::string();
    }
    TABULA_LET(number, debugger.add_break(argument));
    return show_sql(session, "SELECT ? AS break", std::array{Value(number)}, style);
}

Result<std::string> control_game(Session& session, std::string_view line, Style style) {
    const std::string_view name = command_name(line);
    if (session.live == nullptr ||
        (name != ".break" && name != ".pause" && name != ".step" && name != ".resume"))
        return fail(ErrorCode::not_found, "no command {}", abbreviate(name));
    Debugger& debugger = Debugger::of(core_of(*session.live));
    if (name == ".break") return show_breaks(session, debugger, command_argument(line), style);
    TABULA_TRY(debugger.check_polled());
    debugger.pause(name != ".resume", name == ".step" ? 1 : 0);
    return std::string();
}

}  // namespace

std::optional<Format> format_named(std::string_view name) {
    const auto* found = std::ranges::find(format_names, name);
    return found != std::end(format_names) ? std::optional(static_cast<Format>(found - format_names))
                                           : std::nullopt;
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
    const std::string_view name = command_name(text);
    if (name == ".schema") return show_schema(session, command_argument(text));
    if (name == ".dump") return dump(session, command_argument(text));
    TABULA_LET(question, question_of(session, text));
    return question ? show_sql(session, question->sql, question->parameters, style)
                    : control_game(session, text, style);
}

}  // namespace tabula::detail
