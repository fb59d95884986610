// SQL where its features meet.
#include <fmt/format.h>

#include <tabula/sqlite.hpp>

#include "oracle.hpp"

namespace test {
namespace {

/// Each statement must do the same in both.
void agree(std::initializer_list<const char*> statements) {
    TestWorld world;
    Oracle oracle;
    oracle.run("PRAGMA foreign_keys = ON");
    for (const char* statement : statements) check_agreement(world, oracle, statement);
}

}  // namespace

TEST_SUITE_BEGIN("sql");

TEST_CASE("a subquery in an upsert or in RETURNING reads rows that the statement has moved") {
    TestWorld world;
    world.spawn(Position{0, 0}, Health{7, -1}, Label{"a chief whose name is too long to fit in a string"});
    const std::string numbers =
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 300) ";
    const auto all_give = [&](const std::string& statement, const Value& expected) {
        const Result<ResultSet> result = world.sql(numbers + statement);
        REQUIRE_OK(result);
        REQUIRE(result->rows.size() == 300);
        for (const std::vector<Value>& row : result->rows) REQUIRE(row[0] == expected);
    };
    all_give(
        "INSERT INTO health (entity, hp, team) SELECT 1 + i, i, -1 FROM n RETURNING "
        "(SELECT min(h.entity) * 100 + h.hp FROM health h WHERE h.team = health.team)",
        107);
    all_give(
        "INSERT INTO position (entity, x, y) SELECT 1 + i, 0.5, 0 FROM n RETURNING "
        "(SELECT min(p.x) FROM position p WHERE distance(p.x, p.y, position.x, position.y) <= 1)",
        0.0);
    all_give(
        "INSERT INTO label (entity, text) SELECT 1 + i, 'a' FROM n RETURNING "
        "(SELECT length(l.text) FROM label l WHERE substr(l.text, 1, 1) = label.text ORDER BY 1 DESC)",
        49);
}

TEST_CASE("a row callback may overwrite the texts of the rows to come") {
    TestWorld world;
    const std::string text(40, 'x');
    world.spawn_many(10, Label{text}).ok();
    CHECK_OK(world.prepare("SELECT text FROM label")->each({}, [&](std::string_view seen) {
        CHECK(seen == text);
        world.query<Label>().each(
            [](Label& label) { label.text = std::string(label.text.size() + 30, 'y'); });
    }));
}

TEST_CASE("an entry of WITH has one set of rows") {
    TestWorld world;
    world.spawn_many(3, Health{}).ok();
    int calls = 0;
    world.function("roll", 0, [&](std::span<const Value>) { return Value(++calls); });
    const auto rolls_for = [&](const char* statement) {
        calls = 0;
        REQUIRE_OK(world.sql(statement));
        return calls;
    };
    CHECK(rows(world,
               "WITH r AS (SELECT random() x FROM health) SELECT count(*) FROM r a JOIN r b USING (x)") ==
          "3");
    CHECK(rolls_for("WITH r(x) AS (SELECT roll()) SELECT * FROM r, r again UNION SELECT x, x FROM r") == 1);
    CHECK(rolls_for("WITH r(x) AS (SELECT roll()), s AS (SELECT * FROM r) SELECT * FROM s, r") == 1);
    CHECK(rolls_for("WITH r(x) AS (SELECT roll()) SELECT (SELECT x + entity FROM r) FROM health") == 1);
    CHECK(rolls_for("WITH r(x) AS (SELECT roll()) UPDATE health SET hp = (SELECT x FROM r) RETURNING (SELECT "
                    "x FROM r)") == 1);
    CHECK(rolls_for("WITH r(x) AS NOT MATERIALIZED (SELECT roll()) SELECT * FROM r, r again") == 2);
    CHECK(rows(world,
               "SELECT (WITH r(x) AS (SELECT h.entity) SELECT a.x + (SELECT x FROM r) FROM r a) FROM health "
               "h") == "2;4;6");

    Statement twice = *world.prepare("WITH r(x) AS (SELECT ?) SELECT a.x + b.x FROM r a, r b");
    for (const int value : {1, 2}) CHECK(twice.run({value})->rows[0][0] == 2 * value);
}

TEST_CASE("a recursion without end stops at a LIMIT outside it, however often it is used") {
    TestWorld world;
    CHECK(rows(world,
               "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n), d AS (SELECT 2 * i AS i "
               "FROM n) "
               "SELECT (SELECT i FROM d WHERE i > 5), (SELECT i FROM d WHERE i > 8)") == "6|10");
}

