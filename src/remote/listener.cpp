#include "remote/listener.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <system_error>

#include "base/error.hpp"
#include "remote/limits.hpp"

namespace tabula::detail {
namespace {

using Clock = std::chrono::steady_clock;

/// Leaves it to `process_and_close_socket` to find a thread.
struct InlineQueue final : httplib::TaskQueue {
    void enqueue(std::function<void()> task) override { task(); }
    void shutdown() override {}
};

std::string refusal(std::string_view status, std::string_view message) {
    const std::string body = fmt::format("{{\"error\":\"{}\"}}\n", message);
    return fmt::format(
        "HTTP/1.1 {}\r\nContent-Type: application/json\r\nContent-Length: {}\r\nConnection: close\r\n\r\n{}",
        status, body.size(), body);
}

}  // namespace

class Listener::Connection final : public httplib::Stream {
public:
    Connection(socket_t socket, const std::atomic<bool>& ending) : socket_(socket), ending_(ending) {}
    Connection(const Connection&) = delete;
    Connection& operator=(const Connection&) = delete;
    ~Connection() override {
        if (thread.joinable()) thread.join();
        ::close(socket_);
    }

    bool is_readable() const override { return !unread_.empty() || wait_for(POLLIN); }
    bool is_writable() const override { return wait_for(POLLOUT); }

    ssize_t read(char* data, size_t size) override {
        if (unread_.empty()) {
            const ssize_t received =
                budget != 0 && wait_for(POLLIN)
                    ? ::recv(socket_, buffer_.data(), std::min(budget, buffer_.size()), MSG_DONTWAIT)
                    : -1;
            if (received <= 0) return -1;
            unread_ = {buffer_.data(), static_cast<std::size_t>(received)};
            budget -= unread_.size();
        }
        size = unread_.copy(data, size);
        unread_.remove_prefix(size);
        return static_cast<ssize_t>(size);
    }

    ssize_t write(const char* data, size_t size) override {
        if (!std::exchange(responding, true)) deadline_ = Clock::now() + time_to_take_response;
        return wait_for(POLLOUT) ? ::send(socket_, data, size, MSG_DONTWAIT | MSG_NOSIGNAL) : -1;
    }

    void get_remote_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
    void get_local_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
    socket_t socket() const override { return socket_; }

    bool has_hung_up() const {
        char byte = 0;
        const ssize_t peeked = ::recv(socket_, &byte, 1, MSG_DONTWAIT | MSG_PEEK);
        return peeked == 0 || (peeked < 0 && errno != EAGAIN && errno != EINTR);
    }

    /// Closing with bytes unread would reset the connection, and the client might never see its refusal.
    void linger() {
        ::shutdown(socket_, SHUT_WR);
        deadline_ = Clock::now() + std::chrono::seconds(1);
        while (wait_for(POLLIN) && ::recv(socket_, buffer_.data(), buffer_.size(), MSG_DONTWAIT) > 0) {
        }
    }

    std::thread thread;
    std::thread::id thread_id;
    /// How many more bytes it may read.
    std::size_t budget = max_request_head;
    bool responding = false;
    /// Whether a handler has its request, or is sending the answer.
    std::atomic<bool> busy = false;
    std::atomic<bool> evicted = false;
    std::atomic<bool> finished = false;

private:
    bool wait_for(short event) const {
        pollfd wanted = {socket_, event, 0};
        while (!evicted && Clock::now() < deadline_) {
            // At the end, only what can be sent at once still goes out.
            const bool last = ending_;
            if (last && event == POLLIN) return false;
            if (::poll(&wanted, 1, last ? 0 : static_cast<int>(glance.count())) > 0) return true;
            if (last) return false;
        }
        return false;
    }

    socket_t socket_;
    const std::atomic<bool>& ending_;
    Clock::time_point deadline_ = Clock::now() + time_to_send_request;
    std::array<char, 1 << 14> buffer_;
    std::string_view unread_;
};

Listener::Listener() {
    new_task_queue = [] { return new InlineQueue; };
    set_tcp_nodelay(true);
    // The library's default would let another process share the port.
    set_socket_options([](socket_t socket) {
        const int yes = 1;
        ::setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof(yes));
    });
}

Listener::~Listener() {
    ending_ = true;
    while (accepts_ && !is_running()) std::this_thread::yield();
    stop();
    if (acceptor_.joinable()) acceptor_.join();
    for (Connection& connection : connections_) connection.thread.join();
}

Result<int> Listener::open(const std::string& address, int port) {
    errno = 0;
    const int bound = port == 0 ? bind_to_any_port(address) : bind_to_port(address, port) ? port : -1;
    if (bound < 0)
        return fail(ErrorCode::io, "cannot listen on {}, port {}: {}", address, port,
                    errno != 0 ? std::generic_category().message(errno) : "no such address");
    ::listen(svr_sock_, 8 * max_clients);  // the library's own queue is shorter than a browser's burst
    return bound;
}

void Listener::run() {
    accepts_ = true;
    acceptor_ = std::thread([this] {
        listen_after_bind();
        accepts_ = false;
    });
}

Listener::Connection& Listener::own_connection() {
    const std::lock_guard lock(mutex_);
    return *std::ranges::find(connections_, std::this_thread::get_id(), &Connection::thread_id);
}

bool Listener::is_abandoned() { return ending_ || own_connection().has_hung_up(); }

void Listener::mark_busy() { own_connection().busy = true; }

/// A client that has not yet said what it wants gives way to a new one.
bool Listener::make_room() {
    std::erase_if(connections_, [](const Connection& each) { return each.finished.load(); });
    if (connections_.size() >= 4 * max_clients) return false;
    if (std::ranges::count_if(connections_, [](const Connection& each) { return !each.evicted; }) <
        std::ptrdiff_t{max_clients})
        return true;
    const auto idle = std::ranges::find_if(
        connections_, [](const Connection& each) { return !each.busy && !each.evicted; });
    if (idle == connections_.end()) return false;
    idle->evicted = true;
    ::shutdown(idle->socket(), SHUT_RDWR);
    return true;
}

bool Listener::process_and_close_socket(socket_t socket) {
    ::fcntl(socket, F_SETFD, FD_CLOEXEC);
    const std::lock_guard lock(mutex_);
    if (make_room()) {
        Connection& connection = connections_.emplace_back(socket, ending_);
        connection.thread = std::thread([this, &connection] { serve(connection); });
        connection.thread_id = connection.thread.get_id();
        return true;
    }
    Connection refused(socket, ending_);
    const std::string text =
        refusal("503 Service Unavailable", fmt::format("the game already has {} clients", max_clients));
    refused.write(text.data(), text.size());
    return ::shutdown(socket, SHUT_WR) == 0;
}

void Listener::serve(Connection& connection) {
    bool closed = false;
    process_request(connection, true, closed, [&](httplib::Request& request) {
        connection.budget += max_request_body;
        // Compressing costs more than it saves here, and nothing is served in parts.
        request.headers.erase("Accept-Encoding");
        request.ranges.clear();
    });
    if (!connection.responding && connection.budget == 0) {
        const std::string text = refusal("431 Request Header Fields Too Large", "the request is too large");
        connection.write(text.data(), text.size());
    }
    connection.busy = false;
    connection.linger();
    connection.finished = true;
}

}  // namespace tabula::detail
