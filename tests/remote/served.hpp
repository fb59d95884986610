#pragma once

#include <fmt/format.h>

#include <tabula/remote.hpp>

#include "exchange.hpp"
#include "support.hpp"

namespace test {

using http_client::Exchange;
using namespace std::chrono_literals;

inline constexpr const char* endless =
    "WITH RECURSIVE r(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM r LIMIT 20000) "
    "SELECT count(*) FROM r a, r b, r c";

/// The status and the body, once they have come.
inline std::string answer_of(Exchange& exchange) {
    exchange.wait_for(120s);
    const std::optional<http_client::Answer>& answer = exchange.answer();
    return answer ? fmt::format("{} {}", answer->status, answer->body) : "no answer";
}

inline bool has(const std::string& answer, std::string_view status, std::string_view words) {
    const bool expected = answer.starts_with(status) && answer.find(words) != std::string::npos;
    if (!expected) MESSAGE("the answer was: ", answer.substr(0, 300));
    return expected;
}

/// A game on a loopback server of its own. It polls only while a test waits in `finish` or `sql`.
struct Served {
    explicit Served(ServerOptions options = {.allow_writes = true, .write_seconds = 60})
        : server(*Server::start(world, std::move(options))),
          address(*http_client::Address::from_url(server->url())) {
        world.spawn(Health{1, 0});
        world.spawn(Health{2, 0});
    }

    /// A connection that has sent these bytes.
    Exchange connect(std::string bytes) const {
        Exchange exchange(address, std::move(bytes));
        while (!exchange.has_sent() && !exchange.wait_for(1ms)) continue;
        return exchange;
    }
    Exchange start(std::string_view path, const std::optional<std::string>& body) const {
        return connect(address.request(path, body));
    }
    std::string finish(Exchange exchange) {
        while (!exchange.wait_for(1ms)) frames += server->poll() ? 1 : 0;
        return answer_of(exchange);
    }
    std::string finish_post(std::string_view path) { return finish(start(path, "{}")); }
    static std::string body_of(std::string_view sql, std::string_view more = "") {
        return fmt::format(R"({{"sql": "{}", "format": "csv"{}}})", sql, more);
    }
    std::string sql(std::string_view text, std::string_view more = "") {
        return finish(start("/sql", body_of(text, more)));
    }

    TestWorld world;
    std::optional<Server> server;
    http_client::Address address;
    int frames = 0;
};

}  // namespace test
