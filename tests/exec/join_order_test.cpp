// A join's order is chosen from estimates, which these tables are made to mislead.
#include <fmt/format.h>

#include "support.hpp"

namespace test {
namespace {

/// a and b have 1,500 rows in three groups, s has five rows, and e has none.
void make_tables(World& world) {
    for (const char* sql :
         {"CREATE TABLE a AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1500) "
          "SELECT i AS id, i % 3 AS g FROM n",
          "CREATE TABLE b AS SELECT * FROM a", "CREATE TABLE s AS SELECT id FROM a LIMIT 5",
          "CREATE TABLE e (id INTEGER)"})
        REQUIRE_OK(world.sql(sql));
}

}  // namespace

TEST_SUITE_BEGIN("exec");

TEST_CASE("a join of which one row is wanted touches few, whichever order looked best") {
    TestWorld world;
    make_tables(world);
    const std::pair<std::string, std::string> queries[] = {
        {"SELECT a.id, b.id FROM a, b, s WHERE a.g = s.id AND b.g = s.id LIMIT 1", "1|1"},
        {"SELECT (SELECT a.id FROM a JOIN b ON a.g = b.g JOIN s ON s.id = b.g)", "1"},
        {"SELECT EXISTS (SELECT * FROM (SELECT a.id FROM a, b, s WHERE a.g = s.id AND b.g = s.id))", "1"},
        {"SELECT a.id FROM a JOIN b ON a.g = b.g JOIN e ON e.id = b.id LIMIT 1", ""},
    };
    for (const auto& [sql, expected] : queries) {
        INFO(rows(world, "EXPLAIN ANALYZE " + sql));
        CHECK(rows(world, sql) == expected);
        CHECK(rows_touched(world, sql) < 100'000);  // a and b make 750,000 pairs
    }
}

TEST_CASE("a join that is too large to sort in memory still gives its rows in order") {
    TestWorld world;
    make_tables(world);
    world.set_sql_limits({.bytes = 1 << 20});
    CHECK(rows(world, "SELECT count(*), avg(a.id) FROM a, b, s WHERE a.g = s.id AND b.g = s.id") ==
          "500000|750.0");
    CHECK(
        rows(world, "SELECT a.id, b.id FROM a JOIN b ON a.g = b.g JOIN s ON s.id = b.g LIMIT 2 OFFSET 999") ==
        "2|1499;4|1");
}

TEST_CASE("a join that changes its route half way gives each row once") {
    TestWorld world;
    make_tables(world);
    REQUIRE_OK(world.sql("CREATE TABLE c AS SELECT id FROM a WHERE id <= 200"));
    std::string expected;
    for (int id = 1; id <= 1500; ++id)
        expected += fmt::format("{}{}|{}", id > 1 ? ";" : "", id, (id - 1) % 3 + 1);
    const std::string sql =
        "SELECT a.id, b.id FROM a JOIN b ON a.g = b.g JOIN c ON c.id = b.id WHERE c.id + 0 < 4 LIMIT 2000";
    INFO(rows(world, "EXPLAIN " + sql), "\n", rows(world, "EXPLAIN ANALYZE " + sql));
    CHECK(rows(world, sql) == expected);
    CHECK(rows(world, "EXPLAIN " + sql).starts_with("scan a"));
    CHECK(!rows(world, "EXPLAIN ANALYZE " + sql).starts_with("scan a"));
}

TEST_CASE("an index changes no sum that could overflow, no sign of a zero and no random number") {
    const auto answers = [](bool indexed) {
        TestWorld world;
        make_tables(world);
        REQUIRE_OK(
            world.sql("CREATE TABLE t AS SELECT id, CASE id WHEN 2 THEN -9e18 WHEN 1 THEN 9e18 WHEN 3 THEN "
                      "9e18 ELSE 0 END AS big, "
                      "iif(id = 2, -0.0, 0.0) AS zero FROM a"));
        REQUIRE_OK(world.sql("CREATE TABLE u (id INTEGER, big INTEGER, zero REAL)"));
        REQUIRE_OK(world.sql("INSERT INTO u SELECT id, CAST(big AS INTEGER), zero FROM t"));
        REQUIRE_OK(world.sql("INSERT INTO e VALUES (3), (1), (2)"));
        if (indexed) REQUIRE_OK(world.sql("CREATE INDEX by_id ON u (id)"));
        std::string text = rows(world, "SELECT sum(big) FROM u JOIN e USING (id)");
        text +=
            " " +
            rows(
                world,
                "SELECT atan2(min(zero), -1) > 0 FROM u JOIN (SELECT 2 AS id UNION ALL SELECT 1) USING (id)");
        return text + " " + rows(world, "SELECT random() FROM u ORDER BY id DESC LIMIT 1");
    };
    CHECK(answers(false).starts_with("9000000000000000000 1 "));
    CHECK(answers(true) == answers(false));
}

TEST_SUITE_END();

}  // namespace test
