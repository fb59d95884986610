// What the server does with a connection, whatever its request asks for.
#include <set>
#include <thread>

#include "remote/served.hpp"
#include "sql/deep.hpp"
#include "thread_stacks.hpp"

namespace test {
namespace {

/// A request as a client spells it, with the length of its body.
std::string request(std::string_view line, std::string_view headers, std::string_view body = "") {
    return fmt::format("{} HTTP/1.1\r\n{}Content-Length: {}\r\n\r\n{}", line, headers, body.size(), body);
}

std::string bearer(const Served& game) { return "Authorization: Bearer " + game.address.token + "\r\n"; }

constexpr const char* own_host = "Host: localhost\r\n";

}  // namespace

TEST_SUITE_BEGIN("remote");

TEST_CASE("a request without the token, or from another site, is refused") {
    Served game;
    const std::string write = Served::body_of("DELETE FROM health");
    const auto send = [&](std::string_view line, const std::string& headers) {
        return game.finish(game.connect(request(line, headers, write)));
    };
    for (const char* line : {"GET /", "GET /status", "GET /nothing", "POST /sql?token="})
        CHECK(has(send(line, own_host), "401", "token"));
    CHECK(has(send("POST /sql", own_host + ("Authorization: Bearer " + std::string(32, '0') + "\r\n")), "401",
              "token"));
    for (const char* host : {"Host: example.test\r\n", "Host: localhost.example.test\r\n",
                             "Host: 10.0.0.1\r\n", "Host: localhost\r\nHost: localhost\r\n", ""})
        CHECK(has(send("POST /sql", host + bearer(game)), "403", "Host"));
    for (const char* origin : {"http://example.test", "null", "http://localhost:1", ""}) {
        CHECK(has(send("POST /sql", fmt::format("{}{}Origin: {}\r\n", own_host, bearer(game), origin)), "403",
                  "Origin"));
    }
    CHECK(has(send("GET /?a&token=" + game.address.token + "#sql", "host: localhost:1\r\n"), "200",
              "<title>Tabula"));
    CHECK(has(game.sql(".read /etc/passwd"), "400", "no command"));
    CHECK(game.sql("SELECT count(*) AS n FROM health") == "200 n\n2\n");
}

TEST_CASE("each kind of odd request has its status") {
    const ThreadStacks stacks(small_stack);
    Served game;
    const std::string headers = own_host + bearer(game);
    const std::string write = Served::body_of("DELETE FROM health");
    const std::string post = "POST /sql HTTP/1.1\r\n" + headers;
    const std::string filler = "X-Filler: " + std::string(1000, 'x') + "\r\n";
    std::string fillers;
    while (fillers.size() < 60'000) fillers += filler;
    const std::pair<std::string, const char*> cases[] = {
        {request("GET /%73tatus", headers), "200"},
        {request("GET /", headers + fillers), "200"},
        {request("GET /", headers + "Range: bytes=" + std::string(8000, '0') + "-1\r\n"), "200"},
        {"POST /resume HTTP/1.0\r\n" + headers + "\r\n", "200"},
        {"POST /resume HTTP/1.1\r\nContent-Length:\r\n" + headers + "\r\n", "200"},
        {post + "Expect: 100-continue\r\nContent-Length: 5\r\n\r\n", "100"},
        {"\x16\x03\x01 nonsense\r\n\r\n", "400"},
        {"GET / HTTP/2.0\r\n" + headers + "\r\n", "400"},
        {request("FETCH /", headers), "400"},
        {request("GET /", headers + "X: " + std::string(9000, 'x') + "\r\n"), "400"},
        {request("GET /", headers + fillers + fillers), "400"},
        {request("POST /sql", headers, std::string(100'000, '[')), "400"},
        {fmt::format("POST /sql HTTP/1.1\r\nContent-Length: x\r\n{}\r\n", own_host), "401"},
        {request("GET /../meson.build", headers), "404"},
        {request("GET /sql%", headers), "404"},
        {request("PUT /sql", headers, write), "405"},
        {request("POST /sql", headers + "Content-Encoding: gzip\r\n", write), "411"},
        {request("POST /sql", headers + "Content-Type: multipart/form-data; boundary=x\r\n", write), "411"},
        {post + "Transfer-Encoding: chunked\r\n\r\n0\r\n\r\n", "411"},
        {post + "Content-Length: -1\r\n\r\n", "411"},
        {post + "Content-Length: 18, 18\r\n\r\n", "411"},
        {post + "Content-Length: 99999999999\r\n\r\n", "413"},
        {post + "Content-Length: " + std::string(25, '9') + "\r\n\r\n", "413"},
        {request("POST /sql", headers, write + std::string(1 << 20, ' ')), "413"},
        {request("GET /" + std::string(9000, 'x'), headers), "414"},
        {request("GET /" + std::string(70'000, 'x'), headers), "431"},
    };
    for (const auto& each : cases) {
        CAPTURE(each.first.substr(0, 200));
        CHECK(has(game.finish(game.connect(each.first)), each.second, ""));
    }
    Exchange cut_short = game.connect(post + "Content-Length: 1000\r\n\r\n" + write);
    cut_short.stop_sending();
    CHECK(has(game.finish(std::move(cut_short)), "400", "cut short"));
    CHECK(game.sql("SELECT count(*) AS n FROM health" + std::string(1'000'000, ' ')) == "200 n\n2\n");
}

TEST_CASE("no statement or body is too deep for a small stack") {
    const ThreadStacks stacks(small_stack);
    Served game;
    const auto is_run_or_refused = [&](const std::string& sql) {
        const std::string answer = game.sql(sql);
        return answer.starts_with("200") || has(answer, "400", "deep");
    };
    for (const Nesting& nesting : wide_nestings())
        for (const int depth : {1, 9, 100}) CHECK(is_run_or_refused(nesting.sql(depth)));
    REQUIRE_OK(game.world.sql("DELETE FROM health WHERE hp = 2"));
    for (const Nesting& nesting : nestings())
        for (const int depth : {80, 120, 248, 5000}) CHECK(is_run_or_refused(nesting.sql(depth)));
    const std::string nested = repeated("[", 200'000) + repeated("]", 200'000);
    for (const char* member : {"parameters", "format", "frame"})
        CHECK(game.sql("SELECT 1", fmt::format(R"(, "{}": {})", member, nested)).starts_with("400"));
}

TEST_CASE("with more clients than the limit, a write is applied and answered, or else refused") {
    Served game;
    REQUIRE_OK(game.world.sql("CREATE TABLE note (n INTEGER)"));
    // Connections are open before they have sent anything, as those of a busy machine are.
    std::vector<Exchange> clients;
    for (int i = 0; i < 100; ++i) {
        const std::string body = Served::body_of(fmt::format("INSERT INTO note VALUES ({})", i));
        clients.emplace_back(game.address, game.address.request("/sql", body));
    }
    for (Exchange& client : clients) {
        while (!client.has_sent() && !client.wait_for(1ms)) continue;
    }
    std::set<std::int64_t> answered;
    for (std::size_t i = 0; i < clients.size(); ++i) {
        const std::string answer = game.finish(std::move(clients[i]));
        if (answer == "200 ") {
            answered.insert(static_cast<std::int64_t>(i));
        } else {
            CHECK(has(answer, "503", "nothing was done"));
        }
    }
    std::set<std::int64_t> applied;
    game.world.prepare("SELECT n FROM note")->each({}, [&](std::int64_t n) { applied.insert(n); });
    CHECK(applied == answered);
    CHECK(applied.size() >= 16);
    CHECK(applied.size() < clients.size());
}

TEST_CASE("a write that is cancelled is undone, or its answer says that it was carried out") {
    Served game({.allow_writes = true, .write_seconds = 3600});
    const std::uint64_t before = game.world.checksum();
    std::optional<Exchange> client;
    const auto run = [&](std::string_view sql) {
        client = game.start("/sql", Served::body_of(sql));
        while (!client->wait_for(1ms)) static_cast<void>(game.server->poll());
        return answer_of(*client);
    };

    SUBCASE("while it waits for the game") {
        client = game.start("/sql", Served::body_of("DELETE FROM health"));
        client->stop_sending();
        CHECK(has(answer_of(*client), "503", "nothing was changed"));
        CHECK(game.server->poll());
        CHECK(game.world.checksum() == before);
    }
    SUBCASE("while it runs") {
        game.world.function("cancel", 0, [&](std::span<const Value>) {
            client->stop_sending();
            return 0;
        });
        CHECK(has(run(fmt::format("DELETE FROM health; SELECT cancel(); {}", endless)), "503",
                  "nothing was changed"));
        CHECK(game.world.checksum() == before);
    }
    SUBCASE("once it has committed") {
        game.world.on_remove<Health>([&](Entity, const Health&) {
            client->stop_sending();
            std::this_thread::sleep_for(100ms);
        });
        CHECK(run("DELETE FROM health") == "200 ");
        CHECK(game.world.query<Health>().count() == 0);
    }
}

TEST_CASE("clients that stall or vanish harm nothing, and the server ends with queries in flight") {
    Served game({.allow_writes = true, .read_seconds = 3600});
    std::vector<Exchange> stalled;
    for (int i = 0; i < 80; ++i) stalled.push_back(game.connect("POST /sql HTTP/1.1\r\nHost: loc"));
    CHECK(game.sql("SELECT 1 AS n") == "200 n\n1\n");
    CHECK(answer_of(stalled.front()).starts_with("503"));
    // More than there is room for, unless each query ends with its client.
    for (int i = 0; i < 20; ++i) {
        const Exchange vanishing = game.start("/sql", Served::body_of(endless));
        REQUIRE(game.sql("SELECT 1 AS n") == "200 n\n1\n");
        std::this_thread::sleep_for(20ms);
    }
    Exchange running = game.start("/sql", Served::body_of(endless));
    for (int i = 0; i < 10; ++i) CHECK(game.sql("UPDATE health SET hp = hp + 1") == "200 ");
    Exchange waiting = game.start("/sql", Served::body_of("DELETE FROM health"));
    game.server.reset();
    CHECK(has(answer_of(running), "503", "nothing was changed"));
    CHECK(!answer_of(waiting).starts_with("200"));
    CHECK(game.world.query<Health>().count() == 2);
}

TEST_CASE("a write is answered though the game ends right after it") {
    Served game;
    Exchange client = game.start("/sql", Served::body_of("DELETE FROM health"));
    while (game.world.query<Health>().count() != 0) static_cast<void>(game.server->poll());
    game.server.reset();
    CHECK(answer_of(client) == "200 ");
}

TEST_SUITE_END();
}  // namespace test
