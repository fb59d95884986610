// The console, with a running game in place of a world of its own.
#include <csignal>
#include <nlohmann/json.hpp>
#include <sstream>
#include <thread>

#include <tabula/recorder.hpp>

#include "commands.hpp"
#include "exchange.hpp"
#include "prompt.hpp"

namespace cli {
namespace {

using namespace tabula;
using Json = nlohmann::json;

using http_client::Exchange;
using Clock = std::chrono::steady_clock;

/// How often a wait looks for Ctrl-C.
constexpr std::chrono::milliseconds glance(20);
constexpr std::chrono::seconds patience(5);

enum class Effect { reads, may_write };

class RemoteGame final : public Console::Backend {
public:
    explicit RemoteGame(http_client::Address address)
        : address_(std::move(address)), place_(fmt::format("{}, port {}", address_.host, address_.port)) {}

    /// The body of a good answer. It waits as long as the game's process lives, since a query may be long.
    Result<std::string> request(const std::string& path, const std::optional<std::string>& body,
                                Effect effect = Effect::reads) {
        const DeferredInterrupt interrupt;
        Exchange exchange(address_, address_.request(path, body));
        for (Clock::time_point heard = Clock::now(); !exchange.wait_for(glance);) {
            if (interrupted()) {
                Result<std::string> outcome = cancel(exchange, effect);
                if (!outcome && interrupt.ends_program()) complain(outcome.error().message);
                return outcome;
            }
            if (Clock::now() - heard < patience) continue;
            if (!exchange.has_connected()) break;
            if (is_silent()) {
                return fail(ErrorCode::io, "the game at {} does not answer; it may be stopped in a debugger",
                            place_);
            }
            heard = Clock::now();
        }
        if (exchange.answer()) return body_of(std::move(*exchange.answer()));
        return fail(ErrorCode::io, "{} {}", reached_ ? "the game has gone from" : "no game is running at",
                    place_);
    }

    Result<std::string> answer(const Request& asked) override {
        // The game cannot keep a transaction open between frames, so it gets one whole.
        const std::string_view text = asked.text;
        const Kind kind = asked.kind();
        std::string sql(text);
        if ((kind == Kind::begin || !transaction_.empty()) && kind != Kind::command) {
            transaction_.append(text).append("\n;");
            if (kind != Kind::commit && kind != Kind::roll_back) return std::string();
            sql = std::exchange(transaction_, "");
        }
        const Json json = {{"sql", sql}, {"format", name_of(asked.format)}, {"max_rows", asked.max_rows}};
        const std::string body = json.dump(-1, ' ', false, Json::error_handler_t::replace);
        if (body != json.dump(-1, ' ', false, Json::error_handler_t::ignore))
            return fail(ErrorCode::invalid, "the statement is not UTF-8");
        return request("/sql", body,
                       kind == Kind::query || kind == Kind::command ? Effect::reads : Effect::may_write);
    }

    Console::Completions complete(std::string_view text) override {
        Console::Completions found;
        const Result<std::string> body = request("/complete", std::string(text));
        const Json json = Json::parse(body ? *body : "", nullptr, false);
        if (!json.contains("words") || !json.contains("start") || !json["start"].is_number_unsigned())
            return found;
        found.start = std::min(json["start"].get<std::size_t>(), text.size());
        for (const Json& word : json["words"])
            found.words.push_back(word.is_string() ? word.get<std::string>() : "");
        return found;
    }

    /// Those of one statement or command, each as an array that is not empty.
    Result<Json> rows_of(const std::string& text) {
        const Result<std::string> body =
            request("/sql", Json{{"sql", text}}.dump(-1, ' ', false, Json::error_handler_t::replace));
        if (!body) return body.error();
        const Json json = Json::parse(*body, nullptr, false);
        const auto is_row = [](const Json& row) { return row.is_array() && !row.empty(); };
        return json.contains("rows") && std::ranges::all_of(json["rows"], is_row) ? json["rows"]
                                                                                  : Json::array();
    }

    bool is_cancelled() const override { return interrupted(); }
    bool holds_transaction() const { return !transaction_.empty(); }

    Status control(const std::string& path) {
        const Result<std::string> body = request(path, "");
        if (!body) return body.error();
        const Json json = Json::parse(*body, nullptr, false);
        if (json.contains("frame"))
            remark(fmt::format("{} frame {}", path == "/resume" ? "running from" : "paused after",
                               json["frame"].dump()));
        return {};
    }

private:
    Result<std::string> body_of(http_client::Answer answer) {
        if (answer.status == 200) {
            reached_ = true;
            return std::move(answer.body);
        }
        const Json json = Json::parse(answer.body, nullptr, false);
        if (json.contains("error") && json["error"].is_string())
            return fail(ErrorCode::invalid, "{}", json["error"].get<std::string>());
        return fail(ErrorCode::invalid, "{} answered with status {}", place_, answer.status);
    }

    /// Only the game knows whether a write was undone in time, so this waits for its word.
    Result<std::string> cancel(Exchange& exchange, Effect effect) {
        if (!exchange.has_connected()) return fail(ErrorCode::cancelled, "cancelled; nothing was changed");
        exchange.stop_sending();
        exchange.wait_for(patience);
        if (!exchange.answer()) {
            return fail(
                ErrorCode::cancelled,
                "cancelled, but the game does not answer, so a write may still have been carried out");
        }
        if (exchange.answer()->status == 200 && effect == Effect::may_write)
            complain("too late to cancel: the game had carried it out");
        return body_of(std::move(*exchange.answer()));
    }

