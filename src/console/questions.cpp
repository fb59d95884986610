#include "console/questions.hpp"

#include <algorithm>
#include <chrono>

#include "base/text.hpp"
#include "sql/parse/parser.hpp"

namespace tabula::detail {
namespace {

std::optional<Entity> key_written_as(std::string_view text) {
    const std::optional<Datum> number = parse_number(text);
    if (!number || number->type != ValueType::integer) return std::nullopt;
    return Entity::from_id(number->as.integer);
}

Result<Question> about_entity(Session& session, std::string_view key) {
    const std::optional<Entity> entity = key_written_as(key);
    if (!entity) return fail(ErrorCode::invalid, "usage: .entity KEY, where KEY is a whole number");
    if (!session.store.keys.alive(*entity)) return fail(ErrorCode::dead, "entity {} is not alive", key);
    std::string rows;
    std::vector<Value> cells;
    const auto add = [&](const Value& table, const Value& column, const Value& value) {
        rows += rows.empty() ? "VALUES (?, ?, ?)" : ", (?, ?, ?)";
        cells.insert(cells.end(), {table, column, value});
    };
    for (const auto& [name, table] : session.store.tables()) {
        const Schema& schema = table->schema();
        if (schema.singleton || table->page_with(*entity) == nullptr) continue;
        if (schema.columns.empty()) add(schema.name, {}, {});
        for (const Column& column : schema.columns)
            add(schema.name, column.name, read_value(column, table->find(entity->slot())));
    }
    return Question{fmt::format(R"(WITH cell("table", "column", value) AS ({}) SELECT * FROM cell)",
                                rows.empty() ? "SELECT 1, 1, 1 LIMIT 0" : rows),
                    std::move(cells)};
}

/// What follows ".why".
struct WhyArguments {
    static std::optional<WhyArguments> read(std::string_view text) {
        const auto is_name = [](const Token& token) {
            return token.kind == Token::Kind::word || token.kind == Token::Kind::quoted_name;
        };
        WhyArguments read;
        Token token = next_token(text);
        if (token.kind == Token::Kind::number) {
            read.entity = key_written_as(token.text).value_or(Entity{});
            token = next_token(text);
            if (!read.entity) return std::nullopt;
            if (token.kind == Token::Kind::end) return read;
        }
        if (!is_name(token) || next_token(text).text != ".") return std::nullopt;
        read.table = unquote(token);
        token = next_token(text);
        if (!is_name(token) || next_token(text).kind != Token::Kind::end) return std::nullopt;
        read.column = unquote(token);
        return read;
    }

    Entity entity = {};
    std::string table = {};
    std::string column = {};
};

Result<Question> about_changes(Session& session, std::string_view text) {
    const std::optional<WhyArguments> asked = WhyArguments::read(text);
    if (!asked)
        return fail(ErrorCode::invalid, "usage: .why KEY TABLE.COLUMN, .why SINGLETON.COLUMN or .why KEY");
    TABULA_LET(past, session.recorded_past());
    if (asked->entity.is_local()) return fail(ErrorCode::invalid, "local entities are not recorded");
    if (asked->table.empty()) {
        return Question{
            R"(SELECT frame, system, CASE WHEN table_name = 'tabula_keys' THEN iif(old IS NULL, 'spawned', 'ended')
                               ELSE iif(old IS NULL, 'gained ', 'lost ') || table_name END AS change
                           FROM tabula_changes WHERE entity = ? AND column_name = 'entity' AND NOT replaced)",
            {asked->entity}};
    }
    TABULA_LET(table, session.store.table(asked->table));
    const Schema& schema = table->schema();
    if (schema.is_transient())
        return fail(ErrorCode::invalid, "{} is transient, so it is not recorded", quote(schema.name));
    TABULA_TRY(past->check_recorded(schema.name));
    if (schema.singleton == bool(asked->entity))
        return fail(ErrorCode::invalid, "{} {}", quote(schema.name),
                    schema.singleton ? "is a singleton, so leave out the key" : "needs a key before it");
    std::string column(key_column);
    if (!same_name(asked->column, key_column)) {
        TABULA_LET(named, schema.column(asked->column));
        column = named->name;
    }
    return Question{fmt::format("SELECT frame, system, old, new FROM tabula_changes "
                                "WHERE entity {} ? AND table_name = ? AND column_name = ? AND NOT replaced",
                                schema.singleton ? "IS" : "="),
                    {asked->entity, schema.name, column}};
}

/// Runs a query on one state after another.
class FrameSearch {
public:
    FrameSearch(Session& session, std::shared_ptr<const ParsedStatement> query)
        : session_(session), query_(std::move(query)) {
        list_names(query_->text, names_);
        add_names_in_views(session.store.views, names_);
        std::erase_if(names_, [&](const std::string& name) { return session.store.find(name) == nullptr; });
    }

