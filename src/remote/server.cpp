// The routes.
#include <tabula/remote.hpp>

#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "console/completion.hpp"
#include "inspector_page.hpp"
#include "remote/frame_clock.hpp"
#include "remote/guard.hpp"
#include "remote/http_server.hpp"
#include "remote/script.hpp"

namespace tabula {
namespace detail {
namespace {

using Json = nlohmann::json;

HttpResponse response_to(const Error& error) {
    const bool unavailable = error.code == ErrorCode::io || error.code == ErrorCode::cancelled;
    return HttpResponse::error(unavailable ? 503 : 400, error.message);
}

HttpFields headers_with(std::string_view nonce) {
    return {{"Cache-Control", "no-store"},
            {"X-Content-Type-Options", "nosniff"},
            {"Referrer-Policy", "same-origin"},
            {"Content-Security-Policy",
             fmt::format("default-src 'none'; script-src 'nonce-{0}'; style-src 'nonce-{0}'; connect-src "
                         "'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
                         nonce)}};
}

std::string page_with(std::string_view nonce) {
    constexpr std::string_view attribute = "nonce=\"";
    std::string page = inspector_page;
    for (std::size_t at = 0; (at = page.find("nonce=\"\"", at)) != std::string::npos;) {
        at += attribute.size();
        page.insert(at, nonce);
    }
    return page;
}

Result<Value> to_parameter(const Json& given) {
    if (given.is_null()) return Value();
    if (given.is_boolean()) return Value(given.get<bool>());
    if (given.is_number_unsigned()) return Value(given.get<std::uint64_t>());
    if (given.is_number_integer()) return Value(given.get<std::int64_t>());
    if (given.is_number()) return Value(given.get<double>());
    if (given.is_string()) return Value(given.get<std::string>());
    return fail(ErrorCode::invalid, "a parameter is null, a number or a string");
}

/// The value of the cookie in which the inspector keeps its latest statements. Unlike the browser's storage,
/// a cookie is shared by all the ports of a host. Its path is this route's, so no other request carries it.
HttpResponse recent_sql(const HttpRequest& request) {
    constexpr std::string_view name = "tabula-recent-sql=";
    const std::string_view cookies = request.header("Cookie");
    const std::size_t start = cookies.find(name);
    const std::string_view rest = start == std::string_view::npos ? "" : cookies.substr(start + name.size());
    return {200, "text/plain; charset=utf-8", std::string(rest.substr(0, rest.find(';')))};
}

HttpResponse response_to(const Error& error, const ScriptReport& report) {
    if (report.forbidden) return HttpResponse::error(403, error.message);
    if (!report.error_place) return response_to(error);
    return HttpResponse::json(400, {{"error", error.message},
                                    {"offset", report.error_place->offset},
                                    {"size", report.error_place->size}});
}

struct SqlRequest : ScriptRequest {
    bool counts_changes = false;
};

Result<SqlRequest> read_request(const std::string& body) {
    const Json json = Json::parse(body, nullptr, false);
    if (!json.is_object() || !json.contains("sql"))
        return fail(ErrorCode::invalid, R"(the body must be JSON like {{"sql": "SELECT 1"}})");
    SqlRequest request;
    for (const auto& [name, value] : json.items()) {
        const std::optional<Format> format = format_named(value.is_string() ? value.get<std::string>() : "");
        if (name == "sql" && value.is_string()) {
            request.sql = value.get<std::string>();
        } else if (name == "format" && format) {
            request.style.format = *format;
        } else if (name == "max_rows" && value.is_number_unsigned()) {
            request.style.max_rows =
                static_cast<std::size_t>(std::min<std::uint64_t>(value.get<std::uint64_t>(), SIZE_MAX));
        } else if (name == "frame" && value.is_number_unsigned()) {
            request.frame = value.get<std::uint64_t>();
        } else if (name == "read_only" && value.is_boolean()) {
            request.read_only = value.get<bool>();
        } else if (name == "explain" && (value == "plan" || value == "analyze")) {
            request.explain = true;
            request.analyze = value == "analyze";
        } else if (name == "count_changes" && value.is_boolean()) {
            request.counts_changes = value.get<bool>();
        } else if (name == "parameters" && value.is_array()) {
            for (const Json& given : value) {
                TABULA_LET(parameter, to_parameter(given));
                request.parameters.push_back(std::move(parameter));
            }
        } else {
            return fail(ErrorCode::invalid, "the field {} is unknown, or its value is wrong",
                        quote(abbreviate(name)));
        }
    }
    if (request.counts_changes && request.style.format != Format::jsonl)
        return fail(ErrorCode::invalid, "count_changes needs the format jsonl");
    return request;
}

}  // namespace
}  // namespace detail

using detail::HttpRequest;
using detail::HttpResponse;
using detail::Json;

struct Server::State {
    using Abandoned = const std::atomic<bool>&;

    State(World& world, ServerOptions given) : core(detail::core_of(world)), options(std::move(given)) {}

    /// Returns the port.
    Result<std::uint16_t> listen() {
        const std::string nonce = detail::make_secret();
        page = detail::page_with(nonce);
        return http.start(
            options.address, options.port,
            {.refuse = [this](const HttpRequest& request) { return refusal_of(request, options, token); },
             .answer = [this](const HttpRequest& request,
                              Abandoned abandoned) { return route(request, abandoned); },
             .headers = detail::headers_with(nonce)});
    }

