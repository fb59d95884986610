// ON UPDATE, SET DEFAULT, deferred references, UPDATE OR and savepoints, mostly against SQLite.
#include <fmt/format.h>

#include <tabula/sqlite.hpp>

#include "generator.hpp"
#include "oracle.hpp"

namespace test {
namespace {

struct Clan {
    int id = 0;
};
struct Clansman {
    int clan = 1;
};
TABULA_AUTO(Clan, "clan");
TABULA_AUTO(Clansman, "clansman");

std::string some_guild_change(Generator& generate) {
    const std::string a = std::to_string(generate.below(7));
    const std::string b = std::to_string(generate.below(7));
    const char* const conflict = generate.pick({"", "OR IGNORE", "OR REPLACE"});
    const char* const savepoint = generate.pick({"one", "two"});
    switch (generate.below(13)) {
    case 0:
    case 1: return fmt::format("INSERT OR IGNORE INTO guild VALUES ({}, 'g{}', 1)", a, b);
    case 2:
    case 3:
        return fmt::format("INSERT INTO member SELECT {0}, {1} WHERE {0} NOT IN (SELECT id FROM member)", a,
                           b);
    // After a REPLACE that cascades, SQLite 3.40 takes a row's other unique value for a duplicate of itself.
    case 4:
        return fmt::format("UPDATE {} guild SET id = {} WHERE id = {}", generate.pick({"", "OR IGNORE"}), a,
                           b);
    case 5:
        return fmt::format(
            "UPDATE {} guild SET (name, rank) = ('g{}', nullif({} - 2, 3)) WHERE id = {} RETURNING *",
            conflict, a, a, b);
    case 6: return fmt::format("DELETE FROM guild WHERE id = {}", a);
    case 7: return fmt::format("INSERT INTO badge VALUES ({})", a);
    case 8: return fmt::format("UPDATE {} member SET id = {} WHERE id = {}", conflict, a, b);
    case 9: return fmt::format("SAVEPOINT {}", savepoint);
    case 10:
        return fmt::format("{} {}", generate.pick({"RELEASE", "ROLLBACK TO", "ROLLBACK TO SAVEPOINT"}),
                           savepoint);
    default: return generate.pick({"BEGIN", "COMMIT", "COMMIT", "ROLLBACK"});
    }
}

}  // namespace

TEST_SUITE_BEGIN("sql");

TEST_CASE("a row that the same UPDATE points elsewhere does not follow its old target") {
    for (const char* action : {"CASCADE", "SET NULL", "SET DEFAULT"}) {
        TestWorld world;
        REQUIRE_OK(world.sql(fmt::format(
            "CREATE TABLE n (id INTEGER PRIMARY KEY, up INT REFERENCES n ON UPDATE {})", action)));
        REQUIRE_OK(world.sql("INSERT INTO n VALUES (1, 1), (2, 1), (3, 2), (9, 9)"));
        REQUIRE_OK(world.sql("UPDATE n SET id = id + 10, up = 9 WHERE id < 9"));
        CHECK(rows(world, "SELECT id, up FROM n") == "11|9;12|9;13|9;9|9");
    }
}

TEST_CASE("random changes under every action of a reference agree with SQLite") {
    for (unsigned seed = 1; seed <= seed_count(20); ++seed) {
        CAPTURE(seed);
        Generator generate(seed);
        TestWorld world;
        Oracle oracle;
        const auto some_clauses = [&] {
            const auto action = [&] {
                return generate.pick({"CASCADE", "SET NULL", "SET DEFAULT", "NO ACTION"});
            };
            const char* const on_delete = action();
            const char* const on_update = action();
            return fmt::format("ON DELETE {} ON UPDATE {} {}", on_delete, on_update,
                               generate.pick({"", "NOT DEFERRABLE", "DEFERRABLE INITIALLY DEFERRED"}));
        };
        for (const std::string& statement :
             {std::string("PRAGMA foreign_keys = ON"),
              std::string("CREATE TABLE guild (id INT PRIMARY KEY, name TEXT UNIQUE, rank INT NOT NULL "
                          "DEFAULT 9 CHECK (rank >= 0))"),
              "CREATE TABLE member (id INT UNIQUE, guild INT DEFAULT 1 REFERENCES guild " + some_clauses() +
                  ")",
              "CREATE TABLE badge (member INT DEFAULT 2 REFERENCES member (id) " + some_clauses() + ")"})
            check_agreement(world, oracle, statement);
        for (int step = 0; step < 120; ++step) {
            const std::string change = some_guild_change(generate);
            CAPTURE(change);
            check_agreement(world, oracle, change);
            check_agreement(world, oracle,
                            "SELECT 1, id, name || rank FROM guild UNION ALL SELECT 2, * FROM member UNION "
                            "ALL SELECT 3, *, 0 FROM badge");
        }
        world.sql("ROLLBACK").ok();
    }
}

TEST_CASE("references follow values that change together, through a save, an undo and a delta") {
    const auto declare = [](World& world) {
        world.unique(&Clan::id);
        world.define<Clansman>();
        REQUIRE_OK(
            world.sql("ALTER TABLE clansman ADD FOREIGN KEY (clan) REFERENCES clan (id) ON UPDATE CASCADE ON "
                      "DELETE SET DEFAULT"));
    };
    TestWorld world;
    TestWorld follower;
    declare(world);
    declare(follower);
    const Entity first = world.spawn(Clan{1});
    const Entity second = world.spawn(Clan{2});
    world.spawn(Clansman{1});
    world.spawn(Clansman{2});
    const Snapshot before = world.snapshot();
    const std::string clans = "SELECT clan FROM clansman";

    Edit swap = *world.edit([&] { return world.sql("UPDATE clan SET id = 3 - id").status(); });
    CHECK(rows(world, clans) == "2;1");
    CHECK_OK(follower.apply_delta(*make_delta({}, before)));
    CHECK_OK(follower.apply_delta(*make_delta(before, world.snapshot())));
    CHECK_OK(swap.undo());
    CHECK(rows(world, clans) == "1;2");
    CHECK_OK(world.set(second, Clan{5}));
    CHECK(rows(world, clans) == "1;5");
    CHECK(fails(world.query<Clan>().each([](Clan& clan) { clan.id += 10; }), ErrorCode::constraint));

    TestWorld tool;
    REQUIRE_OK(load(tool, *save_to_bytes(world)));
    CHECK(rows(tool, "SELECT on_delete, on_update FROM tabula_references") == "set default|cascade");
    CHECK_OK(world.destroy(second));
    CHECK(rows(world, clans) == "1;1");
    CHECK(fails(world.destroy(first), ErrorCode::constraint));
}

TEST_CASE("a window over many rows takes a constant number of steps for each") {
    TestWorld world;
    Oracle oracle;
    check_agreement(world, oracle,
                    "WITH RECURSIVE r(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM r WHERE i < 20000) SELECT "
                    "sum(a), sum(b) FROM "
                    "(SELECT sum(i) OVER (ORDER BY i ROWS BETWEEN 9000 PRECEDING AND 10 FOLLOWING EXCLUDE "
                    "CURRENT ROW) a, "
                    "min(i * 7919 % 10007) OVER (ORDER BY i RANGE 300 PRECEDING) b FROM r)");
}

TEST_CASE("windows, row values and collations are refused where they have no meaning") {
    TestWorld world;
    REQUIRE_OK(world.sql("CREATE TABLE t (a, b)"));
    REQUIRE_OK(world.sql("INSERT INTO t VALUES (1, 2)"));
    for (const auto& [sql, words] : std::vector<std::pair<std::string, std::string>>{
             {"SELECT a FROM t WHERE rank() OVER () = 1", "subquery"},
             {"SELECT rank() OVER () r FROM t WHERE r = 1", "subquery"},
             {"SELECT sum(rank() OVER ()) FROM t", "only in a query's columns"},
             {"UPDATE t SET a = row_number() OVER ()", "only in a query's columns"},
             {"CREATE TABLE u (a CHECK (rank() OVER () = 1))", "CHECK"},
             {"SELECT rank() FROM t", "needs OVER"},
             {"SELECT rnak() OVER () FROM t", "did you mean"},
             {"SELECT rank() OVER w FROM t", "no window"},
             {"SELECT ntile(0) OVER () FROM t", "from 1 up"},
             {"SELECT sum(a) OVER (ROWS -1 PRECEDING) FROM t", "from 0 up"},
             {"SELECT sum(a) OVER (RANGE 1 PRECEDING) FROM t", "exactly one term"},
             {"SELECT sum(a) OVER (ROWS BETWEEN 1 FOLLOWING AND CURRENT ROW) FROM t", "ends before"},
             {"SELECT abs(a) FILTER (WHERE b) FROM t", "FILTER"},
             {"SELECT (a, b) FROM t", "row value"},
             {"SELECT (a, b) = (1, 2, 3) FROM t", "needs 2 values"},
             {"SELECT (a, b) IN (SELECT 1) FROM t", "2 columns"},
             {"UPDATE t SET (a, b) = (SELECT a, b FROM t ORDER BY random())", "random()"},
             {"SELECT a COLLATE french FROM t", "NOCASE"},
             {"SELECT printf('%2000000000d', 1)", "bytes"},
             {"UPDATE t SET a = 1 FROM t x RIGHT JOIN t y", "subquery"}}) {
        CAPTURE(sql);
        CHECK(outcome(world.sql(sql)).find(words) != std::string::npos);
    }
}

TEST_SUITE_END();

}  // namespace test
