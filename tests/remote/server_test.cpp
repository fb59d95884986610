#include <httplib.h>

#include <fmt/core.h>

#include <future>

#include <tabula/remote.hpp>

#include "support.hpp"

namespace test {
namespace {

using namespace std::chrono_literals;

struct Body {
    int handle = 0;
};
TABULA_TABLE(Body, transient("body"), handle);

constexpr const char* endless =
    "WITH RECURSIVE r(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM r LIMIT 20000) SELECT count(*) FROM r a, r "
    "b, r c";

/// A game on a loopback server of its own, which runs frames while a test waits for a client.
struct Served {
    explicit Served(ServerOptions options = {.allow_writes = true, .write_seconds = 60})
        : server(*Server::start(world, std::move(options))) {
        const std::string& url = server->url();
        port = std::stoi(url.substr(url.rfind(':') + 1));
        token = url.substr(url.find('=') + 1);
        world.spawn(Health{1, 0}, Body{7});
        world.spawn(Health{2, 0});
    }

    /// The status and the body.
    std::string send(const std::string& path, const std::string& body,
                     const httplib::Headers& headers) const {
        httplib::Client client("127.0.0.1", port);
        client.set_read_timeout(120);
        const httplib::Result response =
            body.empty() ? client.Get(path, headers) : client.Post(path, headers, body, "application/json");
        return response ? fmt::format("{} {}", response->status, response->body) : "no answer";
    }
    std::future<std::string> start(std::string path, std::string body) const {
        return std::async(std::launch::async,
                          [=, this] { return send(path, body, {{"Authorization", "Bearer " + token}}); });
    }
    std::string finish(std::future<std::string> answer) {
        while (answer.wait_for(1ms) != std::future_status::ready) frames += server->poll() ? 1 : 0;
        return answer.get();
    }
    static std::string body_of(std::string_view sql, std::string_view more = "") {
        return fmt::format(R"({{"sql": "{}", "format": "csv"{}}})", sql, more);
    }
    std::string sql(std::string_view text, std::string_view more = "") {
        return finish(start("/sql", body_of(text, more)));
    }

    /// A connection that has sent these bytes.
    int connect(const std::string& bytes) const {
        const int client = ::socket(AF_INET, SOCK_STREAM, 0);
        const sockaddr_in address = {
            AF_INET, htons(static_cast<std::uint16_t>(port)), {htonl(INADDR_LOOPBACK)}, {}};
        REQUIRE(::connect(client, reinterpret_cast<const sockaddr*>(&address), sizeof(address)) == 0);
        ::send(client, bytes.data(), bytes.size(), MSG_NOSIGNAL);
        return client;
    }

