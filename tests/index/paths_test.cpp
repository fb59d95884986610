// Random statements that an index or the key can serve. They must give what they give with no index at all,
// and touch at most three times as many rows.
#include <fmt/format.h>

#include <array>
#include <cmath>
#include <random>

#include "support.hpp"

namespace test {
namespace {

constexpr std::array path_columns = {"n", "team", "path", "mass", "mixed"};

/// One table in two worlds, of which the second has indexes.
class PathTrial {
public:
    explicit PathTrial(unsigned seed) : random_(seed) {
        on_both("CREATE TABLE t (entity, n INTEGER, team INTEGER, path TEXT, mass REAL, mixed)");
        for (int i = 0; i < 700; ++i) insert();
        for (int i = 0; i < 5; ++i) {
            const std::string columns =
                i % 2 == 0 ? column() : fmt::format("team, {}", path_columns[2 + below(3)]);
            REQUIRE_OK(indexed_.sql(
                fmt::format("CREATE {} INDEX i{} ON t ({})", below(4) == 0 ? "HASH" : "", i, columns)));
        }
    }

    void change() {
        insert();
        const std::string set = column();
        on_both(fmt::format("UPDATE t SET {} = ? WHERE {}", set, equality("")), {value_for(set)});
        if (below(8) == 0) on_both(fmt::format("DELETE FROM t WHERE n % 9 = 0 AND {}", condition("")));
    }

    void ask() {
        const std::string where = below(3) == 0 ? "1" : condition("");
        const std::string key = column();
        const char* direction = std::array{"", "DESC", "NULLS LAST"}[below(3)];
        const unsigned limit = below(12);
        agree(fmt::format("SELECT entity FROM t WHERE {}", where));
        agree(fmt::format("SELECT entity FROM t WHERE {} ORDER BY {} {} LIMIT {} OFFSET 1", where, key,
                          direction, limit));
        agree(
            fmt::format("SELECT {}({}), entity FROM t WHERE {}", limit % 2 == 0 ? "min" : "max", key, where));
        const std::array joins = {"b.{0} = a.{0}", "b.{0} IS a.{0}", "b.team = a.team AND b.{0} = a.{0}",
                                  "b.{0} = a.{0} OR b.entity = a.n", "b.team = a.team AND b.{0} > a.{0}"};
        agree(
            fmt::format("SELECT count(*), sum(a.entity * b.entity) FROM t a {} JOIN t b ON {} WHERE a.entity "
                        "% 99 = {} AND {}",
                        limit % 2 == 0 ? "LEFT" : "", fmt::format(fmt::runtime(joins[below(5)]), key), limit,
                        where == "1" ? condition("a.") : "1"));
    }

    void check_integrity() { REQUIRE_OK(indexed_.check_integrity()); }

private:
    unsigned below(unsigned count) { return static_cast<unsigned>(random_() % count); }
    std::string column() { return path_columns[below(5)]; }

    /// Among them are values that an ordered index cannot tell apart by its keys.
    Value value_for(std::string_view column) {
        const std::int64_t number = below(300);
        const unsigned kind = below(12);
        if (kind == 0) return {};
        if (column == "mixed") return value_for(path_columns[below(4)]);
        if (column == "team") return kind < 7 ? 0 : number % 40;
        if (column == "path") return fmt::format("{}{}", kind < 3 ? "" : "assets/textures/wall_", number);
        if (column == "n") return kind == 1 ? (std::int64_t{1} << 60) + number % 5 : number;
        if (kind == 1) return std::nan("");
        return kind == 2 ? std::nextafter(static_cast<double>(number % 9), 99.0)
                         : static_cast<double>(number) / 2;
    }

    std::string literal_for(std::string_view column) {
        const Value value = value_for(below(10) == 0 ? "mixed" : column);
        if (value.type() == ValueType::text) return fmt::format("'{}'", value.view());
        if (value.type() == ValueType::integer) return fmt::to_string(value.as_integer());
        return value.is_null() || std::isnan(value.as_real()) ? "NULL"
                                                              : fmt::format("{:#.17g}", value.as_real());
    }

    std::string equality(std::string_view table) {
        const std::string name = column();
        return fmt::format("{}{} = {}", table, name, literal_for(name));
    }

    std::string condition(std::string_view table) {
        const std::string name = column();
        const std::string own = std::string(table) + name;
        const std::string a = literal_for(name);
        const std::string b = literal_for(name);
        const unsigned number = below(300);
        switch (below(9)) {
        case 0: return fmt::format("{} IS {}", own, a);
        case 1: return fmt::format("{} IN ({}, {}, {})", own, a, b, a);
        case 2: return fmt::format("{} IN ({}, {}, 1, 2, 3, 4, 5, 6, 7.0, '8')", own, a, b);
        case 3: return fmt::format("{} IN (SELECT {} FROM t WHERE n = {})", own, column(), number);
        case 4: return fmt::format("{}entity IN (SELECT mixed FROM t WHERE n = {})", table, number);
        case 5:
            return fmt::format("({} = {} OR {}entity = {} OR {})", own, a, table, number, equality(table));
        case 6: return fmt::format("{0} > {1} AND {0} <= {2}", own, a, b);
        case 7: return fmt::format("{}team = {} AND {} >= {}", table, number % 4, own, a);
        default: return fmt::format("{} < {}", own, a);
        }
    }

