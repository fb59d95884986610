#include <tabula/console.hpp>

#include <algorithm>
#include <chrono>
#include <set>

#include "base/encoding.hpp"
#include "base/text.hpp"
#include "console/answer.hpp"
#include "console/completion.hpp"
#include "console/debugger.hpp"
#include "console/formatter.hpp"
#include "console/questions.hpp"
#include "sql/parse/parser.hpp"
#include "sql/parse/splitter.hpp"
#include "world/core.hpp"

namespace tabula {

using detail::fail;

namespace {

class LocalBackend final : public Console::Backend {
public:
    explicit LocalBackend(World& world) : session_(detail::core_of(world).session) {}

    Result<std::string> answer(const Request& request) override {
        return detail::core_of(*session_.live).timeline.causes.put_down_to("console", [&] {
            return detail::answer(session_, request.text, {request.format, request.max_rows});
        });
    }
    Console::Completions complete(std::string_view text) override {
        return detail::complete_sql(session_, text);
    }
    bool is_cancelled() const override {
        return session_.limits.cancel != nullptr && session_.limits.cancel->load();
    }

private:
    detail::Session& session_;
};

}  // namespace

Console::Backend::Kind Console::Backend::Request::kind() const {
    if (text.starts_with('.')) return Kind::command;
    const Result<std::unique_ptr<detail::ParsedStatement>> parsed = detail::parse(text);
    if (!parsed) return Kind::other;
    if (const auto* step = std::get_if<detail::TransactionStep>(&(*parsed)->body)) {
        if (*step == detail::TransactionStep::begin) return Kind::begin;
        return *step == detail::TransactionStep::commit ? Kind::commit : Kind::roll_back;
    }
    return std::holds_alternative<const detail::ParsedQuery*>((*parsed)->body) ? Kind::query : Kind::other;
}

std::string escape_controls(std::string_view text) { return detail::printable(text, true); }

struct Console::State {
    struct Command {
        std::string usage;
        std::string help;
        /// Null if the backend answers it.
        std::function<Status(std::string_view)> run = {};

        std::string_view name() const { return std::string_view(usage).substr(0, usage.find(' ')); }
    };

    /// A script file, or what is fed.
    struct Source {
        /// Empty for what is fed.
        std::string_view name = {};
        bool is_script = false;
        /// A dump would make one note a thousand times.
        std::set<std::string> shown_notes = {};
    };

    State(std::unique_ptr<Console::Backend> target, ConsoleOptions given)
        : backend(std::move(target)), options(std::move(given)) {
        if (backend == nullptr) detail::panic("a console was given a null backend");
        commands = {
            {".help", "List these commands", [this](std::string_view) { return help(); }},
            {".tables", "List the tables and views"},
            {".schema [TABLE]", "Show how tables are defined"},
            {".dump [TABLE]", "Write the tables and their rows as SQL"},
            {".entity KEY", "Show all the rows of one entity"},
            {".why KEY [TABLE.COLUMN]", "List a cell's recorded changes, or an entity's life"},
            {".first SQL", "Find the first frame in which a query has a row"},
            {".break [SQL|off [N]]", "Pause the game once a query has a row; list or remove breaks"},
            {".pause", "Hold the game between frames"},
            {".step", "Run one frame, and pause"},
            {".resume", "Let the game go on"},
            {".timer on|off", "Show how long each statement takes",
             [this](std::string_view word) { return set_timer(word); }},
            {".format table|csv|jsonl", "Choose how results look",
             [this](std::string_view word) { return set_format(word); }},
        };
    }

    Status show(std::string_view text) const {
        TABULA_LET(shown, backend->answer({text, options.format, options.max_rows}));
        return print(shown);
    }

    Status command(std::string_view line) const {
        const std::string_view name = detail::command_name(line);
        std::vector<std::string_view> names;
        for (const Command& known : commands) {
            if (known.name() == name)
                return known.run ? known.run(detail::command_argument(line)) : show(line);
            names.push_back(known.name());
        }
        return fail(ErrorCode::not_found, "no command {}{}; see .help", detail::abbreviate(name),
                    detail::suggest(name, names));
    }

    /// Runs `fn` with the world's session told where its statement comes from, and shows the notes.
    Status with_input(Source& source, std::size_t line, detail::FunctionRef<Status()> fn) const {
        if (session == nullptr) return fn();
        constexpr std::size_t most_notes = 1000;
        std::vector<std::string> notes;
        const detail::SqlInput outer = std::exchange(session->input, {&notes, source.is_script, line});
        const detail::Finally as_before([&] { session->input = outer; });
        Status status = fn();
        for (const std::string& note : notes) {
            if (source.shown_notes.size() > most_notes || !source.shown_notes.insert(note).second) continue;
            const std::string_view shown = source.shown_notes.size() > most_notes
                                               ? "further notes are not shown"
                                               : std::string_view(note);
            // Among lines of JSON, a note would have to be one too.
            if (options.errors || options.format != Format::jsonl)
                notify(detail::printable(fmt::format("note{}: {}\n", place_of(source, line), shown), true));
        }
        return status;
    }

    static std::string place_of(const Source& source, std::size_t line) {
        if (!source.name.empty())
            return line != 0 ? fmt::format(" in {}, line {}", source.name, line)
                             : fmt::format(" at the end of {}", source.name);
        return line > 1 ? fmt::format(" in the statement at line {}", line) : "";
    }

