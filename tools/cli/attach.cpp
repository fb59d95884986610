// The console, with a running game in place of a world of its own.
#include <httplib.h>

#include <csignal>
#include <future>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "commands.hpp"
#include "prompt.hpp"
#include "remote/limits.hpp"
#include "sql/answer.hpp"
#include "sql/parser.hpp"

namespace cli {
namespace {

using namespace tabula;
using detail::fail;
using Json = nlohmann::json;

using detail::glance;

constexpr std::chrono::seconds patience(5);

class RemoteGame final : public detail::Backend {
public:
    RemoteGame(const std::string& host, int port, const std::string& token)
        : client_(host, port), probe_(host, port), place_(fmt::format("{}, port {}", host, port)) {
        client_.set_bearer_token_auth(token);
        client_.set_tcp_nodelay(true);
        client_.set_connection_timeout(patience);
        probe_.set_connection_timeout(patience);
        probe_.set_read_timeout(patience);
    }

    /// The body of a good answer. A GET is answered within a few seconds, and a POST may be a long query.
    Result<std::string> request(const std::string& path, const std::optional<std::string>& body) {
        client_.set_read_timeout(body ? 24 * 3600 : 10);
        auto pending = std::async(std::launch::async, [&] {
            return body ? client_.Post(path, *body, "application/json") : client_.Get(path);
        });
        while (pending.wait_for(glance) != std::future_status::ready) {
            if (interrupted() || (body && is_silent())) client_.stop();
        }
        heard_ = {};
        httplib::Result response = pending.get();
        if (response && response->status == 200) return reached_ = true, std::move(response->body);
        if (response) {
            const Json json = Json::parse(response->body, nullptr, false);
            const bool explained = json.contains("error") && json["error"].is_string();
            return fail(ErrorCode::invalid, "{}",
                        explained ? json["error"].get<std::string>()
                                  : fmt::format("{} answered with status {}", place_, response->status));
        }
        if (interrupted())
            return fail(ErrorCode::cancelled,
                        "cancelled; a write that had already begun is still carried out");
        if (std::exchange(silent_, false) || (!body && response.error() == httplib::Error::Read && !reached_))
            return fail(ErrorCode::io, "the game at {} does not answer; it may be stopped in a debugger",
                        place_);
        return fail(ErrorCode::io, "{} {}", reached_ ? "the game has gone from" : "no game is running at",
                    place_);
    }

    Result<std::string> answer(std::string_view text, detail::Style style) override {
        // The game cannot keep a transaction open between frames, so it gets one whole.
        const Result<std::unique_ptr<detail::ParsedStatement>> parsed = detail::parse(text);
        const auto* step = parsed ? std::get_if<detail::TransactionStep>(&(*parsed)->body) : nullptr;
        const bool begins = step != nullptr && *step == detail::TransactionStep::begin;
        std::string sql(text);
        if ((begins || !transaction_.empty()) && !text.starts_with('.')) {
            transaction_.append(text).append("\n;");
            if (step == nullptr || begins) return std::string();
            sql = std::exchange(transaction_, "");
        }
        const Json json = {
            {"sql", sql}, {"format", detail::name_of(style.format)}, {"max_rows", style.max_rows}};
        const std::string body = json.dump(-1, ' ', false, Json::error_handler_t::replace);
        if (body != json.dump(-1, ' ', false, Json::error_handler_t::ignore))
            return fail(ErrorCode::invalid, "the statement is not UTF-8");
        return request("/sql", body);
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

    bool is_cancelled() const override { return interrupted(); }
    bool holds_transaction() const { return !transaction_.empty(); }

    Status control(const std::string& path) {
        TABULA_LET(body, request(path, ""));
        const Json json = Json::parse(body, nullptr, false);
        if (json.contains("frame"))
            remark(fmt::format("{} frame {}", path == "/resume" ? "running from" : "paused after",
                               json["frame"].dump()));
        return {};
    }

private:
    /// During a long wait, asks now and then whether the game's process still answers at all.
    bool is_silent() {
        using Clock = std::chrono::steady_clock;
        if (heard_ == Clock::time_point()) heard_ = Clock::now();
        if (silent_ || Clock::now() - heard_ < patience) return silent_;
        silent_ = !probe_.Get("/");
        heard_ = Clock::now();
        return silent_;
    }

    httplib::Client client_;
    httplib::Client probe_;
    std::string place_;
    std::string transaction_;
    bool reached_ = false;
    bool silent_ = false;
    std::chrono::steady_clock::time_point heard_;
};

Status watch(Console& console, std::string_view argument) {
    const std::string_view first = argument.substr(0, argument.find_first_of(" \t"));
    const std::optional<detail::Datum> number = detail::parse_number(first);
    const double seconds = number ? to_real(*number) : 0;
    const std::string_view sql = detail::trim(argument.substr(first.size()));
    if (!(seconds >= 0.01 && seconds <= 86400) || sql.empty() || sql.starts_with(".watch"))
        return fail(ErrorCode::invalid, "usage: .watch SECONDS SQL, with 0.01 to 86400 seconds");
    for (const std::size_t failures = console.failures(); !interrupted();) {
        const auto next = std::chrono::steady_clock::now() + std::chrono::duration<double>(seconds);
        console.run_script(sql, "");
        if (console.failures() != failures || std::ferror(stdout) != 0) break;
        while (std::chrono::steady_clock::now() < next && !interrupted())
            std::this_thread::sleep_for(glance / 4);
    }
    return {};
}

struct AttachCommand {
    int run() const {
        std::smatch parts;
        if (url.size() > 1000 ||
            !std::regex_match(
                url, parts,
                std::regex(
                    R"(http://(?:\[([0-9a-fA-F:.]+)\]|([\w.-]+)):(\d{1,5})/?\?token=(\w+)(?:#.*)?)")) ||
            std::stoi(parts[3]) > 65535)
            return complain(
                       "give the whole URL that the game printed, like http://127.0.0.1:PORT/?token=..."),
                   exit_wrong_call;
        std::signal(SIGPIPE, SIG_IGN);
        auto backend =
            std::make_unique<RemoteGame>(parts[parts[1].matched ? 1 : 2], std::stoi(parts[3]), parts[4]);
        RemoteGame& game = *backend;
        if (!succeeded(game.request("/", std::nullopt).status())) return exit_failed;
        Console console(std::move(backend), console_options(options));
        console.add_command(".watch SECONDS SQL", "Run a statement again and again, until Ctrl-C",
                            [&](std::string_view argument) { return watch(console, argument); });
        console.add_command(".pause", "Hold the game between frames",
                            [&](std::string_view) { return game.control("/pause"); });
        console.add_command(".step", "Run one frame, and pause",
                            [&](std::string_view) { return game.control("/step"); });
        console.add_command(".resume", "Let the game go on",
                            [&](std::string_view) { return game.control("/resume"); });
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
    app.add_option("url", command->url, "What the game's server gave, with its token")
        ->type_name("URL")
        ->required();
    command->options.add_to(app, false);
    return [command] { return command->run(); };
}

}  // namespace cli
