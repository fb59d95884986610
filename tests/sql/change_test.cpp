#include <fmt/format.h>

#include <stdexcept>

#include "every_type.hpp"
#include "generator.hpp"
#include "oracle.hpp"

namespace test {
namespace {

/// Keys differ between the two, so no statement may depend on the order in which it meets the rows.
class ChangeTrial {
public:
    explicit ChangeTrial(unsigned seed) : generate_(seed) {
        oracle_.run("PRAGMA foreign_keys = ON");
        for (int table = 0; table < 3; ++table) {
            const std::string reference = fmt::format("REFERENCES t{} ON DELETE {}", (table + 1) % 3,
                                                      generate_.pick({"CASCADE", "SET NULL"}));
            both(
                fmt::format("CREATE TABLE t{} (id INTEGER PRIMARY KEY, i INTEGER {}, j INTEGER {}, r REAL "
                            "{}, s TEXT {}, v)",
                            table, generate_.pick({"", "DEFAULT 4", "NOT NULL DEFAULT 0"}),
                            table < 2 && generate_.below(2) == 0 ? reference : "",
                            generate_.pick({"", "CHECK (r < 7)"}), generate_.pick({"", "", "UNIQUE"})));
        }
    }

    void step() {
        const std::string table = generate_.table();
        const std::string own[] = {table};
        const unsigned choice = generate_.below(36);
        const std::string id = std::to_string(generate_.below(25));
        // SQLite 3.40 gives a whole REAL as an integer in RETURNING, so `r` is not returned as it is.
        if (choice < 8)
            return both(fmt::format("INSERT INTO {} VALUES (NULL, {}) RETURNING id, i, j, s, v", table,
                                    generate_.row()));
        if (choice < 10)
            return both(fmt::format("INSERT INTO {} (id, r) VALUES ({}, 1), (NULL, 2)", table, id));
        if (choice < 12)
            return both(fmt::format("INSERT INTO {} (id, s) VALUES ({}, {}) ON CONFLICT DO NOTHING", table,
                                    id, generate_.text()));
        if (choice < 14) {
            return both(
                fmt::format("INSERT INTO {} (id, r) VALUES ({}, 3) ON CONFLICT (id) DO UPDATE SET r = r + "
                            "excluded.r WHERE i > 2 RETURNING r * 1.0",
                            table, id));
        }
        if (choice < 16)
            return both(fmt::format("UPDATE {} SET v = {}, r = r + 0.5 WHERE {} RETURNING id, v", table,
                                    generate_.expr(own, 0), generate_.condition(own, 0)));
        if (choice < 17)
            return both(fmt::format("UPDATE {} SET j = {} WHERE id = {}", table, generate_.integer(), id));
        if (choice < 18) return both("UPDATE t0 SET v = o.s FROM t1 o WHERE o.id = t0.i");
        if (choice < 19)
            return both(fmt::format("DELETE FROM {} WHERE id > 3 AND {} RETURNING id", table,
                                    generate_.condition(own, 0)));
        if (choice < 21) return both(generate_.pick({"BEGIN", "COMMIT", "ROLLBACK"}));
        if (choice < 22)
            return both(fmt::format("CREATE INDEX x{} ON {} ({})", id, table,
                                    generate_.pick({"i", "j, s", "r DESC, i", "s", "v"})));
        if (choice < 23) return both(fmt::format("DROP INDEX x{}", id));
        if (choice < 26) return upsert_with_subqueries(table);
        if (choice < 29) return alter(table);
        const Generator::Query query = generate_.query();
        check_agreement(world_, oracle_, query.sql, query.ordered);
        both(fmt::format("SELECT * FROM {}", table));
    }

private:
    /// The rows come in the order of VALUES, so each subquery sees the same earlier rows in both.
    void upsert_with_subqueries(const std::string& table) {
        const std::string own[] = {table};
        std::string values;
        for (int row = 0; row < 6; ++row)
            values +=
                fmt::format("{}({}, {})", row == 0 ? "" : ", ", generate_.below(40), generate_.below(4));
        // SQLite does not say which rows of the changing table a subquery in RETURNING sees.
        const std::string other = table == "t0" ? "t1" : "t0";
        both(fmt::format(
            "INSERT INTO {0} (id, i) VALUES {1} ON CONFLICT (id) DO UPDATE SET v = (SELECT {2} FROM {0} q "
            "WHERE q.i = excluded.i) "
            "RETURNING id, v, (SELECT {2} FROM {3} q WHERE q.i = {0}.i)",
            table, values, generate_.pick({"count(*)", "max(q.id)", "min(q.s)", "sum(q.r)"}), other));
        // SQLite 3.40 compares every column of the changed row as an INTEGER there; 3.53 does not.
        both(fmt::format("UPDATE {} SET v = 1 WHERE id = {} RETURNING {}", table, generate_.below(40),
                         generate_.subquery(own, "max(i)", "ij")));
    }