TEST_CASE("entries that each use the one before twice cost little, up to the limit of depth") {
    TestWorld world;
    const auto chain = [](int length, bool names_each) {
        std::string entries = "WITH q0(x) AS (SELECT 1)";
        std::string outputs;
        for (int i = 1; i <= length; ++i) {
            entries += fmt::format(", q{}(x) AS (SELECT a.x + b.x FROM q{} a, q{} b)", i, i - 1, i - 1);
            if (names_each) outputs += fmt::format("(SELECT x FROM q{}), ", i);
        }
        return fmt::format("{} SELECT {}x FROM q{}", entries, outputs, length);
    };
    const int length = is_web ? 10 : 40;
    CHECK(rows(world, chain(length, false)) == std::to_string(std::int64_t{1} << length));
    CHECK(fails(world.sql(chain(400, true)), ErrorCode::limit, "nested"));
}

TEST_CASE("affinity lasts through compounds, copies and foreign keys") {
    agree({"CREATE TABLE code (c TEXT)", "CREATE TABLE num (n INTEGER, r REAL)",
           "INSERT INTO code VALUES ('3')", "INSERT INTO num VALUES (8, 2)",
           "SELECT c FROM (SELECT c FROM code UNION ALL SELECT n FROM num) WHERE c > 6",
           "CREATE TABLE copy AS SELECT c, n, r FROM code, num",
           "SELECT count(*) FROM copy WHERE c = 3 AND n = '8' AND r = '2'",
           "INSERT INTO copy VALUES (4, '5', 6)", "SELECT typeof(c), typeof(n), typeof(r) FROM copy",
           "CREATE TABLE parent (id INTEGER PRIMARY KEY, a, b, UNIQUE (a, b))",
           "INSERT INTO parent VALUES (1, 2, 3)",
           ("CREATE TABLE child (id TEXT REFERENCES parent (id) ON DELETE CASCADE, x, y, "
            "FOREIGN KEY (y, x) REFERENCES parent (b, a))"),
           "INSERT INTO child VALUES (1, 2, 3)", "INSERT INTO child VALUES (1, 3, 2)",
           "INSERT INTO child VALUES (2, 2, 3)", "SELECT * FROM child", "DELETE FROM parent",
           "SELECT count(*) FROM child"});
}

TEST_CASE("views and checks follow a rename, and leave other names alone") {
    agree(
        {"CREATE TABLE unit (hp INTEGER CHECK (unit.hp > 0), abs INTEGER CHECK (abs(abs) < 9), team)",
         "CREATE TABLE wall (hp, unit)", "INSERT INTO unit VALUES (5, 1, 1)",
         "INSERT INTO wall VALUES (50, 2)",
         R"(CREATE VIEW a AS SELECT unit.hp AS hp, w.hp AS thick, (SELECT max(hp) FROM wall) AS most FROM wall w, unit WHERE"unit"."hp"IN (5))",
         "CREATE VIEW b AS WITH unit(hp) AS (SELECT 7) SELECT hp FROM unit",
         "CREATE VIEW c AS SELECT hp FROM unit UNION SELECT unit FROM wall ORDER BY hp",
         "CREATE VIEW d AS SELECT unit.* FROM unit, a ORDER BY unit.abs",
         "CREATE VIEW e AS SELECT unit.hp FROM wall AS unit", "ALTER TABLE unit RENAME hp TO \"hit points\"",
         "ALTER TABLE unit RENAME abs TO size", "ALTER TABLE unit RENAME TO soldier",
         "SELECT * FROM a, b, c, d, e", "INSERT INTO soldier VALUES (0, 1, 1)",
         "INSERT INTO soldier VALUES (1, -9, 1)", "BEGIN", "ALTER TABLE soldier RENAME TO orc", "ROLLBACK",
         "SELECT * FROM a, d"});
}

TEST_CASE("an ALTER that would break a view or another column's check is refused") {
    agree({"CREATE TABLE unit (hp, team, speed, pace CHECK (pace < speed), age, CHECK (age > 0))",
           "CREATE TABLE wall (hp, team)", "INSERT INTO unit VALUES (5, 1, 3, 2, 1)",
           "INSERT INTO wall VALUES (9, 1)", "CREATE VIEW life AS SELECT hp FROM unit",
           "CREATE VIEW alive AS SELECT * FROM life WHERE hp > 0",
           "CREATE VIEW sides AS SELECT count(*) FROM unit JOIN wall USING (team)",
           "ALTER TABLE unit DROP hp", "ALTER TABLE unit RENAME hp TO points",
           "ALTER TABLE unit RENAME team TO side", "ALTER TABLE unit DROP team",
           "ALTER TABLE unit DROP speed", "ALTER TABLE unit DROP age", "ALTER TABLE unit DROP pace",
           "ALTER TABLE unit DROP speed", "SELECT * FROM unit, alive, sides"});
}

