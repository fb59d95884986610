#include <tabula/recorder.hpp>

#include "remote/served.hpp"

namespace test {
namespace {

struct Body {
    int handle = 0;
};
TABULA_TABLE(Body, transient("body"), handle);

}  // namespace

TEST_SUITE_BEGIN("remote");

TEST_CASE("a game that allows no writes refuses every kind") {
    Served game(ServerOptions{});
    const std::uint64_t before = game.world.checksum();
    for (const char* sql : {"UPDATE health SET hp = 0", "SELECT 1; DESTROY 1", "CREATE TABLE t (a)",
                            "WITH w AS (SELECT 1) DELETE FROM health", "SPAWN health"})
        CHECK(has(game.sql(sql), "403", "does not allow writes"));
    CHECK(has(game.sql("EXPLAIN ANALYZE DELETE FROM health"), "200", "scan health"));
    CHECK(game.world.checksum() == before);
}

TEST_CASE("a read sees views, the history, the catalog, transient tables and the game's functions") {
    Served game;
    game.world.spawn(Body{7});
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
    CHECK(has(game.sql("EXPLAIN DELETE FROM health", R"(, "frame": 5)"), "200", "scan health"));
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

TEST_CASE("an error has its place in the bytes of the request") {
    Served game;
    REQUIRE_OK(game.world.sql("CREATE TABLE gone (a)"));
    REQUIRE_OK(game.world.sql("CREATE VIEW stale AS SELECT a FROM gone"));
    REQUIRE_OK(game.world.sql("DROP TABLE gone"));
    CHECK(has(game.sql("SELECT 'é'; SELECT hp, h FROM health"), "400", R"("offset":24,"size":1)"));
    CHECK(has(game.sql("SELECT 1; SELECT FROM health"), "400", R"("offset":17,"size":4)"));
    CHECK(has(game.sql("SELECT 1; SELECT * FROM stale"), "400", R"("offset":24,"size":5)"));
    CHECK(game.sql("SELECT 1; UPDATE health SET hp = 'x'").find("offset") == std::string::npos);
}

TEST_CASE("a request can ask for plans alone, or for the number of changed rows") {
    Served game;
    const std::uint64_t before = game.world.checksum();
    CHECK(has(game.sql("SELECT 1; DELETE FROM health", R"(, "explain": "plan")"), "200", "scan health"));
    CHECK(has(game.sql("SELECT 1; DELETE FROM health", R"(, "explain": "analyze")"), "200", "scan health"));
    CHECK(game.world.checksum() == before);
    CHECK(has(game.sql("SELECT 1", R"(, "count_changes": true)"), "400", "jsonl"));
    const auto counted = [&](std::string_view sql) {
        return game.finish(game.start("/sql", fmt::format(R"({{"sql": "{}", "count_changes": true}})", sql)));
    };
    CHECK(counted("UPDATE health SET hp = 5; DELETE FROM health WHERE entity = 1")
              .ends_with("{\"changed_rows\":3}\n"));
    CHECK(counted("DESTROY 999").ends_with("{\"changed_rows\":0}\n"));
    CHECK(counted("SELECT 1").find("changed_rows") == std::string::npos);
    CHECK(counted("BEGIN; DELETE FROM health; ROLLBACK").find("changed_rows") == std::string::npos);
}

TEST_CASE("edits are unsaved until the game's function has saved them") {
    CHECK(has(Served().finish_post("/save"), "403", "does not allow saves"));
    Status outcome = Error{ErrorCode::io, "the disk is full"};
    Served game(
        {.allow_writes = true, .write_seconds = 60, .save = [&] { return std::exchange(outcome, {}); }});
    game.sql("UPDATE health SET hp = 0 WHERE hp = 7");
    game.sql("BEGIN; DELETE FROM health; ROLLBACK");
    CHECK(!game.server->has_unsaved_edits());
    game.sql("DELETE FROM health");
    CHECK(has(game.finish_post("/save"), "500", "the disk is full"));
    CHECK(game.server->has_unsaved_edits());
    CHECK(has(game.finish_post("/save"), "200", R"("unsaved":false)"));
    CHECK(!game.server->has_unsaved_edits());
}

TEST_CASE("a client reads a running recorder, and sets breaks") {
    Served game;
    Recorder recorder = *Recorder::start_manual(game.world);
    game.sql("UPDATE health SET hp = 7 WHERE entity = 1");
    recorder.end_frame();
    game.world.set(Entity::from_id(1), Health{8, 0});
    CHECK(game.sql(".why 1 health.hp") == "200 frame,system,old,new\n1,console,1,7\n2,game,7,8\n");
    CHECK(game.sql(".first SELECT 1 FROM health WHERE hp > 5") == "200 frame\n1\n");
    CHECK(game.sql("SELECT count(*) AS n FROM tabula_changes") == "200 n\n2\n");
    CHECK(game.sql("SELECT sum(hp) AS n FROM health", R"(, "frame": 0)") == "200 n\n3\n");
    CHECK(game.sql("SELECT sum(hp) AS n FROM health AS OF FRAME 1") == "200 n\n9\n");
    CHECK(has(game.finish(game.start("/status", std::nullopt)), "200", R"("recorded":["0","1"])"));
    CHECK(game.sql(".break SELECT 1 FROM health WHERE hp = 0") == "200 break\n1\n");
    game.sql("UPDATE health SET hp = 0");
    CHECK(!game.server->poll());
    CHECK(game.sql("SELECT frame, system FROM tabula_breaks") == "200 frame,system\n1,console\n");
}

TEST_CASE("a client pauses, steps and resumes the game") {
    Served game;
    CHECK(has(game.finish_post("/pause"), "200", R"("paused":true)"));
    const int paused_at = game.frames;
    game.sql("SELECT 1");
    CHECK(game.frames == paused_at);
    game.finish_post("/step");
    CHECK(has(game.finish(game.start("/status", std::nullopt)), "200",
              fmt::format(R"("frame":{},)", paused_at + 1)));
    CHECK(game.frames == paused_at + 1);
    game.finish_post("/resume");
    CHECK(game.server->poll());
}

TEST_CASE("a game that does not poll says so, and a port that is taken is an error") {
    Served game;
    Exchange waiting = game.start("/sql", Served::body_of("DELETE FROM health"));
    CHECK(has(answer_of(waiting), "503", "has not called poll()"));
    CHECK(game.sql("SELECT count(*) AS n FROM health") == "200 n\n2\n");
    CHECK(fails(Server::start(game.world, {.port = game.address.port}), ErrorCode::io,
                fmt::format("cannot listen on 127.0.0.1, port {}: ", game.address.port)));
}

TEST_SUITE_END();
}  // namespace test