    /// Renames come in pairs, so that other statements find the names that they know. The views see each
    /// step.
    void alter(const std::string& table) {
        const std::string own[] = {table};
        const std::string view = fmt::format("view{}", generate_.below(3));
        const auto alter_and_look = [&](const std::string& name, const std::string& change) {
            both(fmt::format("ALTER TABLE {} {}", name, change));
            both("SELECT * FROM " + view);
        };
        const char* column = generate_.pick({"id", "i", "j", "r", "s", "v"});
        switch (generate_.below(4)) {
        case 0:
            both("DROP VIEW IF EXISTS " + view);
            return both(
                fmt::format("CREATE VIEW {} AS SELECT {} AS x FROM {}", view, generate_.expr(own, 2), table)
                    .append(" WHERE ")
                    .append(generate_.condition(own, 1)));
        case 1:
            alter_and_look(table, fmt::format("RENAME {} TO \"new name\"", column));
            return alter_and_look(table, fmt::format("RENAME COLUMN \"new name\" TO {}", column));
        case 2:
            alter_and_look(table, "RENAME TO renamed");
            return alter_and_look("renamed", "RENAME TO " + table);
        default:
            alter_and_look(table,
                           fmt::format("ADD extra {}",
                                       generate_.pick({"TEXT DEFAULT 'x'", "INTEGER CHECK (extra > i)",
                                                       "REAL NOT NULL DEFAULT 2", "INTEGER REFERENCES t0"})));
            both("SELECT * FROM " + table);
            both(fmt::format("CREATE VIEW holder AS SELECT {} FROM {}", generate_.pick({"*", "i", "extra"}),
                             table));
            alter_and_look(table, "DROP COLUMN extra");
            both("DROP VIEW holder");
            alter_and_look(table, "DROP COLUMN extra");
        }
    }

    void both(const std::string& sql) { check_agreement(world_, oracle_, sql); }