    /// The server answers this route by itself, whatever the game's own thread is doing. Ctrl-C ends the
    /// wait.
    bool is_silent() const {
        Exchange probe(address_, address_.request("/", std::nullopt));
        const Clock::time_point end = Clock::now() + patience;
        while (!probe.wait_for(glance) && !interrupted()) {
            if (Clock::now() > end) return true;
        }
        return false;
    }

    http_client::Address address_;
    std::string place_;
    std::string transaction_;
    bool reached_ = false;
};

Status watch(Console& console, std::string_view argument) {
    const std::string_view first = argument.substr(0, argument.find_first_of(" \t"));
    double seconds = 0;
    std::istringstream number{std::string(first)};
    const bool is_number = number >> seconds && number.eof();
    const std::string_view sql =
        argument.substr(std::min(argument.find_first_not_of(" \t", first.size()), argument.size()));
    if (!is_number || !(seconds >= 0.01 && seconds <= 86400) || sql.empty() || sql.starts_with(".watch"))
        return fail(ErrorCode::invalid, "usage: .watch SECONDS SQL, with 0.01 to 86400 seconds");
    for (const std::size_t failures = console.failures(); !interrupted();) {
        const auto next = Clock::now() + std::chrono::duration<double>(seconds);
        console.run_script(sql, "");
        if (console.failures() != failures || std::ferror(stdout) != 0) break;
        while (Clock::now() < next && !interrupted()) std::this_thread::sleep_for(glance / 4);
    }
    return {};
}

/// Waits for the breaks that this console sets, as long as the game runs.
struct BreakWatch {
    Status command(std::string_view argument) {
        if (argument.empty()) return console.run_script("SELECT * FROM tabula_breaks", ""), Status();
        const Result<Json> set = game.rows_of(fmt::format(".break {}", argument));
        if (!set) return set.error();
        if (set->empty()) return {};
        numbers += (numbers.empty() ? "" : ", ") + set->front().front().dump();
        return wait();
    }

    Status wait() {
        const DeferredInterrupt interrupt;
        const std::string ours = fmt::format("FROM tabula_breaks WHERE number IN ({})", numbers);
        for (bool was_paused = false; !numbers.empty() && !interrupted();
             std::this_thread::sleep_for(glance)) {
            const Result<Json> hits = game.rows_of("SELECT number, frame NOT NULL " + ours);
            if (!hits && interrupted()) break;
            if (!hits) return hits.error();
            std::string waiting;
            for (const Json& row : *hits) {
                if (row.back() == 0) waiting += (waiting.empty() ? "" : ", ") + row.front().dump();
            }
            if (std::ranges::any_of(*hits, [](const Json& row) { return row.back() != 0; })) {
                console.run_script(
                    "SELECT number AS break, frame, system, error " + ours + " AND frame NOT NULL", "");
                numbers = waiting;
                return {};
            }
            if (waiting.empty()) numbers.clear();
            // A break that has just paused the game gets its frame at the next poll, so this looks once more.
            if (was_paused) return remark("the game is paused; .resume waits for the break"), Status();
            const Result<std::string> status = game.request("/status", std::nullopt);
            if (!status && interrupted()) break;
            if (!status) return status.error();
            const Json json = Json::parse(*status, nullptr, false);
            was_paused = json.contains("paused") && json["paused"] == true;
        }
        if (!numbers.empty()) remark("the break is still set; .break off removes it");
        return {};
    }

    RemoteGame& game;
    Console& console;
    /// Those that have not been reported, as a list in SQL.
    std::string numbers = {};
};

struct AttachCommand {
    int run() const {
        const std::optional<http_client::Address> address = http_client::Address::from_url(url);
        if (!address) {
            const Result<bool> is_recorded = is_recording(url);
            if (is_recorded ? *is_recorded : is_recorded.error().code == ErrorCode::corrupt)
                return run_sql_on(url, options);
            complain(
                "give a recording, or the whole URL that the game printed, like "
                "http://127.0.0.1:PORT/?token=...");
            return exit_wrong_call;
        }
        std::signal(SIGPIPE, SIG_IGN);
        auto backend = std::make_unique<RemoteGame>(*address);
        RemoteGame& game = *backend;
        if (!succeeded(game.request("/", std::nullopt).status())) return exit_failed;
        Console console(std::move(backend), console_options(options));
        BreakWatch breaks{game, console};
        console.add_command(".watch SECONDS SQL", "Run a statement again and again, until Ctrl-C",
                            [&](std::string_view argument) { return watch(console, argument); });
        console.add_command(".pause", "Hold the game between frames",
                            [&](std::string_view) { return game.control("/pause"); });
        console.add_command(".step", "Run one frame, and pause",
                            [&](std::string_view) { return game.control("/step"); });
        console.add_command(".resume", "Let the game go on", [&](std::string_view) {
            Status resumed = game.control("/resume");
            return resumed ? breaks.wait() : std::move(resumed);
        });
        console.add_command(".break [SQL|off [N]]",
                            "Wait until a query has a row, and pause the game; list or remove breaks",
                            [&](std::string_view argument) { return breaks.command(argument); });
        run_console(console, options);
        if (game.holds_transaction())
            complain("BEGIN has no COMMIT, so nothing after it was sent to the game");
        return finish(console.failures() == 0 && !game.holds_transaction());
    }

    std::string url;
    SqlOptions options;
};

}  // namespace

Command attach_command(CLI::App& app) {
    auto command = std::make_shared<AttachCommand>();
    app.add_option("url", command->url, "What the game's server gave, with its token, or a recording")
        ->type_name("URL")
        ->required();
    command->options.add_to(app, false);
    return [command] { return command->run(); };
}

}  // namespace cli
