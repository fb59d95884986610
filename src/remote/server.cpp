// The routes.
#include <tabula/remote.hpp>

#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "inspector_page.hpp"
#include "remote/frame_clock.hpp"
#include "remote/guard.hpp"
#include "remote/listener.hpp"
#include "remote/script.hpp"
#include "sql/completion.hpp"

namespace tabula {
namespace detail {
namespace {

using Json = nlohmann::json;

void reply(httplib::Response& response, int status, const Json& body) {
    response.status = status;
    response.set_content(body.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n',
                         "application/json");
}

void reply(httplib::Response& response, const Error& error) {
    reply(response, error.code == ErrorCode::io || error.code == ErrorCode::cancelled ? 503 : 400,
          {{"error", error.message}});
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

Result<ScriptRequest> read_request(const std::string& body) {
    const Json json = Json::parse(body, nullptr, false);
    if (!json.is_object() || !json.contains("sql"))
        return fail(ErrorCode::invalid, R"(the body must be JSON like {{"sql": "SELECT 1"}})");
    ScriptRequest request;
    for (const auto& [name, value] : json.items()) {
        const std::optional<Format> format = format_named(value.is_string() ? value.get<std::string>() : "");
        if (name == "sql" && value.is_string()) {
            request.sql = value.get<std::string>();
        } else if (name == "format" && format) {
            request.style.format = *format;
        } else if (name == "max_rows" && value.is_number_unsigned()) {
            request.style.max_rows = value.get<std::size_t>();
        } else if (name == "frame" && value.is_number_unsigned()) {
            request.frame = value.get<std::uint64_t>();
        } else if (name == "read_only" && value.is_boolean()) {
            request.read_only = value.get<bool>();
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
    return request;
}

}  // namespace
}  // namespace detail

using detail::Json;

struct Server::State {
    State(World& world, ServerOptions given) : core(detail::core_of(world)), options(std::move(given)) {}

    void add_routes() {
        using Handled = httplib::Server::HandlerResponse;
        const std::string nonce = detail::make_secret();
        listener.set_default_headers(
            {{"Cache-Control", "no-store"},
             {"X-Content-Type-Options", "nosniff"},
             {"Referrer-Policy", "same-origin"},
             {"Content-Security-Policy",
              fmt::format("default-src 'none'; script-src 'nonce-{0}'; style-src 'nonce-{0}'; connect-src "
                          "'self'; img-src data:; "
                          "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
                          nonce)}});
        listener.set_pre_routing_handler(
            [this](const httplib::Request& request, httplib::Response& response) {
                if (const auto refusal = detail::judge(request, options, token))
                    return detail::reply(response, refusal->status, {{"error", refusal->message}}),
                           Handled::Handled;
                return route(request, response) ? Handled::Handled : Handled::Unhandled;
            });
        page = inspector_page;
        for (std::size_t at = 0; (at = page.find("nonce=\"\"", at)) != std::string::npos;)
            page.insert(at += 7, nonce);
        add_post("/sql", &State::run_sql);
        add_post("/complete", &State::complete);
    }

    /// It reads the body itself, so that the library takes none for a form.
    void add_post(const char* path, void (State::*handler)(const std::string&, httplib::Response&)) {
        listener.Post(path, [this, handler](const httplib::Request& request, httplib::Response& response,
                                            const httplib::ContentReader& read) {
            std::string body;
            if (request.has_header("Content-Length"))
                read([&](const char* data, std::size_t size) { return body.append(data, size), true; });
            listener.mark_busy();
            (this->*handler)(body, response);
        });
    }

    /// Serves the routes that have no body. Returns false for the others.
    bool route(const httplib::Request& request, httplib::Response& response) {
        const std::string name = request.method + ' ' + request.path;
        if (name == "POST /sql" || name == "POST /complete") return false;
        const bool controls = name == "POST /pause" || name == "POST /resume" || name == "POST /step";
        if (name == "GET /") {
            response.set_content(page, "text/html; charset=utf-8");
        } else if (controls || name == "GET /status") {
            ask(response, [&] {
                if (controls) clock.pause(request.path != "/resume", request.path == "/step" ? 1 : 0);
                Json status = clock.status();
                status["writable"] = options.allow_writes;
                return status;
            });
        } else {
            detail::reply(response, 404, {{"error", "no such route"}});
        }
        return true;
    }

    /// Replies with what `fn` gives on the game's thread.
    void ask(httplib::Response& response, detail::FunctionRef<Json()> fn) {
        Json json;
        listener.mark_busy();
        const Status asked =
            game.call([&] { return json = fn(), Status(); }, [&] { return listener.is_abandoned(); });
        asked ? detail::reply(response, 200, json) : detail::reply(response, asked.error());
    }

    void complete(const std::string& text, httplib::Response& response) {
        constexpr std::size_t longest = 1 << 13;
        const std::size_t cut = text.size() - std::min(text.size(), longest);
        ask(response, [&]() -> Json {
            const Console::Completions found = detail::complete_sql(core, std::string_view(text).substr(cut));
            return {{"start", cut + found.start}, {"words", found.words}};
        });
    }

    void run_sql(const std::string& body, httplib::Response& response) {
        constexpr const char* types[] = {"text/plain; charset=utf-8", "text/csv; charset=utf-8",
                                         "application/x-ndjson"};
        const Result<detail::ScriptRequest> request = detail::read_request(body);
        if (!request) return detail::reply(response, request.error());
        bool forbidden = false;
        Result<std::string> output =
            run_script(core, options, game, *request, [&] { return listener.is_abandoned(); }, forbidden);
        if (output) {
            response.body = std::move(*output);
            return response.set_header("Content-Type", types[static_cast<unsigned>(request->style.format)]);
        }
        forbidden ? detail::reply(response, 403, {{"error", output.error().message}})
                  : detail::reply(response, output.error());
    }

    detail::Core& core;
    const ServerOptions options;
    const std::string token = detail::make_secret();
    std::string url;
    std::string page;
    detail::FrameClock clock{core};
    detail::GameThread game;
    /// Last, so that its threads end first.
    detail::Listener listener;
};

Result<Server> Server::start(World& world, ServerOptions options) {
    return checked(detail::core_of(world), [&](detail::Core&) -> Result<Server> {
        if (options.address.empty() || !(options.write_seconds > 0 && options.read_seconds > 0))
            return detail::fail(ErrorCode::invalid, "a server needs an address, and time limits above zero");
        auto state = std::make_unique<State>(world, std::move(options));
        const std::string& address = state->options.address;
        TABULA_LET(port, state->listener.open(address, state->options.port));
        const std::string host = address == "0.0.0.0"                     ? "127.0.0.1"
                                 : address == "::"                        ? "[::1]"
                                 : address.find(':') != std::string::npos ? fmt::format("[{}]", address)
                                                                          : address;
        state->url = fmt::format("http://{}:{}/?token={}", host, port, state->token);
        state->add_routes();
        state->listener.run();
        return Server(std::move(state));
    });
}

Server::Server(std::unique_ptr<State> state) : state_(std::move(state)) {}
Server::Server(Server&& other) noexcept = default;
Server& Server::operator=(Server&& other) noexcept = default;
Server::~Server() = default;

const std::string& Server::url() const { return state_->url; }

bool Server::poll() {
    state_->clock.end_frame();
    // Inside a loop or a transaction, the world is not between frames.
    if (state_->game.has_jobs() && state_->core.router == nullptr && state_->core.unguarded())
        state_->game.run_jobs(state_->options.write_seconds);
    return state_->clock.begin_frame();
}

}  // namespace tabula
