#include "remote/http_server.hpp"

#include <algorithm>
#include <array>
#include <list>
#include <utility>  // Boost 1.74 needs it, and does not include it
#include <variant>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ip/v6_only.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/read.hpp>
#include <boost/asio/read_until.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/parser.hpp>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/thread.hpp"
#include "remote/limits.hpp"

namespace tabula::detail {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using SocketError = boost::system::error_code;

/// A program that the game starts must not keep the port, or a client's connection, open.
template <class Socket> void hide_from_child_processes(Socket& socket) {
#if defined(_WIN32)
    const SOCKET handle = socket.native_handle();
    SetHandleInformation(reinterpret_cast<HANDLE>(handle), HANDLE_FLAG_INHERIT, 0);
#else
    ::fcntl(socket.native_handle(), F_SETFD, FD_CLOEXEC);
#endif
}

SocketError listen_on(tcp::acceptor& acceptor, const tcp::endpoint& endpoint) {
    SocketError error;
    SocketError ignored;
    acceptor.close(ignored);
    acceptor.open(endpoint.protocol(), error);
    if (error) return error;
    hide_from_child_processes(acceptor);
#if !defined(_WIN32)
    // So that a game can restart on its port at once. On Windows it would let two programs share the port.
    acceptor.set_option(tcp::acceptor::reuse_address(true), ignored);
#endif
    if (endpoint.address().is_v6()) acceptor.set_option(asio::ip::v6_only(false), ignored);
    acceptor.bind(endpoint, error);
    if (!error) acceptor.listen(tcp::acceptor::max_listen_connections, error);
    return error;
}

/// Beast stops at a field that frames the body wrongly, but the guard must see the whole head to choose its
/// answer. With a mark before its name, no field means anything to Beast.
std::string with_marked_fields(std::string_view head) {
    std::string marked;
    for (std::size_t i = 0; i < head.size(); ++i) {
        if (i > 0 && head[i - 1] == '\n' && head[i] != '\r') marked += '-';
        marked += head[i];
    }
    return marked;
}

/// `text` ends with the empty line.
std::variant<HttpRequest, HttpResponse> parse_head(std::string_view text) {
    if (text.find('\n') >= max_request_line) return HttpResponse::error(414, "the URL is too long");
    http::request_parser<http::empty_body> parser;
    parser.header_limit(2 * max_request_head);
    SocketError error;
    const std::string marked = with_marked_fields(text);
    parser.put(asio::buffer(marked), error);
    if (error || parser.get().method() == http::verb::unknown)
        return HttpResponse::error(400, "the request is not HTTP/1.1");

    HttpRequest request;
    request.method = std::string(parser.get().method_string());
    request.set_target(std::string(parser.get().target()));
    for (const auto& field : parser.get()) {
        const auto name = field.name_string().substr(1);
        if (name.size() + field.value().size() >= max_request_line)
            return HttpResponse::error(400, fmt::format("a header has at most {} bytes", max_request_line));
        request.headers.emplace_back(name, field.value());
    }
    return request;
}

}  // namespace

/// Accepts connections and counts them. Once it has started, only its own thread uses it.
class HttpServer::Listener {
public:
    explicit Listener(HttpHandlers given) : handlers(std::move(given)) {}
    Listener(const Listener&) = delete;
    Listener& operator=(const Listener&) = delete;
    ~Listener();

    Result<std::uint16_t> start(const std::string& address, std::uint16_t port);
    bool has_room_for_request() const;
    bool is_ending() const { return ending_; }

    asio::io_context events{1};
    const HttpHandlers handlers;

private:
    void run();
    void accept();
    void accept_later();
    void admit(tcp::socket socket);
    void end();

    tcp::acceptor acceptor_{events};
    asio::steady_timer pause_{events};
    /// The oldest first. A connection lives as long as something waits on its behalf.
    std::list<std::weak_ptr<Connection>> connections_;
    bool ending_ = false;
    std::thread thread_;
};

/// One client, from its first byte to the last of its answer. It goes through the stages in their order,
/// and a refusal skips `working`.
class HttpServer::Connection : public std::enable_shared_from_this<Connection> {
public:
    Connection(Listener& listener, tcp::socket socket) : listener_(listener), socket_(std::move(socket)) {}

    void start() {
        SocketError ignored;
        socket_.set_option(tcp::no_delay(true), ignored);
        hide_from_child_processes(socket_);
        set_timer(time_to_send_request, [this] {
            respond(HttpResponse::error(
                400, fmt::format("a request must be sent within {} seconds", time_to_send_request.count())));
        });
        asio::async_read_until(socket_, asio::dynamic_buffer(received_, max_request_head), "\r\n\r\n",
                               in_this_stage([this](SocketError error, std::size_t size) {
                                   error ? refuse_unfinished_head(error) : take_head(size);
                               }));
    }

    bool is_reading() const { return stage_ == Stage::reading; }
    /// Whether it counts as one of `max_clients`.
    bool is_client() const { return worked_ && stage_ <= Stage::answering; }