    Result<std::optional<std::uint64_t>> run() {
        const auto visit = [&](std::uint64_t frame, const FrozenStore& state) -> Result<bool> {
            const Result<bool> found = has_row_in(state);
            if (!found) return within(fmt::format("frame {}", frame), found.error());
            if (*found) found_ = frame;
            return !*found;
        };
        if (session_.recording != nullptr) {
            TABULA_LET(past, session_.recorded_past());
            for (const std::string& name : names_) TABULA_TRY(past->check_recorded(name));
            TABULA_TRY(past->each_state(names_, visit));
            if (found_ || !past->ends_in_gap()) return found_;
            return fail(ErrorCode::not_found,
                        "it has no row up to frame {}, and the later frames could not be recorded",
                        past->frames().back().number);
        }
        if (session_.frames().empty()) TABULA_TRY(session_.check_has_recording());
        for (const History::Frame& frame : session_.frames()) {
            TABULA_LET(goes_on, visit(frame.number, state_of(frame.snapshot).store));
            if (!goes_on) break;
        }
        return found_;
    }

private:
    Result<bool> has_row_in(const FrozenStore& state) {
        FrozenStore named;
        for (const std::string& name : names_) {
            const SchemaPtr& present = session_.store.find(name)->shared_schema();
            if (present->is_transient()) continue;
            // A table that was made later had no rows yet.
            named.tables.push_back(state.find(name) != nullptr ? *state.find(name)
                                                               : FrozenTable{present, {}});
        }
        SqlLimits limits = session_.limits;
        limits.seconds -= std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
        if (limits.cancel != nullptr && *limits.cancel) return fail(ErrorCode::cancelled, "it was cancelled");
        if (limits.seconds < 0)
            return fail(ErrorCode::limit, "the search took more than {} seconds", session_.limits.seconds);
        if (last_ &&
            std::ranges::equal(last_->tables, named.tables, {}, &FrozenTable::pages, &FrozenTable::pages))
            return false;
        last_ = named;
        SnapshotReader reader;
        reader.show(snapshot_to_read(std::move(named), session_.store.views.share()));
        Prepared query(reader.session(), query_);
        // It can be bound to the present tables, so here a table had other columns.
        if (!query.refresh()) return false;
        return has_row(query, limits);
    }

    Session& session_;
    std::shared_ptr<const ParsedStatement> query_;
    /// Of the tables that it may read.
    std::set<std::string> names_;
    std::optional<FrozenStore> last_;
    std::optional<std::uint64_t> found_;
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

Result<Question> about_first_frame(Session& session, std::string_view sql) {
    if (sql.empty()) return fail(ErrorCode::invalid, "usage: .first SQL");
    TABULA_LET(query, parse_plain_query(sql));
    std::set<std::string> names;
    list_names(sql, names);
    if (names.contains("tabula_changes"))
        return fail(
            ErrorCode::invalid,
            ".first looks at one frame at a time; ask SELECT min(frame) FROM tabula_changes WHERE ...");
    // As the frames will be read: without transient tables and the game's functions.
    SnapshotReader present;
    FrozenStore tables;
    for (const auto& [name, table] : session.store.tables()) {
        if (!table->schema().is_transient()) tables.tables.push_back({table->shared_schema(), {}});
    }
    present.show(snapshot_to_read(std::move(tables), session.store.views.share()));
    TABULA_TRY(Prepared(present.session(), query).refresh());
    TABULA_LET(frame, FrameSearch(session, query).run());
    return frame ? Question{"SELECT ? AS frame", {*frame}} : Question{"SELECT 0 AS frame LIMIT 0"};
}

/// It keeps quotes, which may be those of names.
std::string_view rest_of(std::string_view line) {
    std::string_view rest = trim(line.substr(command_name(line).size()));
    if (rest.ends_with(';')) rest.remove_suffix(1);
    return rest;
}

}  // namespace

std::string_view command_name(std::string_view line) {
    return line.substr(0, line.find_first_of(" \t\r\n;"));
}

std::string_view command_argument(std::string_view line) {
    const std::string_view argument = rest_of(line);
    const bool quoted =
        argument.size() > 1 && (argument[0] == '"' || argument[0] == '\'') && argument.back() == argument[0];
    return quoted ? argument.substr(1, argument.size() - 2) : argument;
}

Result<std::optional<Question>> question_of(Session& session, std::string_view command) {
    const auto given = [](Result<Question> question) -> Result<std::optional<Question>> {
        if (!question) return question.error();
        return std::optional(std::move(*question));
    };
    const std::string_view name = command_name(command);
    if (name == ".tables") return given(Question{"SELECT name, kind, lifetime, rows FROM tabula_tables"});
    if (name == ".entity") return given(about_entity(session, command_argument(command)));
    if (name == ".why") return given(about_changes(session, rest_of(command)));
    if (name == ".first") return given(about_first_frame(session, rest_of(command)));
    return std::optional<Question>();
}

Result<std::shared_ptr<const ParsedStatement>> parse_plain_query(std::string_view sql) {
    TABULA_LET(parsed, parse(sql));
    if (!std::holds_alternative<const ParsedQuery*>(parsed->body) || parsed->explain)
        return fail(ErrorCode::invalid, "this needs a query, such as SELECT * FROM health WHERE hp < 0");
    return std::shared_ptr<const ParsedStatement>(std::move(parsed));
}

Result<bool> has_row(Prepared& query, const SqlLimits& limits) {
    TABULA_TRY(query.refresh());
    bool found = false;
    TABULA_TRY(query.run({}, limits, [&](Columns batch) {
        found = found || batch.size != 0;
        return !found;
    }));
    return found;
}

}  // namespace tabula::detail