TEST_CASE("a column's own rules go with it, also after a rename and a load") {
    TestWorld world;
    REQUIRE_OK(
        world.sql("CREATE TABLE unit (id INTEGER PRIMARY KEY, hp CHECK (hp > id), boss REFERENCES unit)"));
    REQUIRE_OK(world.sql("INSERT INTO unit VALUES (1, 5, 1)"));
    REQUIRE_OK(world.sql("ALTER TABLE unit RENAME hp TO points"));
    TestWorld loaded;
    REQUIRE_OK(load(loaded, *save_to_bytes(world)));
    CHECK(fails(loaded.sql("UPDATE unit SET points = 0"), ErrorCode::constraint));
    CHECK_OK(loaded.sql("ALTER TABLE unit DROP points"));
    CHECK_OK(loaded.sql("ALTER TABLE unit DROP boss"));
    CHECK(rows(loaded, "SELECT * FROM unit") == "1");
}

TEST_CASE("a snapshot keeps the views that it was taken with") {
    TestWorld world;
    REQUIRE_OK(world.sql("CREATE VIEW one AS SELECT 1"));
    const Snapshot before = world.snapshot();
    REQUIRE_OK(world.sql("DROP VIEW one"));
    REQUIRE_OK(world.sql("CREATE VIEW two AS SELECT 2"));
    CHECK_OK(before.sql("SELECT * FROM one"));
    CHECK(fails(before.sql("SELECT * FROM two"), ErrorCode::not_found));
}

TEST_CASE("an upsert sees its own changes through a view, and not through a materialized entry") {
    const char* upsert =
        "INSERT INTO k VALUES (1, 1, 0), (2, 1, 0), (3, 1, 0) ON CONFLICT (id) DO UPDATE SET v = ";
    const std::string through_view = fmt::format("{}(SELECT sum(v) FROM kv WHERE kv.g = excluded.g)", upsert);
    const std::string through_entry = fmt::format(
        "WITH old AS MATERIALIZED (SELECT * FROM k) {}(SELECT sum(v) FROM old WHERE old.id <= excluded.id)",
        upsert);
    agree({"CREATE TABLE k (id INTEGER PRIMARY KEY, g, v)",
           "INSERT INTO k VALUES (1, 1, 1), (2, 1, 2), (3, 1, 3)", "CREATE VIEW kv AS SELECT * FROM k",
           through_view.c_str(), "SELECT * FROM k", through_entry.c_str(), "SELECT * FROM k"});
}

TEST_CASE("a union of mixed types keeps its texts, and joins by its first part's affinity") {
    agree({"CREATE TABLE t (r REAL, s TEXT, i INTEGER)", "INSERT INTO t VALUES (1.5, '007', 7), (2, '3', 3)",
           "SELECT x FROM (SELECT r AS x FROM t UNION ALL SELECT s FROM t)"});
    // SQLite's answer to this depends on its version.
    TestWorld world;
    REQUIRE_OK(world.sql("CREATE TABLE t (s TEXT, i INTEGER)"));
    REQUIRE_OK(world.sql("INSERT INTO t VALUES ('007', 7), ('3', 3)"));
    CHECK(rows(world,
               "SELECT x FROM (SELECT s AS x FROM t UNION ALL SELECT i FROM t) JOIN t ON x = s ORDER BY x") ==
          "3;007;3");
}

TEST_CASE("an enumerator has its number when it is given by name, or comes late in a recursion") {
    TestWorld world;
    REQUIRE_OK(world.sql("CREATE TABLE spell (effect ENUM ('none', 'fire', 'ice', 'both'), word TEXT)"));
    REQUIRE_OK(world.sql("INSERT INTO spell VALUES ('ice', '1')"));
    CHECK(rows(world, "SELECT effect & 'ice', effect & 'none' | 'fire' FROM spell") == "2|1");
    CHECK(world.sql("SELECT effect | ? FROM spell", {"fire"})->rows[0][0] == 3);
    CHECK(
        rows(world,
             "WITH RECURSIVE r(step, e, n) AS (SELECT 0, NULL, NULL UNION ALL SELECT step + 1, effect, e + 0 "
             "FROM r, spell WHERE step < 2) SELECT max(n) FROM r") == "2");
    REQUIRE_OK(world.sql("CREATE TABLE words AS SELECT effect FROM spell UNION ALL SELECT word FROM spell"));
    CHECK(rows(world, "SELECT effect FROM words") == "ice;1");
}

TEST_SUITE_END();
}  // namespace test