    void refuse_as_one_too_many() {
        respond(HttpResponse::error(
            503, fmt::format("the game already has {} clients, so nothing was done", max_clients)));
    }

    void end_soon() {
        abandoned_ = true;
        if (stage_ == Stage::reading) {
            respond(HttpResponse::error(503, "the game is ending, so nothing was done"));
        } else if (stage_ != Stage::working) {
            close_after(time_to_end);
        }
    }

private:
    enum class Stage { reading, working, answering, lingering, closed };

    /// Wraps what is to happen after a wait. It is dropped if the connection has moved on by then.
    template <class Fn> std::function<void(SocketError, std::size_t)> in_this_stage(Fn fn) {
        return [self = shared_from_this(), stage = stage_, fn](SocketError error, std::size_t size) {
            if (self->stage_ == stage) fn(error, size);
        };
    }

    /// In place of the timer that was set before.
    void set_timer(std::chrono::milliseconds delay, std::function<void()> fn) {
        timer_.expires_after(delay);
        timer_.async_wait([self = shared_from_this(), stage = stage_, fn = std::move(fn)](SocketError error) {
            if (!error && self->stage_ == stage) fn();
        });
    }

    /// Gives up the reads and writes of the stage before.
    void enter(Stage stage) {
        SocketError ignored;
        stage_ = stage;
        socket_.cancel(ignored);
        timer_.cancel();
    }

    void refuse_unfinished_head(SocketError error) {
        const unsigned status = received_.find('\n') == std::string::npos ? 431 : 400;
        respond(error == asio::error::not_found
                    ? HttpResponse::error(
                          status, fmt::format("a request's headers have at most {} bytes", max_request_head))
                    : HttpResponse::error(400, "the request was cut short"));
    }

    void take_head(std::size_t size) {
        auto parsed = parse_head(std::string_view(received_).substr(0, size));
        if (auto* refusal = std::get_if<HttpResponse>(&parsed)) return respond(std::move(*refusal));
        request_ = std::move(std::get<HttpRequest>(parsed));
        if (auto refusal = listener_.handlers.refuse(request_)) return respond(std::move(*refusal));
        const std::optional<std::size_t> body_size = request_.stated_body_size();
        if (!body_size)
            return respond(HttpResponse::error(411, "a body must be plain, and have a Content-Length"));
        if (*body_size > max_request_body) {
            return respond(
                HttpResponse::error(413, fmt::format("a request has at most {} bytes", max_request_body)));
        }
        request_.body = received_.substr(size);
        const std::size_t arrived = request_.body.size();
        request_.body.resize(*body_size);
        if (arrived >= *body_size) return work();
        if (same_name(request_.header("Expect"), "100-continue")) {
            // The first bytes that a connection sends never have to wait.
            SocketError ignored;
            asio::write(socket_, asio::buffer(std::string_view("HTTP/1.1 100 Continue\r\n\r\n")), ignored);
        }
        asio::async_read(socket_, asio::buffer(request_.body) + arrived,
                         in_this_stage([this](SocketError error, std::size_t) {
                             error ? respond(HttpResponse::error(400, "the request was cut short")) : work();
                         }));
    }

    void work() {
        if (!listener_.has_room_for_request()) return refuse_as_one_too_many();
        worker_ = try_start_thread([this] {
            asio::post(listener_.events, [this, response = run_handler()]() mutable {
                worker_.join();
                const std::optional<Working> worked = std::exchange(working_, std::nullopt);
                respond(std::move(response));
            });
        });
        if (!worker_.joinable())
            return respond(HttpResponse::error(503, "the game has no thread to spare, so nothing was done"));
        working_.emplace(Working{shared_from_this(), asio::make_work_guard(listener_.events)});
        worked_ = true;
        enter(Stage::working);
        set_timer(time_before_hang_up, [this] { skip_input([this] { abandoned_ = true; }); });
    }

    /// On the worker's thread.
    HttpResponse run_handler() {
        try {
            return listener_.handlers.answer(request_, abandoned_);
        } catch (const std::exception& exception) {
            return HttpResponse::error(500, fmt::format("the server failed: {}", exception.what()));
        }
    }

    void respond(HttpResponse response) {
        enter(Stage::answering);
        const auto reason = http::obsolete_reason(http::int_to_status(response.status));
        answer_head_ =
            fmt::format("HTTP/1.1 {} {}\r\nContent-Type: {}\r\nContent-Length: {}\r\nConnection: close\r\n",
                        response.status, std::string(reason), response.content_type, response.body.size());
        for (const auto& [name, value] : listener_.handlers.headers)
            answer_head_ += fmt::format("{}: {}\r\n", name, value);
        answer_head_ += "\r\n";
        if (request_.method != "HEAD") answer_body_ = std::move(response.body);
        close_after(time_to_take_response);
        asio::async_write(
            socket_, std::array{asio::buffer(answer_head_), asio::buffer(answer_body_)},
            in_this_stage([this](SocketError error, std::size_t) { error ? close() : linger(); }));
    }