    TestWorld world;
    std::optional<Server> server;
    int port = 0;
    std::string token;
    int frames = 0;
};

bool has(const std::string& answer, std::string_view status, std::string_view words) {
    const bool expected = answer.starts_with(status) && answer.find(words) != std::string::npos;
    if (!expected) MESSAGE("the answer was: ", answer.substr(0, 300));
    return expected;
}

}  // namespace

TEST_SUITE_BEGIN("remote");

TEST_CASE("a request without the token, from another site, or too large is refused") {
    Served game;
    const std::string write = Served::body_of("DELETE FROM health");
    const std::pair<const std::string, std::string> token = {"Authorization", "Bearer " + game.token};
    for (const char* path : {"/", "/status", "/nothing"}) CHECK(has(game.send(path, "", {}), "401", "token"));
    CHECK(
        has(game.send("/sql", write, {{"Authorization", "Bearer " + std::string(32, '0')}}), "401", "token"));
    CHECK(has(game.send("/sql?token=", write, {}), "401", "token"));
    for (const char* host : {"example.test", "localhost.example.test", "10.0.0.1"})
        CHECK(has(game.send("/sql", write, {token, {"Host", host}}), "403", "Host"));
    for (const char* origin : {"http://example.test", "null", "http://127.0.0.1:1"})
        CHECK(has(game.send("/sql", write, {token, {"Origin", origin}}), "403", "Origin"));
    CHECK(has(game.send("/sql", write + std::string(1 << 20, ' '), {token}), "413", "at most"));
    CHECK(has(game.send("/sql", write, {token, {"Content-Encoding", "gzip"}}), "411", "plain"));
    httplib::Headers many = {token};
    for (int i = 0; i < 100; ++i) many.emplace(fmt::format("X-{}", i), std::string(1000, 'x'));
    CHECK(has(game.send("/", "", many), "400", ""));
    CHECK(has(game.send("/../meson.build", "", {token}), "404", "no such route"));
    CHECK(has(game.send("/sql", std::string(100'000, '['), {token}), "400", "JSON"));
    CHECK(has(game.sql(".read /etc/passwd"), "400", "no command"));
    CHECK(has(game.send("/?token=" + game.token, "", {{"Host", "localhost:1"}}), "200", "<title>Tabula"));
    CHECK(game.sql("SELECT count(*) AS n FROM health") == "200 n\n2\n");
}

TEST_CASE("a game that allows no writes refuses every kind") {
    Served game(ServerOptions{});
    const std::uint64_t before = game.world.checksum();
    for (const char* sql : {"UPDATE health SET hp = 0", "SELECT 1; DESTROY 1", "CREATE TABLE t (a)",
                            "WITH w AS (SELECT 1) DELETE FROM health", "SPAWN body"})
        CHECK(has(game.sql(sql), "403", "does not allow writes"));
    CHECK(has(game.sql("EXPLAIN ANALYZE DELETE FROM health"), "200", "scan health"));
    CHECK(game.world.checksum() == before);
}

TEST_CASE("a read sees views, the history, the catalog, transient tables and the game's functions") {
    Served game;
    game.world.function("twice", 1, [](std::span<const Value> args) { return args[0].as_integer() * 2; });
    game.world.index(&Health::hp);
    REQUIRE_OK(game.world.sql("CREATE VIEW total AS SELECT sum(hp) AS n FROM health"));
    game.world.history().record(5);
    CHECK(game.sql("UPDATE health SET hp = hp + ? RETURNING hp", R"(, "parameters": [10])") ==
          "200 hp\n11\n12\n");
    CHECK(game.sql("SELECT ? AS a; SELECT ? AS b", R"(, "parameters": [1, "x"])") == "200 a\n1\nb\nx\n");
    CHECK(has(game.sql("SELECT ?", R"(, "parameters": [1, 2])"), "400", "1 parameters"));
    CHECK(game.sql("SELECT * FROM total") == "200 n\n23\n");
    CHECK(game.sql("SELECT * FROM total", R"(, "frame": 5)") == "200 n\n3\n");
    CHECK(game.sql("SELECT sum(hp) AS n FROM health AS OF FRAME 5") == "200 n\n3\n");
    CHECK(game.sql("SELECT twice(handle) AS n FROM body") == "200 n\n14\n");
    CHECK(game.sql("SELECT name FROM tabula_indexes") == "200 name\nhealth_hp\n");
    CHECK(has(game.sql("SELECT * FROM helth"), "400", "did you mean"));
    CHECK(has(game.sql("DELETE FROM health", R"(, "frame": 5)"), "403", "only be read"));
    CHECK(has(game.finish(game.start("/complete", "SELECT * FROM bo")), "200", R"(["body"])"));
}

TEST_CASE("a write happens whole or not at all, within its time") {
    Served game;
    const std::uint64_t before = game.world.checksum();
    CHECK(has(game.sql("DELETE FROM health; SPAWN health(hp = 'x')"), "400", "does not fit"));
    CHECK(has(game.sql("BEGIN; DELETE FROM health"), "400", "whole request"));
    CHECK(game.sql("BEGIN; DELETE FROM health; SELECT count(*) AS n FROM health; ROLLBACK") == "200 n\n0\n");
    CHECK(game.world.checksum() == before);

    Served hurried({.allow_writes = true, .write_seconds = 0.01, .read_seconds = 0.01});
    CHECK(has(hurried.sql(fmt::format("DELETE FROM health; {}", endless)), "400", "write_seconds"));
    CHECK(has(hurried.sql(endless), "400", "read_seconds"));
    CHECK(hurried.world.checksum() == before);
}

TEST_CASE("a client pauses, steps and resumes the game") {
    Served game;
    CHECK(has(game.finish(game.start("/pause", "{}")), "200", R"("paused":true)"));
    const int paused_at = game.frames;
    game.sql("SELECT 1");
    CHECK(game.frames == paused_at);
    game.finish(game.start("/step", "{}"));
    CHECK(has(game.finish(game.start("/status", "")), "200", fmt::format(R"("frame":{},)", paused_at + 1)));
    CHECK(game.frames == paused_at + 1);
    game.finish(game.start("/resume", "{}"));
    CHECK(game.server->poll());
}

TEST_CASE("clients that stall or vanish harm nothing, and the server ends with queries in flight") {
    Served game({.allow_writes = true, .read_seconds = 3600});
    std::vector<int> stalled;
    for (int i = 0; i < 40; ++i) stalled.push_back(game.connect("POST /sql HTTP/1.1\r\nHost: loc"));
    CHECK(game.sql("SELECT 1 AS n") == "200 n\n1\n");
    const std::string body = Served::body_of(endless);
    // More than there is room for, unless each query ends with its client.
    for (int i = 0; i < 20; ++i) {
        const int client = game.connect(
            fmt::format("POST /sql?token={} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {}\r\n\r\n{}",
                        game.token, body.size(), body));
        REQUIRE(game.sql("SELECT 1 AS n") == "200 n\n1\n");
        ::close(client);
        std::this_thread::sleep_for(20ms);
    }
    std::future<std::string> running = game.start("/sql", body);
    for (int i = 0; i < 10; ++i) CHECK(game.sql("UPDATE health SET hp = hp + 1") == "200 ");
    std::future<std::string> waiting = game.start("/sql", Served::body_of("DELETE FROM health"));
    game.server.reset();
    CHECK(!running.get().starts_with("200"));
    CHECK(!waiting.get().starts_with("200"));
    CHECK(game.world.query<Health>().count() == 2);
    for (const int client : stalled) ::close(client);
}

TEST_CASE("a game that does not poll says so, and a port that is taken is an error") {
    Served game;
    CHECK(
        has(game.start("/sql", Served::body_of("DELETE FROM health")).get(), "503", "has not called poll()"));
    CHECK(game.sql("SELECT count(*) AS n FROM health") == "200 n\n2\n");
    CHECK(fails(Server::start(game.world, {.port = static_cast<std::uint16_t>(game.port)}), ErrorCode::io,
                "in use"));
}

TEST_SUITE_END();
}  // namespace test
