// Scripts that were written for SQLite, and dumps.
#include <tabula/console.hpp>
#include <tabula/sqlite.hpp>

#include "every_type.hpp"
#include "oracle.hpp"

namespace test {
namespace {

struct ScriptWorld : TestWorld {
    /// Returns its errors and notes.
    std::string run(std::string_view script) {
        said.clear();
        console.run_script(script, "mod.sql");
        return said;
    }
    std::string feed(std::string_view text) {
        said.clear();
        console.feed(text);
        console.finish();
        return said;
    }
    std::string dump() {
        printed.clear();
        REQUIRE(feed(".dump\n").empty());
        return printed;
    }

    std::string printed;
    std::string said;
    Console console{*this,
                    {.output = [this](std::string_view text) { printed += text; },
                     .errors = [this](std::string_view text) { said += text; }}};
};

bool mentions(const std::string& text, std::string_view words) {
    if (text.find(words) == std::string::npos) MESSAGE("the text was: ", text);
    return text.find(words) != std::string::npos;
}

constexpr std::string_view guilds = "CREATE TABLE member (guild INT REFERENCES guild ON DELETE CASCADE);\n";

}  // namespace

TEST_SUITE_BEGIN("sql");

TEST_CASE("what was left out does not spoil the statements after it") {
    ScriptWorld world;
    world.run(
        R"(CREATE TABLE t (a INT, b INT AS (a * 2), at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP, UNIQUE (b));
                 CREATE INDEX by_b ON t (b); CREATE INDEX by_size ON t (abs(a)); DROP INDEX by_size; DROP INDEX by_b;
                 INSERT INTO t (a) VALUES (1), (5);)");
    CHECK(mentions(world.run(R"(DELETE FROM t WHERE "b" > 5;)"), "no column"));
    CHECK(mentions(world.run(R"(DELETE FROM t WHERE "rowid" > 1;)"), "no column"));
    CHECK(rows(world, "SELECT a FROM t") == "1;5");
    world.run(
        R"(PRAGMA foreign_keys = OFF; CREATE TABLE u (a TEXT CHECK (a REGEXP 'x'), r INT NOT NULL DEFAULT (random()));
                 CREATE VIEW v AS SELECT * FROM u, json_tree(a); CREATE VIEW w AS SELECT a COLLATE german FROM u WHERE a NOT REGEXP 'y';
                 INSERT INTO u (a) VALUES ('x');)");
    CHECK(rows(world, "SELECT a, r IS NULL FROM u") == "x|1");
}

TEST_CASE("a row may come before its target, and before its target's table") {
    ScriptWorld world;
    const std::string early =
        std::string(guilds) + "INSERT INTO member VALUES (1);\nCREATE TABLE guild (id INT PRIMARY KEY);\n";
    const std::string late = "INSERT INTO guild VALUES (1);\n";
    SUBCASE("in a script") { CHECK(world.run(early + late).empty()); }
    SUBCASE("in a script's other transaction") {
        CHECK(world.run("BEGIN;" + early + "COMMIT; BEGIN;" + late + "END;").empty());
    }
    SUBCASE("with foreign keys off") { CHECK(world.feed("PRAGMA foreign_keys=OFF;" + early + late).empty()); }
    SUBCASE("with them deferred") {
        CHECK(world.feed("BEGIN; PRAGMA defer_foreign_keys = 1;" + early + late + "COMMIT;").empty());
    }
    CHECK_OK(save_to_bytes(world));
    CHECK(mentions(world.feed("INSERT INTO member VALUES (2);"), "no row of guild"));
    CHECK(world.feed("DELETE FROM guild;").empty());
    CHECK(rows(world, "SELECT count(*) FROM member") == "0");
}

TEST_CASE("a target that never comes undoes the script from that row on, unless foreign keys are off") {
    ScriptWorld world;
    const std::string script = std::string(guilds) +
                               "CREATE TABLE guild (id INT PRIMARY KEY);\nINSERT INTO member VALUES "
                               "(1);\nINSERT INTO guild VALUES (2);";
    SUBCASE("on") {
        CHECK(mentions(world.run(script), "from line 3 on are undone"));
        CHECK(rows(world, "SELECT count(*) FROM guild FULL JOIN member") == "0");
    }
    SUBCASE("off") {
        CHECK(mentions(world.run("PRAGMA foreign_keys = OFF;" + script), "the reference is dropped"));
        CHECK(rows(world, "SELECT *, (SELECT count(*) FROM tabula_references) FROM guild, member") ==
              "2|1|0");
    }
    SUBCASE("off, for a game's own table") {
        world.define<Health, Position>();
        REQUIRE_OK(world.sql("ALTER TABLE health ADD FOREIGN KEY (team) REFERENCES guild (id)"));
        CHECK(mentions(world.run("PRAGMA foreign_keys = OFF;" + script + "SPAWN health(team = 9);"),
                       "are undone"));
        CHECK(rows(world, "SELECT count(*) FROM tabula_references") == "2");
    }
    CHECK_OK(save_to_bytes(world));
    CHECK(rows(world, "PRAGMA foreign_keys") == "1");
}

TEST_CASE("with foreign keys off a table can be built again, and no cascade runs") {
    ScriptWorld world;
    CHECK(
        world
            .run(
                std::string(guilds) +
                R"(CREATE TABLE guild (id INT PRIMARY KEY); INSERT INTO guild VALUES (1); INSERT INTO member VALUES (1);
        PRAGMA foreign_keys = OFF; BEGIN;
        CREATE TABLE wider (id INT PRIMARY KEY, name TEXT); INSERT INTO wider SELECT id, 'a' FROM guild;
        DROP TABLE guild; ALTER TABLE wider RENAME TO guild;
        COMMIT; PRAGMA foreign_keys = ON;)")
            .empty());
    CHECK(rows(world, "SELECT name FROM member JOIN guild ON guild = id") == "a");
}

TEST_CASE("what Tabula lacks is left out with a note, and a trigger's body never runs") {
    for (const auto& [statement, words] : std::vector<std::pair<std::string, std::string>>{
             {"CREATE TEMP /* ; */ TRIGGER IF NOT EXISTS wipe AFTER INSERT ON t BEGIN SELECT CASE WHEN 1 "
              "THEN 'END;' END;\n"
              "DELETE FROM t; -- END;\n end",
              "\"wipe\" is a trigger"},
             {"DROP TRIGGER IF EXISTS wipe", "trigger"},
             {"PRAGMA main.journal_mode = WAL", "journal_mode"},
             {"PRAGMA cache_size(-2000)", "cache_size"},
             {"ANALYZE sqlite_schema", "ANALYZE"},
             {"CREATE VIRTUAL TABLE words USING fts5(a)", "virtual table"},
             {"INSERT INTO sqlite_sequence VALUES ('t', 7)", "sqlite_sequence"},
             {"CREATE INDEX some ON t (n) WHERE n > 0", "has a WHERE"},
             {"CREATE INDEX some ON t (abs(n))", "expression"},
             {"CREATE TABLE u (a TEXT COLLATE NOCASE)", "COLLATE"},
             {"CREATE TABLE u (a UNIQUE ON CONFLICT REPLACE)", "ON CONFLICT"},
             {"CREATE TABLE u (a, b INT GENERATED ALWAYS AS (a * (2)) STORED UNIQUE)", "generated"},
             {"CREATE TABLE u (a DEFAULT CURRENT_TIMESTAMP)", "clock"}}) {
        CAPTURE(statement);
        ScriptWorld world;
        REQUIRE(world.run("CREATE TABLE t (n INT); INSERT INTO main.t VALUES (1);").empty());
        CHECK(!world.sql(statement).ok());
        const std::string said = world.run(statement + ";\nINSERT INTO t VALUES (2);");
        CHECK((said.starts_with("note in mod.sql, line 1") && mentions(said, words)));
        CHECK(rows(world, "SELECT n FROM t") == "1;2");
    }
    ScriptWorld world;
    world.run("CREATE TABLE t (n INT); INSERT INTO t VALUES (1);");
    CHECK(mentions(world.feed("CREATE TRIGGER wipe AFTER INSERT ON t BEGIN SELECT 1; DELETE FROM t;"),
                   "the END of the trigger"));
    CHECK(rows(world, "SELECT n FROM t") == "1");
}

TEST_CASE("double quotes hold a text where no column can be meant, and in a script where none is") {
    ScriptWorld world;
    CHECK(
        world
            .feed(
                R"(CREATE TABLE t (a TEXT DEFAULT "it's", b TEXT DEFAULT none); INSERT INTO t (b) VALUES ("b");)")
            .empty());
    CHECK(mentions(world.feed(R"(UPDATE t SET a = "x";)"), "single quotes"));
    CHECK(mentions(world.run(R"(UPDATE t SET b = "b" || "c" WHERE a = "it's";
        CREATE TABLE u (k TEXT CHECK (k IN ("on", "off"))); CREATE VIEW v AS SELECT "a", "it's" = a FROM t;)"),
                   R"(no column is called "c")"));
    TestWorld loaded;
    CHECK(load(loaded, *save_to_bytes(world))->notes.empty());
    CHECK(rows(loaded, "SELECT * FROM v, t") == "it's|1|it's|bc");
    CHECK(fails(loaded.sql("INSERT INTO u VALUES ('k')"), ErrorCode::constraint));
}

TEST_CASE("a dump's own tables take the values that SQLite let them have") {
    ScriptWorld world;
    const std::string said = world.feed(R"(PRAGMA foreign_keys=OFF; BEGIN TRANSACTION;
        CREATE TABLE unit (id INTEGER PRIMARY KEY AUTOINCREMENT, cost INTEGER CHECK (date(cost)), icon TEXT, made DEFAULT (datetime('now')), kin INT DEFAULT 'none');
        INSERT INTO unit VALUES(1,5,unistr('a\u000ab'),0,0); INSERT INTO unit VALUES(2,'',X'00',0,0);
        CREATE VIEW outer_view AS SELECT * FROM inner_view; CREATE VIEW inner_view AS SELECT quote(cost), hex(icon) FROM unit;
        DELETE FROM sqlite_sequence; INSERT INTO sqlite_sequence VALUES('unit',2); COMMIT;)");
    CHECK((world.console.failures() == 0 && mentions(said, "takes any value")));
    CHECK(rows(world, "SELECT * FROM outer_view") == "5|610A62;''|00");
    CHECK(mentions(world.feed("CREATE TABLE own (n INTEGER); INSERT INTO own VALUES ('');"), "error"));
}

TEST_CASE("a dump gives the same rows in Tabula and in SQLite, and the same dump again") {
    ScriptWorld world;
    Everything all;
    all.text = "two\nlines\r\n'; DROP TABLE x; --";
    all.u64 = ~std::uint64_t{0};
    all.f32 = 0.1F;
    all.other = world.spawn(Builder().add(Frozen{}));
    world.remove<Frozen>(all.other);
    world.spawn(all, Position{std::numeric_limits<float>::infinity(), 2}, Inactive{});
    world.spawn(Label{std::string("a\0b\xff\x1b", 5)}, Frozen{});
    world.spawn(Label{"\\n\n"});
    world.spawn_local(Label{"local"});
    world.set(Clock{0.25F});
    world.index(&Position::x);
    REQUIRE(
        world
            .run(
                R"(CREATE CONTENT TABLE "or der" (id INTEGER PRIMARY KEY, kind ENUM ('a''b', 'c') DEFAULT 'c', steps LIST(INT32));
        CREATE TABLE line (of INTEGER REFERENCES "or der" ON UPDATE CASCADE, n REAL CHECK (n > 0), UNIQUE (of, n));
        CREATE TABLE aim (entity, at ENTITY REFERENCES ENTITY ON DELETE DESTROY);
        INSERT INTO "or der" VALUES (2, 'a''b', '[1]'), (1, 'c', NULL); INSERT INTO line VALUES (2, 1e-300);
        SPAWN aim(at = entity) FROM line; CREATE INDEX by_n ON line (n);
        CREATE VIEW z AS SELECT * FROM line -- all
        ; CREATE VIEW a AS SELECT * FROM z; CREATE TRANSIENT TABLE scratch (n);)")
            .empty());
    const std::string dump = world.dump();
    CAPTURE(dump);

    ScriptWorld again;
    CHECK(again.run(dump).empty());
    CHECK(again.dump() == dump);
    Oracle oracle;
    oracle.run(dump);
    world.query<Label>().each(
        [&](Entity entity, const Label&) { entity.is_local() ? world.commands().destroy(entity) : void(); });
    world.commands().apply();
    for (const char* query :
         {"SELECT text, f32, other FROM everything", "SELECT * FROM position JOIN inactive USING (entity)",
          "SELECT * FROM clock", "SELECT entity, hex(text) FROM label", "SELECT * FROM \"or der\"",
          "SELECT of, n FROM a JOIN aim"}) {
        check_agreement(world, oracle, query);
        check_agreement(again, oracle, query);
    }
    CHECK(rows(again, "SELECT u64 FROM everything") == "18446744073709551615");
    CHECK(again.alive(all.other));
    CHECK(fails(again.sql("INSERT INTO \"or der\" (kind) VALUES ('x')"), ErrorCode::mismatch));

    ScriptWorld game;
    game.define<Everything, Position, Label, Frozen, Clock>();
    CHECK(game.run(dump).empty());
    CHECK(game.query<Label>().count() == 2);
}

TEST_SUITE_END();

}  // namespace test
