#include <fmt/format.h>

#include <tabula/sqlite.hpp>

#include "generator.hpp"
#include "oracle.hpp"

namespace test {
TEST_SUITE_BEGIN("sql");

TEST_CASE("every way to join agrees with SQLite when one batch has several batches of matches") {
    TestWorld world;
    Oracle oracle;
    const auto on_both = [&](const std::string& statement) {
        oracle.run(statement);
        REQUIRE_OK(world.sql(statement));
    };
    on_both("CREATE TABLE few (n INTEGER, s TEXT)");
    on_both("CREATE TABLE many (n INTEGER, s TEXT)");
    on_both(
        "WITH RECURSIVE r(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM r WHERE i < 5999) INSERT INTO many "
        "SELECT i % 600, 'k' || (i % 600) FROM r");
    on_both("INSERT INTO few SELECT DISTINCT n, 'K' || n FROM many WHERE n % 2");
    for (const char* index : {"SELECT 1", "CREATE INDEX by_n ON many (n)", "CREATE INDEX by_s ON many (s)"}) {
        on_both(index);
        for (const char* on :
             {"many.n = few.n", "many.s = lower(few.s)", "many.n BETWEEN few.n AND few.n + 0"}) {
            for (const char* join : {"JOIN", "LEFT JOIN"})
                check_agreement(
                    world, oracle,
                    fmt::format("SELECT count(*), sum(few.n * many.n) FROM few {} many ON {}", join, on));
        }
    }
}

TEST_CASE("groups, DISTINCT and joins agree with SQLite, however their keys are spread") {
    // Close together, growing either way, far apart, at both ends of the integers, and no longer integers
    // half way.
    for (const char* key :
         {"i % 700", "-i", "i * 7919 % 3001", "i % 1500 * 1000003",
          "CASE WHEN i = 1500 THEN 1 << 40 ELSE i END",
          "CASE WHEN i % 2 THEN 9223372036854775807 - i % 9 ELSE i % 9 - 9223372036854775807 END",
          ("CASE WHEN i < 2000 THEN i % 900 WHEN i % 3 THEN i % 1000 + 0.0 WHEN i % 2 THEN NULL "
           "ELSE 'k' || i % 5 END")}) {
        CAPTURE(std::string(key));
        TestWorld world;
        Oracle oracle;
        for (const std::string& statement :
             {std::string("CREATE TABLE t (i INTEGER, k)"),
              fmt::format("WITH RECURSIVE r(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM r WHERE i < 3000) "
                          "INSERT INTO t SELECT i, {} FROM r",
                          key)}) {
            oracle.run(statement);
            REQUIRE_OK(world.sql(statement));
        }
        for (const char* query :
             {"SELECT count(DISTINCT k) FROM t",
              "SELECT min(i), count(*) FROM t GROUP BY k ORDER BY 1 LIMIT 5 OFFSET 12",
              ("SELECT count(*), sum(a.i * b.i) FROM t a JOIN (SELECT * FROM t WHERE i < 1100 LIMIT 9999) b "
               "ON a.k = b.k WHERE a.i % 7 = 0"),
              "SELECT count(*) FROM t WHERE k IN (SELECT k FROM t WHERE i BETWEEN 5 AND 400)",
              "SELECT i FROM t ORDER BY k DESC, i LIMIT 3 OFFSET 2500",
              "SELECT i FROM t ORDER BY k, i LIMIT 400 OFFSET 2700"})
            check_agreement(world, oracle, query, true);
    }
}

TEST_CASE("a set of integers counts against the limit on memory, also once another value joins it") {
    TestWorld world;
    const auto count_distinct = [&](std::size_t bytes, const char* last) {
        world.set_sql_limits({.bytes = bytes});
        return world.sql(
            fmt::format("WITH RECURSIVE r(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM r WHERE i < 9000) "
                        "SELECT count(DISTINCT CASE WHEN i < 9000 THEN i ELSE {} END) FROM r",
                        last));
    };
    CHECK(fails(count_distinct(50'000, "0"), ErrorCode::limit));
    CHECK_OK(count_distinct(250'000, "0"));
    CHECK(fails(count_distinct(250'000, "'text'"), ErrorCode::limit));
}

TEST_CASE("every short pattern of LIKE agrees with SQLite") {
    TestWorld world;
    Oracle oracle;
    for (const char* statement : {"CREATE TABLE t (s TEXT NOT NULL)",
                                  "INSERT INTO t VALUES (''), ('a'), ('A'), ('aa'), ('a@'), ('a`'), "
                                  "('@aA@'), ('\u00e9a@'), ('aa@aa@'), ('%'), ('......a@'), "
                                  "('``````````@A``'), ('a.......A@......@')"}) {
        oracle.run(statement);
        REQUIRE_OK(world.sql(statement));
    }
    // Two of these differ only in the bit that tells the cases of a letter apart.
    std::vector<std::string> patterns = {""};
    for (std::size_t i = 0; patterns[i].size() < 4; ++i) {
        for (const char next : {'%', 'A', '@', '`'}) patterns.push_back(patterns[i] + next);
    }
    patterns.insert(patterns.end(), {"%a%@%a%", "a%a%a%a%@", "%%%%%%%%%a"});
    for (const std::string& pattern : patterns)
        check_agreement(world, oracle, fmt::format("SELECT s FROM t WHERE s LIKE '{}'", pattern));
}

TEST_CASE("random queries agree with SQLite") {
    for (unsigned seed = 1; seed <= seed_count(10); ++seed) {
        const TempFolder folder;
        Generator generate(seed);
        Oracle oracle(folder / "data.db");
        for (int table = 0; table < 3; ++table) {
            oracle.run(fmt::format(
                "CREATE TABLE t{} (id INTEGER PRIMARY KEY, i INTEGER, j INTEGER, r REAL, s TEXT, v)", table));
            for (unsigned count = generate.below(40); count > 0; --count) {
                oracle.run(fmt::format("INSERT INTO t{} VALUES (NULL, {})", table, generate.row()));
            }
        }
        TestWorld world;
        REQUIRE_OK(import_file(world, folder / "data.db"));
        for (int i = 0; i < 450; ++i) {
            const Generator::Query query = i < 300 ? generate.query() : generate.study();
            check_agreement(world, oracle, query.sql, query.ordered);
        }
    }
}

TEST_CASE("queries over many pages of a live world agree with SQLite on its save") {
    TestWorld world;
    for (int i = 0; i < 5000; ++i) {
        const Entity entity = world.spawn(
            Position{static_cast<float>(i % 97) / 4, static_cast<float>(i % 13)}, Health{i * 7 % 100, i % 8});
        if (i % 3 == 0) world.set(entity, Velocity{static_cast<float>(i % 5), 1});
        if (i % 50 == 0) world.set(entity, Label{fmt::format("unit {}", i % 7)});
        if (i % 11 == 0) world.destroy(entity);
    }
    const TempFolder folder;
    REQUIRE_OK(save(world, folder / "a.db"));
    Oracle oracle(folder / "a.db");
    for (const char* sql : {
             "SELECT count(*) FROM health WHERE hp < 10",
             "SELECT count(*) FROM health WHERE 10.5 >= hp AND team <> 3",
             "SELECT team, count(*), avg(hp), min(x), sum(y) FROM health JOIN position USING (entity) WHERE "
             "x > 3 GROUP BY team",
             "SELECT count(*), avg(x) FROM position JOIN velocity USING (entity)",
             "SELECT p.entity, v.x, text FROM position p JOIN velocity v USING (entity) LEFT JOIN label "
             "USING (entity) WHERE p.y = 2",
             "SELECT h.team, count(*) FROM health h JOIN velocity v ON v.x = h.team JOIN label l ON l.entity "
             "= v.entity GROUP BY 1",
             "SELECT a.entity, b.hp FROM health a JOIN health b ON b.entity = a.hp WHERE a.team = 1",
             "SELECT text, max(entity), hp FROM label JOIN health USING (entity) GROUP BY text",
             "SELECT hp FROM health WHERE entity = 2",
             "SELECT 9223372036854775807 + hp, hp * 4611686018427387904, hp / (team - 1) FROM health WHERE "
             "entity < 30",
             "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2500) SELECT sum(hp) "
             "FROM n JOIN health ON entity = i",
         }) {
        check_agreement(world, oracle, sql);
    }
    check_agreement(world, oracle,
                    "SELECT entity FROM position ORDER BY x * x + y * y DESC, entity LIMIT 10 OFFSET 5",
                    true);
    check_agreement(world, oracle, "SELECT entity, hp FROM health ORDER BY team, hp DESC, entity", true);
    CHECK(rows(world, "SELECT count(*) FROM position WHERE x = 0.1") == "0");
    world.spawn(Position{0.1F, 0});
    CHECK(rows(world, "SELECT count(*) FROM position WHERE x = 0.1") == "1");
    CHECK(world.sql("SELECT ? + hp FROM health WHERE entity = ?", {0.5, Entity(1, 0)})->rows[0][0] == 14.5);
}

TEST_CASE("an error points at its place") {
    TestWorld world;
    world.define<Health, Position>();
    CHECK(rows(world, "SELECT hpp FROM health") ==
          "no column \"hpp\" in health (did you mean \"hp\"?)\n"
          "  SELECT hpp FROM health\n"
          "         ^^^");
    CHECK(rows(world, "SELECT *\nFROM helth") ==
          "no table \"helth\" (did you mean \"health\"?)\n"
          "  line 2: FROM helth\n"
          "               ^^^^^");
    CHECK(fails(world.sql("SELECT entity FROM health, position"), ErrorCode::invalid,
                "in both health and position"));
    CHECK(fails(world.sql("SELECT hp FROM health WHERE"), ErrorCode::syntax, "expected an expression"));
    CHECK(fails(world.sql("SELECT 'abc"), ErrorCode::syntax, "never closed"));
    CHECK(fails(world.sql("SELECT 1; SELECT 2"), ErrorCode::syntax, "one statement"));
    CHECK(fails(world.sql("SELECT ?"), ErrorCode::invalid, "parameters"));
    CHECK(fails(world.sql("SELECT " + std::string(100'000, '(')), ErrorCode::limit, "nested"));
}

TEST_CASE("the console cuts text into statements, however it arrives") {
    TestWorld world;
    const std::string script =
        "\xEF\xBB\xBF-- a;b\rSELECT ';' AS [a;], 1.0 /* ; */ AS b;;\r\nSELEC 1; SELECT x'0a' c, 1e999 d, "
        "char(10, 34) e";
    for (const std::size_t chunk : {1U, 3U, 1000U}) {
        std::string output;
        Console console(world, {Format::jsonl, [&](std::string_view text) { output += text; }});
        for (std::size_t at = 0; at < script.size(); at += chunk) console.feed(script.substr(at, chunk));
        CHECK(console.waiting());
        console.finish();
        CHECK(output == R"({"columns":["a;","b"],"rows":[[";",1.0]]}
{"error":"expected a statement, but found \"SELEC\"\n  SELEC 1\n  ^^^^^"}
{"columns":["c","d","e"],"rows":[[{"hex":"0a"},9e999,"\n\""]]}
)");
        CHECK(console.failures() == 1);
    }
}

TEST_CASE("text stays text in a table and in CSV") {
    TestWorld world;
    const auto show = [&](Format format) {
        std::string output;
        Console(world, {format, [&](std::string_view text) { output += text; }})
            .feed(
                "SELECT '=1+1' AS a, 5 AS n UNION ALL SELECT '日本,\"', -10 UNION ALL SELECT char(27), "
                "NULL;");
        return output;
    };
    CHECK(show(Format::csv) == "a,n\n'=1+1,5\n\"日本,\"\"\",-10\n\x1B,\n");
    CHECK(show(Format::table) ==
          "a       n\n"
          "------  ----\n"
          "=1+1       5\n"
          "日本,\"   -10\n"
          "\\x1B    NULL\n"
          "(3 rows)\n");
}

TEST_SUITE_END();
}  // namespace test