    void insert() {
        std::vector<Value> values;
        values.reserve(path_columns.size());
        for (const char* name : path_columns) values.push_back(value_for(name));
        on_both("INSERT INTO t (n, team, path, mass, mixed) VALUES (?, ?, ?, ?, ?)", values);
    }

    void on_both(const std::string& sql, const std::vector<Value>& values = {}) {
        INFO(sql);
        REQUIRE_OK(plain_.sql(sql, values));
        REQUIRE_OK(indexed_.sql(sql, values));
    }

    void agree(const std::string& sql) {
        INFO(sql);
        REQUIRE(rows(indexed_, sql) == rows(plain_, sql));
        CHECK(rows_touched(indexed_, sql) <= 3 * rows_touched(plain_, sql));
    }

    std::mt19937 random_;
    TestWorld plain_;
    TestWorld indexed_;
};

}  // namespace

TEST_SUITE_BEGIN("index");

TEST_CASE("IN, IS, OR, ORDER BY, min, max and joins give the same with any indexes as with none") {
    for (unsigned seed = 0; seed < seed_count(4); ++seed) {
        CAPTURE(seed);
        PathTrial trial(seed);
        for (int step = 0; step < 60; ++step) {
            trial.change();
            trial.ask();
        }
        trial.check_integrity();
    }
}

TEST_CASE("a join through an index touches few rows, though one value has most of them") {
    TestWorld world;
    REQUIRE_OK(world.sql(
        "CREATE TABLE unit AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2000) "
        "SELECT i AS id, iif(i <= 1000, 0, i) AS team FROM n"));
    REQUIRE_OK(world.sql("CREATE TABLE wanted AS SELECT * FROM unit WHERE id <= 100"));
    REQUIRE_OK(world.sql("CREATE INDEX by_team ON unit (team)"));
    const std::string sql =
        "SELECT count(*) FROM wanted w JOIN unit u ON u.team = w.team AND u.id = "
        "w.id";
    CHECK(rows(world, "EXPLAIN " + sql).find("using index by_team") != std::string::npos);
    CHECK(rows(world, sql) == "100");
    CHECK(rows_touched(world, sql) < 6000);
    CHECK(rows_touched(world,
                       "SELECT count(*) FROM wanted w LEFT JOIN unit u ON u.team = w.team AND u.id < 3") <
          6000);

    REQUIRE_OK(world.sql("CREATE INDEX by_id ON unit (id)"));
    CHECK(rows_touched(world,
                       "SELECT count(*) FROM wanted w JOIN unit u ON u.id BETWEEN w.id - 1 AND w.id + 1") <
          1000);
}

TEST_CASE("a view's join turns from an index to a hash when one value has most of the rows") {
    TestWorld world;
    world.index(&Health::team);
    for (int i = 0; i < 2000; ++i) world.spawn(Health{i, i < 1000 ? 0 : i});
    const auto comrades = [&](int low, int high) {
        return world.query<const Health>()
            .where(col(&Health::hp) >= low && col(&Health::hp) < high)
            .left_join(world.query<const Health>().where(col(&Health::hp) % 500 == 7),
                       on(&Health::team, &Health::team));
    };
    CHECK(comrades(0, 100).count() == 200);
    CHECK(comrades(0, 100).explain_analyze().find("by hash") != std::string::npos);
    CHECK(comrades(1000, 1100).count() == 100);
    CHECK(comrades(1000, 1100).explain_analyze().find("using index") != std::string::npos);
}

TEST_CASE("IN, IS, OR and the ends of an order touch only the rows that they need") {
    TestWorld world;
    REQUIRE_OK(world.sql("CREATE TABLE a (entity, id INTEGER UNIQUE, path TEXT)"));
    REQUIRE_OK(
        world.sql("INSERT INTO a (id, path) WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n "
                  "WHERE i < 2000) "
                  "SELECT i, iif(i = 9, NULL, 'assets/textures/wall_' || i) FROM n"));
    REQUIRE_OK(world.sql("CREATE INDEX by_path ON a (path)"));
    for (const char* sql :
         {"SELECT * FROM a WHERE entity IN (5, 7)", "SELECT * FROM a WHERE id IN (1, 2, 3, 4, 5, 6, 7, 8, 9)",
          "SELECT * FROM a WHERE entity IN (SELECT entity FROM a WHERE id = 5)",
          "SELECT * FROM a WHERE path IS NULL",
          "SELECT * FROM a WHERE id IS 5 OR path = 'assets/textures/wall_77'", "SELECT min(path) FROM a",
          "SELECT * FROM a WHERE path < 'assets/textures/wall_5' ORDER BY path DESC LIMIT 5"}) {
        CAPTURE(std::string(sql));
        CHECK(rows_touched(world, sql) < 20);
    }
}

TEST_CASE("a view's first rows in the order of an index come from that index") {
    TestWorld world;
    world.ordered_index(&Health::team, &Health::hp);
    for (int i = 0; i < 3000; ++i) world.spawn(Health{i * 7 % 1000, i % 3});
    const auto strongest =
        world.query<const Health>().where(col(&Health::team) == 1).order_by_descending(&Health::hp).limit(3);
    std::vector<int> found;
    strongest.each([&](const Health& health) { found.push_back(health.hp); });
    CHECK((found == std::vector{999, 998, 997}));
    CHECK(strongest.explain_analyze().find("using the order of index health_team_hp_ordered") !=
          std::string::npos);
}

TEST_SUITE_END();

}  // namespace test