    void run(std::string_view text, std::size_t line, Source& source) {
        const auto start = std::chrono::steady_clock::now();
        if (!source.is_script && !references_are_off()) source.shown_notes.clear();
        const Status status = text[0] == '.' ? command(detail::trim(text))
                                             : with_input(source, line, [&] { return show(text); });
        if (timed && text[0] != '.') {
            notify(fmt::format(
                "{:.3f} ms\n",
                std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count()));
        }
        report(status, line, source);
    }

    void report(const Status& status, std::size_t line, const Source& source) {
        if (status) return;
        ++failures;
        if (options.format == Format::jsonl && source.name.empty()) {
            print(fmt::format("{{\"error\":{}}}\n", detail::json_string(status.error().message)));
        } else {
            notify(detail::printable(
                fmt::format("error{}: {}\n", place_of(source, line), status.error().message), true));
        }
    }

    bool references_are_off() const { return session != nullptr && session->transaction->references_are_off; }

    /// Rows can wait no longer for their targets, and foreign keys are on again.
    void end(Source& source) {
        if (session == nullptr) return;
        report(with_input(source, 0, [&] { return session->transaction->stop_waiting(); }), 0, source);
        session->transaction->references_are_off = false;
        session->tables_of_dump.clear();
    }

    Status help() const {
        std::string text;
        for (const Command& known : commands) text += fmt::format("{:<26}{}\n", known.usage, known.help);
        return print(text + "A SQL statement ends with a semicolon, and may span lines.\n");
    }

    Status set_timer(std::string_view word) {
        if (word != "on" && word != "off") return fail(ErrorCode::invalid, "usage: .timer on|off");
        timed = word == "on";
        return {};
    }

    Status set_format(std::string_view word) {
        const std::optional<Format> format = detail::format_named(word);
        if (!format) return fail(ErrorCode::invalid, "usage: .format table|csv|jsonl");
        options.format = *format;
        return {};
    }

    Status print(std::string_view text) const {
        if (options.output && !text.empty()) options.output(text);
        return {};
    }
    void notify(std::string_view text) const { options.errors ? options.errors(text) : void(print(text)); }

    std::unique_ptr<Console::Backend> backend;
    /// Null if the world is somewhere else.
    detail::Session* session = nullptr;
    ConsoleOptions options;
    Source fed;
    std::vector<Command> commands;
    detail::Splitter splitter;
    std::size_t failures = 0;
    bool timed = false;
};

Console::Console(World& world, ConsoleOptions options)
    : Console(std::make_unique<LocalBackend>(world), std::move(options)) {
    state_->session = &detail::core_of(world).session;
}

Console::Console(std::unique_ptr<Backend> backend, ConsoleOptions options)
    : state_(std::make_unique<State>(std::move(backend), std::move(options))) {}

Console::~Console() = default;

void Console::feed(std::string_view text) {
    state_->splitter.feed(text, [&](std::string_view statement, std::size_t line) {
        state_->run(statement, line, state_->fed);
    });
}

void Console::finish() {
    state_->splitter.finish(
        [&](std::string_view statement, std::size_t line) { state_->run(statement, line, state_->fed); });
    if (state_->references_are_off()) state_->end(state_->fed);
}

void Console::discard() { state_->splitter = {}; }

void Console::run_script(std::string_view script, std::string_view source) {
    State::Source file{source, true};
    const bool references_were_off = state_->references_are_off();
    bool stopped = false;
    const auto run = [&](std::string_view statement, std::size_t line) {
        const std::size_t failures = state_->failures;
        if (!stopped) state_->run(statement, line, file);
        stopped = stopped || state_->failures != failures || state_->backend->is_cancelled();
    };
    const detail::DecodedText decoded = detail::decode_text(std::string(script));
    if (!decoded.guess.empty())
        state_->notify(detail::printable(fmt::format("note: {}: {}\n", source, decoded.guess), true));
    detail::Splitter splitter;
    splitter.feed(decoded.text, run);
    splitter.finish(run);
    if (!references_were_off) state_->end(file);
}

bool Console::poll() {
    if (state_->session == nullptr) return true;
    detail::Debugger& debugger = detail::Debugger::of(detail::core_of(*state_->session->live));
    // Or a ROLLBACK would take back the frames too.
    if (state_->session->transaction->is_open()) return false;
    if (debugger.servers != 0) return debugger.is_running();
    debugger.end_frame();
    return debugger.begin_frame();
}

bool Console::waiting() const { return state_->splitter.waiting(); }

std::size_t Console::failures() const { return state_->failures; }

Console::Completions Console::complete(std::string_view text) const {
    if (!text.starts_with('.') || text.find(' ') != std::string_view::npos)
        return state_->backend->complete(text);
    Completions found;
    for (const State::Command& command : state_->commands) {
        if (command.name().starts_with(text)) found.words.emplace_back(command.name());
    }
    std::ranges::sort(found.words);
    return found;
}

void Console::add_command(std::string usage, std::string help, std::function<Status(std::string_view)> run) {
    State::Command added{std::move(usage), std::move(help), std::move(run)};
    const auto known = std::ranges::find(state_->commands, added.name(), &State::Command::name);
    if (known == state_->commands.end() || known->run) {
        state_->commands.push_back(std::move(added));
    } else {
        *known = std::move(added);
    }
}

}  // namespace tabula
