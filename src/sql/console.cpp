#include <tabula/console.hpp>

#include <algorithm>
#include <chrono>

#include "base/encoding.hpp"
#include "base/text.hpp"
#include "sql/completion.hpp"
#include "sql/definitions.hpp"
#include "sql/formatter.hpp"
#include "sql/prepared.hpp"
#include "sql/session.hpp"
#include "sql/splitter.hpp"

namespace tabula {

using detail::fail;

struct Console::State {
    struct Command {
        std::string usage;
        std::string help;
        std::function<Status(std::string_view)> run;

        std::string_view name() const { return std::string_view(usage).substr(0, usage.find(' ')); }
    };

    State(World& target, ConsoleOptions given)
        : world(target), core(detail::core_of(target)), options(std::move(given)) {
        commands = {
            {".help", "List these commands", [this](std::string_view) { return help(); }},
            {".tables", "List the tables and views",
             [this](std::string_view) {
                 return show("SELECT name, kind, lifetime, rows FROM tabula_tables");
             }},
            {".schema [TABLE]", "Show how tables are defined",
             [this](std::string_view name) { return schema(name); }},
            {".entity KEY", "Show all the rows of one entity",
             [this](std::string_view key) { return entity(key); }},
            {".timer on|off", "Show how long each statement takes",
             [this](std::string_view word) { return set_timer(word); }},
            {".format table|csv|jsonl", "Choose how results look",
             [this](std::string_view word) { return set_format(word); }},
        };
    }

    Status show(std::string_view statement, std::span<const Value> parameters = {}) const {
        TABULA_LET(prepared, detail::Prepared::make(core, statement));
        const auto formatter = detail::make_formatter(options.format, prepared->columns(), options.max_rows);
        const auto fits = [&] { return formatter->bytes() <= core.sql_limits.bytes; };
        TABULA_TRY(prepared->run(parameters, core.sql_limits,
                                 [&](detail::Columns batch) { return formatter->add(batch), fits(); }));
        if (!fits()) return detail::result_too_large(core.sql_limits);
        return print(formatter->finish());
    }

    Status command(std::string_view line) const {
        const std::string_view name = line.substr(0, line.find_first_of(" \t"));
        std::string_view argument = detail::trim(line.substr(name.size()));
        if (argument.ends_with(';')) argument.remove_suffix(1);
        if (argument.size() > 1 && (argument[0] == '"' || argument[0] == '\'') &&
            argument.back() == argument[0])
            argument = argument.substr(1, argument.size() - 2);
        std::vector<std::string_view> names;
        for (const Command& known : commands) {
            if (known.name() == name.substr(0, name.find(';'))) return known.run(argument);
            names.push_back(known.name());
        }
        return fail(ErrorCode::not_found, "no command {}{}; see .help", detail::abbreviate(name),
                    detail::suggest(name, names));
    }

    void run(std::string_view text, std::size_t line, std::string_view source) {
        const auto start = std::chrono::steady_clock::now();
        const Status status = text[0] == '.' ? command(detail::trim(text)) : show(text);
        if (timed && text[0] != '.') {
            notify(fmt::format(
                "{:.3f} ms\n",
                std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count()));
        }
        if (status) return;
        ++failures;
        const std::string place = !source.empty() ? fmt::format(" in {}, line {}", source, line)
                                  : line > 1      ? fmt::format(" in the statement at line {}", line)
                                                  : "";
        if (options.format == Format::jsonl && source.empty()) {
            print(fmt::format("{{\"error\":{}}}\n", detail::json_string(status.error().message)));
        } else {
            notify(detail::printable(fmt::format("error{}: {}\n", place, status.error().message), true));
        }
    }

    Status help() const {
        std::string text;
        for (const Command& known : commands) text += fmt::format("{:<26}{}\n", known.usage, known.help);
        return print(text + "A SQL statement ends with a semicolon, and may span lines.\n");
    }

    Status schema(std::string_view name) const {
        std::string text;
        for (const auto& [key, table] : core.store.tables()) {
            if (name.empty() || detail::same_name(key, name)) text += definition_of(*table);
        }
        for (const auto& [key, view] : detail::Views::of(core)) {
            if (name.empty() || detail::same_name(key, name)) text += fmt::format("{};\n", view->text);
        }
        return text.empty() ? core.store.table(name).status() : print(detail::printable(text, true));
    }