    Generator generate_;
    TestWorld world_;
    Oracle oracle_;
};

}  // namespace

TEST_SUITE_BEGIN("sql");

TEST_CASE("random schemas, writes and queries agree with SQLite") {
    for (unsigned seed = 1; seed <= seed_count(20); ++seed) {
        CAPTURE(seed);
        ChangeTrial trial(seed);
        for (int i = 0; i < 300; ++i) trial.step();
    }
}

TEST_CASE("SQL changes a game's tables, with their indexes, hooks and cascades") {
    TestWorld world;
    world.define<Position, Everything, Frozen, Clock>();
    world.index(&Health::team);
    world.reference(&Everything::other, OnDelete::destroy_entity);
    int inserted = 0;
    world.on_insert<Health>([&](Entity, const Health&) { ++inserted; });
    const Entity orc = world.sql("SPAWN position(x = 1), health(team = 2), frozen")->rows[0][0].as_entity();
    CHECK(world.tables_of(orc) == std::vector<std::string>{"frozen", "health", "position"});
    CHECK(*world.find<Health>(orc) == Health{100, 2});
    CHECK_OK(world.sql("INSERT INTO everything (other, mood) VALUES (?, 'angry')", {orc}));
    CHECK_OK(world.sql("UPDATE health SET team = 5"));
    CHECK_OK(world.sql("UPDATE clock SET dt = dt * 2"));
    CHECK(world.lookup(&Health::team, 5) == orc);
    CHECK(world.find<Clock>()->dt == 1);
    CHECK(fails(world.sql("UPDATE everything SET i8 = 5, u8 = 256"), ErrorCode::mismatch,
                "256 does not fit the uint8 column \"u8\""));
    CHECK(rows(world, "SELECT i8 FROM everything") == "0");
    world.query<Health>().each(
        [&](Health&) { CHECK(fails(world.sql("DELETE FROM health"), ErrorCode::busy)); });
    CHECK_OK(world.sql("DESTROY SELECT entity FROM frozen"));
    CHECK(world.size() == 0);
    CHECK(inserted == 1);
}

TEST_CASE("a prepared statement gives typed rows, and follows the schema") {
    TestWorld world;
    Everything row;
    row.text = "orc";
    row.mood = elsewhere::Mood::angry;
    const Entity entity = world.spawn(row);
    REQUIRE_OK(world.function("twice", 1, [](std::span<const Value> args) { return args[0].as_real() * 2; }));
    Statement select = *world.prepare("SELECT entity, text, mood, maybe, twice(?) FROM everything");
    int calls = 0;
    CHECK_OK(select.each({2}, [&](Entity e, std::string_view text, elsewhere::Mood mood,
                                  std::optional<int> maybe, float number) {
        CHECK((e == entity && text == "orc" && mood == elsewhere::Mood::angry && !maybe && number == 4));
        CHECK(fails(world.destroy(e), ErrorCode::busy));
        ++calls;
    }));
    CHECK(calls == 1);
    CHECK(fails(select.each({2}, [](int, const std::string&, const Value&, int, double) {}),
                ErrorCode::mismatch, "NULL in column \"maybe\""));
    CHECK(fails(select.each({2}, [](int) {}), ErrorCode::mismatch, "5 columns"));
    CHECK_THROWS(select.each(
        {2}, [](int, const Value&, const Value&, const Value&, int) { throw std::runtime_error("stop"); }));
    world.index(&Everything::text);
    CHECK(select.run({1})->rows.size() == 1);
    world.drop("everything");
    CHECK(fails(select.run({1}), ErrorCode::not_found, "no table"));
}

TEST_CASE("a runaway statement ends in an error, with the world unchanged") {
    TestWorld world;
    world.spawn_many(3000, Health{}).ok();
    const std::uint64_t before = world.checksum();
    const std::string endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) ";
    world.set_sql_limits({.seconds = 0.02});
    CHECK(fails(world.sql("SELECT count(*) FROM health a, health b, health c, health d"), ErrorCode::limit,
                "SqlLimits::seconds"));
    CHECK(fails(world.sql(endless + "SELECT count(*) FROM n"), ErrorCode::limit));
    world.set_sql_limits({.bytes = 1 << 20});
    CHECK(fails(world.sql(endless + "INSERT INTO health (hp) SELECT i FROM n"), ErrorCode::limit,
                "SqlLimits::bytes"));
    CHECK(fails(world.sql("SELECT * FROM health a, health b"), ErrorCode::limit, "SqlLimits::bytes"));
    CHECK(fails(
        world.sql(
            "WITH RECURSIVE t(s) AS (SELECT 'a' UNION ALL SELECT s || s FROM t) SELECT count(*) FROM t"),
        ErrorCode::limit));
    const std::atomic<bool> cancel = true;
    world.set_sql_limits({.cancel = &cancel});
    CHECK(fails(world.sql("UPDATE health SET hp = 0"), ErrorCode::cancelled));
    CHECK(world.checksum() == before);
}

TEST_CASE("the catalog lists systems, and the console completes names") {
    TestWorld world;
    world.define<Health, Position>();
    Schedule frame(world);
    frame.add("idle", [] {}).run();
    CHECK(rows(world, "SELECT name, runs FROM tabula_systems") == "idle|1");
    const Console console(world, {});
    using Words = std::vector<std::string>;
    CHECK(console.complete("SEL").words == Words{"SELECT"});
    CHECK(console.complete("select * from h").words == Words{"health"});
    CHECK(console.complete("select * from h").start == 14);
    CHECK(console.complete("select position.").words == Words{"entity", "x", "y"});
    CHECK(console.complete("select * from health where te").words == Words{"team"});
    CHECK(console.complete(".t").words == Words{".tables", ".timer"});
}

TEST_SUITE_END();
}  // namespace test
