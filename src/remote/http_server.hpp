// Carries requests from sockets to the routes, and answers back, within the limits in limits.hpp.
//
// One thread reads and writes every socket, so a client that stalls holds no thread. Only a request that is
// whole and has been let in gets a thread of its own, and from then on nothing drops its connection. So a
// request is either refused before it has done anything, or carried out and answered.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>

#include <tabula/result.hpp>

#include "remote/http.hpp"

namespace tabula::detail {

struct HttpHandlers {
    /// Sees a request before its body is read, and may refuse it. It must not wait for anything.
    std::function<std::optional<HttpResponse>(const HttpRequest&)> refuse;
    /// Runs on the request's own thread. `abandoned` is set once the client has stopped sending or hung up,
    /// or the server is ending. The answer is sent even then.
    std::function<HttpResponse(const HttpRequest&, const std::atomic<bool>& abandoned)> answer;
    /// Sent with every answer.
    HttpFields headers;
};

/// A connection carries one request. Ending the server waits for the handlers that are running.
class HttpServer {
public:
    HttpServer();
    HttpServer(const HttpServer&) = delete;
    HttpServer& operator=(const HttpServer&) = delete;
    ~HttpServer();

    /// Returns the port, which is any that is free if `port` is zero.
    Result<std::uint16_t> start(const std::string& address, std::uint16_t port, HttpHandlers handlers);

private:
    class Connection;
    class Listener;

    std::unique_ptr<Listener> listener_;
};

}  // namespace tabula::detail