    Status entity(std::string_view key) const {
        const std::optional<detail::Datum> number = detail::parse_number(key);
        if (!number || number->type != ValueType::integer)
            return fail(ErrorCode::invalid, "usage: .entity KEY, where KEY is a whole number");
        const Entity found = Entity::from_id(number->as.integer);
        if (!world.alive(found)) return fail(ErrorCode::dead, "entity {} is not alive", key);
        std::string rows;
        std::vector<Value> cells;
        const auto add = [&](const Value& table, const Value& column, const Value& value) {
            rows += rows.empty() ? "VALUES (?, ?, ?)" : ", (?, ?, ?)";
            cells.insert(cells.end(), {table, column, value});
        };
        for (const std::string& name : world.tables_of(found)) {
            const detail::Table& table = *core.store.find(name);
            if (table.schema().columns.empty()) add(name, {}, {});
            for (const auto& column : table.schema().columns)
                add(name, column.name, to_value(read_cell(column, table.find(found.slot()))));
        }
        return show(fmt::format(R"(WITH cell("table", "column", value) AS ({}) SELECT * FROM cell)",
                                rows.empty() ? "SELECT 1, 1, 1 LIMIT 0" : rows),
                    cells);
    }

    Status set_timer(std::string_view word) {
        if (word != "on" && word != "off") return fail(ErrorCode::invalid, "usage: .timer on|off");
        timed = word == "on";
        return {};
    }

    Status set_format(std::string_view word) {
        if (word != "table" && word != "csv" && word != "jsonl")
            return fail(ErrorCode::invalid, "usage: .format table|csv|jsonl");
        options.format = word == "table" ? Format::table : word == "csv" ? Format::csv : Format::jsonl;
        return {};
    }

    Status print(std::string_view text) const {
        if (options.output && !text.empty()) options.output(text);
        return {};
    }
    void notify(std::string_view text) const { options.errors ? options.errors(text) : void(print(text)); }

    World& world;
    detail::Core& core;
    ConsoleOptions options;
    std::vector<Command> commands;
    detail::Splitter splitter;
    std::size_t failures = 0;
    bool timed = false;
};

Console::Console(World& world, ConsoleOptions options)
    : state_(std::make_unique<State>(world, std::move(options))) {}

Console::~Console() = default;

void Console::feed(std::string_view text) {
    state_->splitter.feed(
        text, [&](std::string_view statement, std::size_t line) { state_->run(statement, line, ""); });
}

void Console::finish() {
    state_->splitter.finish(
        [&](std::string_view statement, std::size_t line) { state_->run(statement, line, ""); });
}

void Console::discard() { state_->splitter = {}; }

void Console::run_script(std::string_view script, std::string_view source) {
    const std::atomic<bool>* cancel = state_->core.sql_limits.cancel;
    bool stopped = false;
    const auto run = [&](std::string_view statement, std::size_t line) {
        if (!stopped) state_->run(statement, line, source);
        stopped = cancel != nullptr && cancel->load();
    };
    const detail::DecodedText decoded = detail::decode_text(std::string(script));
    if (!decoded.guess.empty())
        state_->notify(detail::printable(fmt::format("note: {}: {}\n", source, decoded.guess), true));
    detail::Splitter splitter;
    splitter.feed(decoded.text, run);
    splitter.finish(run);
}

bool Console::waiting() const { return state_->splitter.waiting(); }

std::size_t Console::failures() const { return state_->failures; }

Console::Completions Console::complete(std::string_view text) const {
    if (!text.starts_with('.') || text.find(' ') != std::string_view::npos)
        return detail::complete_sql(state_->core, text);
    Completions found;
    for (const State::Command& command : state_->commands) {
        if (command.name().starts_with(text)) found.words.emplace_back(command.name());
    }
    std::ranges::sort(found.words);
    return found;
}

void Console::add_command(std::string usage, std::string help, std::function<Status(std::string_view)> run) {
    state_->commands.push_back({std::move(usage), std::move(help), std::move(run)});
}

}  // namespace tabula