    HttpResponse route(const HttpRequest& request, Abandoned abandoned) {
        const std::string name = request.method + ' ' + request.path;
        if (name == "GET /") return {200, "text/html; charset=utf-8", page};
        if (name == "POST /sql") return run_sql(request.body, abandoned);
        if (name == "POST /complete") return complete(request.body, abandoned);
        if (name == "POST /save") return save(abandoned);
        if (name == "GET /recent-sql") return detail::recent_sql(request);
        const bool controls = name == "POST /pause" || name == "POST /resume" || name == "POST /step";
        if (!controls && name != "GET /status") return HttpResponse::error(404, "no such route");
        return ask(abandoned, [&] {
            if (controls) clock.debugger.pause(request.path != "/resume", request.path == "/step" ? 1 : 0);
            return status();
        });
    }

    /// On the game's thread.
    Json status() {
        Json json = clock.status();
        json.update({{"writable", options.allow_writes},
                     {"title", options.title},
                     {"has_frames", options.has_frames},
                     {"can_save", options.save != nullptr},
                     {"save_note", options.save_note},
                     {"unsaved", scripts.edited},
                     {"read_seconds", options.read_seconds}});
        return json;
    }

    HttpResponse save(Abandoned abandoned) {
        if (options.save == nullptr) return HttpResponse::error(403, "this game does not allow saves");
        std::optional<Error> failure;
        HttpResponse response = ask(abandoned, [&] {
            if (const Status saved = options.save(); !saved) failure = saved.error();
            scripts.edited = scripts.edited && failure;
            return status();
        });
        return failure ? HttpResponse::error(500, failure->message) : std::move(response);
    }

    /// Answers with what `fn` gives on the game's thread.
    HttpResponse ask(Abandoned abandoned, detail::FunctionRef<Json()> fn) {
        Json json;
        const Status asked = game.call(
            [&] {
                json = fn();
                return Status();
            },
            abandoned);
        return asked ? HttpResponse::json(200, json) : detail::response_to(asked.error());
    }

    HttpResponse complete(const std::string& text, Abandoned abandoned) {
        constexpr std::size_t longest = 1 << 13;
        const std::size_t cut = text.size() - std::min(text.size(), longest);
        return ask(abandoned, [&]() -> Json {
            const Console::Completions found =
                detail::complete_sql(core.session, std::string_view(text).substr(cut));
            return {{"start", cut + found.start}, {"words", found.words}};
        });
    }

    HttpResponse run_sql(const std::string& body, Abandoned abandoned) {
        constexpr const char* types[] = {"text/plain; charset=utf-8", "text/csv; charset=utf-8",
                                         "application/x-ndjson"};
        const Result<detail::SqlRequest> request = detail::read_request(body);
        if (!request) return detail::response_to(request.error());
        detail::ScriptReport report;
        Result<std::string> output = run_script(scripts, *request, abandoned, report);
        if (!output) return detail::response_to(output.error(), report);
        if (request->counts_changes && report.changed_rows)
            *output += Json{{"changed_rows", *report.changed_rows}}.dump() + '\n';
        return {200, types[static_cast<unsigned>(request->style.format)], std::move(*output)};
    }

    detail::Core& core;
    const ServerOptions options;
    const std::string token = detail::make_secret();
    std::string url;
    std::string page;
    detail::FrameClock clock{core};
    detail::GameThread game;
    detail::ScriptTarget scripts{core, options, game};
    /// Last, so that its threads end first.
    detail::HttpServer http;
};

Result<Server> Server::start(World& world, ServerOptions options) {
    return checked(detail::core_of(world), [&](detail::Core&) -> Result<Server> {
        if (options.address.empty() || !(options.write_seconds > 0 && options.read_seconds > 0))
            return detail::fail(ErrorCode::invalid, "a server needs an address, and time limits above zero");
        auto state = std::make_unique<State>(world, std::move(options));
        const std::string& address = state->options.address;
        TABULA_LET(port, state->listen());
        const std::string host = address == "0.0.0.0"                     ? "127.0.0.1"
                                 : address == "::"                        ? "[::1]"
                                 : address.find(':') != std::string::npos ? fmt::format("[{}]", address)
                                                                          : address;
        state->url = fmt::format("http://{}:{}/?token={}", host, port, state->token);
        return Server(std::move(state));
    });
}

Server::Server(std::unique_ptr<State> state) : state_(std::move(state)) {}
Server::Server(Server&& other) noexcept = default;
Server& Server::operator=(Server&& other) noexcept = default;
Server::~Server() = default;

const std::string& Server::url() const { return state_->url; }

bool Server::has_unsaved_edits() const { return state_->scripts.edited; }

bool Server::poll() {
    state_->clock.end_frame();
    // Inside a loop or a transaction, the world is not between frames.
    if (state_->game.has_jobs() && state_->core.running_jobs == nullptr && state_->core.unguarded())
        state_->game.run_jobs(state_->options.write_seconds);
    return state_->clock.debugger.begin_frame();
}

}  // namespace tabula
