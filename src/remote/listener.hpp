#pragma once

#include <httplib.h>

#include <atomic>
#include <list>
#include <mutex>
#include <thread>

#include <tabula/result.hpp>

namespace tabula::detail {

/// The HTTP library's server, with what it lacks: limits on a whole request's size and time and on the
/// number of clients, and a way to know that a client has gone. A connection has a thread and one request.
class Listener final : public httplib::Server {
public:
    Listener();
    Listener(const Listener&) = delete;
    Listener& operator=(const Listener&) = delete;
    ~Listener() override;

    /// Returns the port. Set the handlers before `run`.
    Result<int> open(const std::string& address, int port);
    void run();

    /// For a handler: whether its client has hung up, or the server is ending.
    bool is_abandoned();
    /// For a handler: its client no longer gives way to a new one.
    void mark_busy();

private:
    class Connection;

    bool process_and_close_socket(socket_t socket) override;
    void serve(Connection& connection);
    Connection& own_connection();
    bool make_room();

    std::atomic<bool> ending_ = false;
    std::atomic<bool> accepts_ = false;
    std::thread acceptor_;
    std::mutex mutex_;
    std::list<Connection> connections_;
};

}  // namespace tabula::detail