    /// Closing with bytes unread would reset the connection, and the client might never see its answer.
    void linger() {
        enter(Stage::lingering);
        std::string().swap(answer_body_);
        SocketError ignored;
        socket_.shutdown(tcp::socket::shutdown_send, ignored);
        close_after(time_to_linger);
        skip_input([this] { close(); });
    }

    void skip_input(const std::function<void()>& at_its_end) {
        socket_.async_read_some(asio::buffer(skipped_),
                                in_this_stage([this, at_its_end](SocketError error, std::size_t) {
                                    error ? at_its_end() : skip_input(at_its_end);
                                }));
    }

    void close_after(std::chrono::milliseconds delay) {
        set_timer(listener_.is_ending() ? time_to_end : delay, [this] { close(); });
    }

    void close() {
        enter(Stage::closed);
        SocketError ignored;
        socket_.close(ignored);
    }

    /// Keeps the connection and the listener's thread alive until the worker has reported back.
    struct Working {
        std::shared_ptr<Connection> connection;
        asio::executor_work_guard<asio::io_context::executor_type> events;
    };

    Listener& listener_;
    tcp::socket socket_;
    asio::steady_timer timer_{listener_.events};
    Stage stage_ = Stage::reading;
    bool worked_ = false;
    std::string received_;
    HttpRequest request_;
    std::atomic<bool> abandoned_ = false;
    std::thread worker_;
    std::optional<Working> working_;
    std::string answer_head_;
    std::string answer_body_;
    std::array<char, 1 << 14> skipped_;
};

HttpServer::Listener::~Listener() {
    if (!thread_.joinable()) return;
    asio::post(events, [this] { end(); });
    thread_.join();
}

Result<std::uint16_t> HttpServer::Listener::start(const std::string& address, std::uint16_t port) {
    SocketError error;
    tcp::resolver resolver(events);
    const auto found = resolver.resolve(address, std::to_string(port), tcp::resolver::numeric_service, error);
    if (error) return fail(ErrorCode::io, "no such address");
    for (const auto& entry : found) {
        error = listen_on(acceptor_, entry.endpoint());
        if (!error) break;
    }
    if (error) return fail(ErrorCode::io, "{}", error.message());
    const std::uint16_t bound = acceptor_.local_endpoint().port();
    accept();
    thread_ = try_start_thread([this] { run(); });
    if (!thread_.joinable()) return fail(ErrorCode::io, "there is no thread to spare");
    return bound;
}

void HttpServer::Listener::run() {
    while (!events.stopped()) {
        try {
            events.run();
        } catch (const std::exception&) {
            // Memory ran out. That costs one client its connection, and the others go on.
        }
    }
}

void HttpServer::Listener::accept() {
    if (ending_) return;
    connections_.remove_if([](const auto& connection) { return connection.expired(); });
    if (connections_.size() >= max_connections) return accept_later();
    acceptor_.async_accept([this](SocketError error, tcp::socket socket) {
        if (error || ending_) return accept_later();
        const Finally next([this] { accept(); });
        admit(std::move(socket));
    });
}

/// Meanwhile new clients wait in the system's queue.
void HttpServer::Listener::accept_later() {
    if (ending_) return;
    pause_.expires_after(glance);
    pause_.async_wait([this](SocketError) { accept(); });
}

/// A client that is slow to say what it wants gives way to a new one.
void HttpServer::Listener::admit(tcp::socket socket) {
    const auto is_reading = [](const std::weak_ptr<Connection>& each) {
        const std::shared_ptr<Connection> connection = each.lock();
        return connection != nullptr && connection->is_reading();
    };
    if (std::ranges::count_if(connections_, is_reading) >= std::ptrdiff_t{max_unfinished_requests})
        std::ranges::find_if(connections_, is_reading)->lock()->refuse_as_one_too_many();
    const auto connection = std::make_shared<Connection>(*this, std::move(socket));
    connections_.push_back(connection);
    connection->start();
}

bool HttpServer::Listener::has_room_for_request() const {
    const auto is_client = [](const std::weak_ptr<Connection>& each) {
        const std::shared_ptr<Connection> connection = each.lock();
        return connection != nullptr && connection->is_client();
    };
    return std::ranges::count_if(connections_, is_client) < std::ptrdiff_t{max_clients};
}

void HttpServer::Listener::end() {
    ending_ = true;
    SocketError ignored;
    acceptor_.close(ignored);
    pause_.cancel();
    for (const std::weak_ptr<Connection>& each : connections_) {
        if (const std::shared_ptr<Connection> connection = each.lock()) connection->end_soon();
    }
}

HttpServer::HttpServer() = default;
HttpServer::~HttpServer() = default;

Result<std::uint16_t> HttpServer::start(const std::string& address, std::uint16_t port,
                                        HttpHandlers handlers) {
    const std::string place = fmt::format("cannot listen on {}, port {}", address, port);
    try {
        listener_ = std::make_unique<Listener>(std::move(handlers));
        const Result<std::uint16_t> bound = listener_->start(address, port);
        if (!bound) return within(place, bound.error());
        return *bound;
    } catch (const boost::system::system_error& error) {
        return fail(ErrorCode::io, "{}: {}", place, error.code().message());
    }
}

}  // namespace tabula::detail
