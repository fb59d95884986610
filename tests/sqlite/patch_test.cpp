// Saves from other versions of a game.
#include <algorithm>

#include <tabula/sqlite.hpp>

#include "support.hpp"

namespace test {
namespace {

enum class Side : std::uint8_t { green, crimson, blue };
struct Vitals {
    int points = 0;
    Side side = Side::green;
    int armour = 3;
};
TABULA_ENUM(Side, green, crimson, blue);
TABULA_TABLE(Vitals, "vitals", points, side, armour);

struct Spot {
    int x = 0, y = 0;
};
struct Tile {
    Spot at;
    bool pos_locked = false;
    int height = 0;
};
struct Walker {
    Spot home, pos, previous;
    int life = 0, cap = 0;
};
TABULA_STRUCT(Spot, x, y);
TABULA_TABLE(Tile, "tile", at, pos_locked, height);
TABULA_TABLE(Walker, "walker", home, pos, previous, life, cap);

Bytes save_of(std::string_view script) {
    TestWorld world;
    Console console(world, {});
    console.run_script(script, "setup");
    REQUIRE(console.failures() == 0);
    return *save_to_bytes(world);
}

}  // namespace

TEST_SUITE_BEGIN("sqlite");

TEST_CASE("an old save takes a new column and a new index at once, but not a unique one over duplicates") {
    const Bytes old = save_of(
        "CREATE TABLE vitals (side ENUM ('blue', 'green'), points); INSERT INTO vitals VALUES ('blue', 1), "
        "('green', 1)");
    TestWorld game;
    game.index(&Vitals::armour);
    const Report report = *load(game, old);
    CHECK(report.notes ==
          std::vector<std::string>{"vitals.armour is not in the save, and takes its default"});
    CHECK(game.find<Vitals>(game.lookup(&Vitals::armour, 3))->side == Side::blue);
    CHECK(rows(game, "SELECT count(*) FROM vitals WHERE armour = 3") == "2");

    TestWorld strict;
    strict.unique(&Vitals::points);
    const Entity unit = strict.spawn(Vitals{9});
    const std::uint64_t before = strict.checksum();
    CHECK(fails(load(strict, old), ErrorCode::constraint,
                "vitals: entities 1 and 2 would both have points = 1"));
    CHECK(strict.checksum() == before);
    CHECK(strict.lookup(&Vitals::points, 9) == unit);
}

TEST_CASE("patches apply in order, and once") {
    const Bytes old = save_of(R"(CREATE TABLE health (hp UINT8, team ENUM ('red', 'blue'), shielded BOOL8);
                                 INSERT INTO health VALUES (200, 'red', 1), (1, 'blue', 0))");
    TestWorld game;
    game.define<Vitals>();
    REQUIRE_OK(add_patch(
        game, {.number = 5,
               .sql = "UPDATE vitals SET points = points * 10, side = iif(shielded, side, 'green');\n"
                      "ALTER TABLE vitals DROP COLUMN shielded"}));
    REQUIRE_OK(add_patch(game, {1,
                                {{.table = "health", .to = "vitals"},
                                 {.table = "vitals", .column = "hp", .to = "points"},
                                 {.table = "vitals", .column = "team", .to = "side"},
                                 {"vitals", "side", "red", "crimson"},
                                 {.table = "never saved", .to = "anything"}}}));
    const Result<Report> report = load(game, old, {.refuse_edited = true});
    REQUIRE_OK(report);
    CHECK(report->notes.at(1) == "applied patch 5");
    CHECK(rows(game, "SELECT * FROM vitals") == "1|2000|crimson|3;2|10|green|3");

    TestWorld tool;
    REQUIRE_OK(load(tool, *save_to_bytes(game)));
    const Bytes current = *save_to_bytes(tool);
    CHECK(load(game, current)->notes.empty());
    CHECK(rows(game, "SELECT sum(points) FROM vitals") == "2010");

    TestWorld older;
    older.define<Vitals>();
    CHECK(fails(load(older, current), ErrorCode::invalid, "patch 5"));

    CHECK(fails(add_patch(game, {.number = 5}), ErrorCode::invalid));
    CHECK(fails(add_patch(game, {.number = 6, .sql = "UPDAT x"}), ErrorCode::syntax));
    REQUIRE_OK(add_patch(game, {.number = 6, .sql = "DELETE FROM vitals;\nSELECT nope"}));
    CHECK(fails(load(game, current), ErrorCode::not_found, "patch 6: line 2: no column"));
    CHECK(rows(game, "SELECT sum(points) FROM vitals") == "2010");
}

TEST_CASE("a removed mod's tables and columns survive a load and a save") {
    const Bytes modded = save_of(R"(CREATE TABLE health (entity, hp, team, mana UINT8 NOT NULL DEFAULT 9);
        CREATE TABLE spell (caster ENTITY REFERENCES ENTITY ON DELETE DESTROY); CREATE SINGLETON TABLE clock (dt, moon TEXT);
        INSERT INTO health VALUES (1, 1, 1, 50), (2, 2, 2, 60); INSERT INTO spell VALUES (1), (2); UPDATE clock SET dt = 1, moon = 'full')");
    TestWorld game;
    game.define<Health, Clock>();
    CHECK(load(game, modded)->notes.size() == 2);
    game.destroy(Entity::from_id(2));
    game.spawn(Health{3, 3});
    const Bytes plain = *save_to_bytes(game);
    const std::uint64_t checksum = game.checksum();
    REQUIRE_OK(load(game, plain));
    CHECK(game.checksum() == checksum);

    TestWorld with_mod;
    REQUIRE_OK(load(with_mod, plain, {.refuse_edited = true}));
    CHECK(rows(with_mod, "SELECT hp, mana, moon FROM health, clock") == "1|50|full;3|9|full");
    CHECK(rows(with_mod, "SELECT caster FROM spell") == "1");

    REQUIRE_OK(load(game, save_of("")));
    CHECK(rows(game, "SELECT name FROM tabula_tables") == "clock;health;inactive");
}

TEST_CASE("a patch finds the tables and columns that came without one") {
    TestWorld game;
    game.define<Vitals, Health>();
    game.set_sql_limits({.seconds = 0, .bytes = 1});
    REQUIRE_OK(add_patch(game, {.number = 1,
                                .sql = "UPDATE vitals SET armour = armour + points; INSERT INTO health "
                                       "(entity, team) SELECT entity, 4 FROM vitals"}));
    REQUIRE_OK(load(game, save_of("CREATE TABLE vitals (points); INSERT INTO vitals VALUES (10)")));
    CHECK(game.find<Vitals>(Entity::from_id(1))->armour == 13);
    CHECK(*game.find<Health>(Entity::from_id(1)) == Health{100, 4});
}

TEST_CASE("a save's rules follow a rename and wait for their content, and its views go with it") {
    const Bytes modded =
        save_of(R"(CREATE CONTENT TABLE item (id TEXT PRIMARY KEY); INSERT INTO item VALUES ('a');
        CREATE TABLE old (entity, points UNIQUE); CREATE VIEW v AS SELECT * FROM old;
        CREATE TABLE loot (item REFERENCES item, worth REFERENCES old (points), kind CHECK (kind IN (1, 2, 3, 4, 5, 6, 7, 8, 9, 10))))");
    TestWorld tool;
    CHECK(load(tool, modded)->notes.empty());
    TestWorld game;
    game.unique(&Vitals::points);
    REQUIRE_OK(game.sql("CREATE CONTENT TABLE item (id TEXT PRIMARY KEY)"));
    REQUIRE_OK(add_patch(game, {1, {{.table = "old", .to = "vitals"}}}));
    REQUIRE_OK(load(game, *save_to_bytes(tool)));
    for (const char* column : {"item", "worth", "kind"})
        CHECK(fails(game.sql(std::string("SPAWN loot(").append(column).append(" = 99)")),
                    ErrorCode::constraint));
    CHECK(rows(game, "SELECT count(*) FROM v") == "0");
    REQUIRE_OK(load(game, save_of("CREATE TABLE v (a)")));
}

TEST_CASE(
    "content that an update changed keeps its entities, and what it lost takes its references' actions") {
    const auto start = [](World& world, const char* script) {
        Console console(world, {});
        console.run_script(
            R"(CREATE CONTENT TABLE item (id INTEGER, code TEXT, effect ENTITY); CREATE CONTENT SINGLETON TABLE rules (first ENTITY);
            CREATE TABLE held (item INTEGER REFERENCES item (id) ON DELETE CASCADE, what ENTITY REFERENCES ENTITY ON DELETE SET NULL);)",
            "tables");
        console.run_script(script, "content");
        REQUIRE(console.failures() == 0);
    };
    TestWorld before;
    start(
        before,
        R"(ALTER TABLE item ADD UNIQUE (id); CREATE PREFAB fire AS inactive; INSERT INTO item (id) VALUES (1), (2);
        INSERT INTO held SELECT id, entity FROM item; INSERT INTO held SELECT NULL, entity FROM item WHERE id = 1)");
    TestWorld after;
    start(
        after,
        R"(ALTER TABLE item ADD UNIQUE (code); ALTER TABLE item ADD UNIQUE (id); CREATE PREFAB boss AS inactive; CREATE PREFAB fire AS inactive;
        INSERT INTO item SELECT length(name) - 1 - (name = 'fire'), name, entity FROM prefab ORDER BY name DESC;
        UPDATE rules SET first = (SELECT entity FROM item WHERE id = 2))");
    REQUIRE_OK(load(after, *save_to_bytes(before)));
    CHECK(rows(after, "SELECT id, name FROM item LEFT JOIN prefab ON prefab.entity = effect ORDER BY id") ==
          "2|fire;3|NULL");
    CHECK(
        rows(after, "SELECT item, id, what = first FROM held LEFT JOIN item ON item.entity = what, rules") ==
        "2|2|1;NULL|NULL|NULL");
}

TEST_CASE("renaming a member renames all its columns, and no other member's") {
    TestWorld game;
    game.define<Tile>();
    REQUIRE_OK(add_patch(game, {1, {{.table = "tile", .column = "pos", .to = "at"}}}));
    REQUIRE_OK(add_patch(game, {2, {{.table = "tile", .column = "pos_level", .to = "height"}}}));
    CHECK(load(game, save_of("CREATE TABLE tile (pos_x, pos_y, pos_locked, pos_level); INSERT INTO tile "
                             "VALUES (3, 4, 1, 5)"))
              ->notes.size() == 2);
    CHECK(rows(game, "SELECT at_x, at_y, pos_locked, height FROM tile") == "3|4|1|5");
}

TEST_CASE("a table that only the save has keeps its types and rules through a patch") {
    const Bytes modded = save_of(R"(
        CREATE TABLE mod (n INT32 NOT NULL CHECK (mod.n > 0), tag TEXT UNIQUE, e ENUM ('a', 'b') DEFAULT 'a', small UINT8, old CHECK (old > 0));
        CREATE TABLE other (tag REFERENCES mod (tag)); CREATE INDEX by_e ON mod (e); CREATE VIEW gone AS SELECT 1;
        CREATE VIEW tags AS SELECT mod.tag, other.tag FROM other, mod;
        INSERT INTO mod VALUES (1, 'x', 'a', 200, 1); INSERT INTO other VALUES ('x'))");
    TestWorld game;
    REQUIRE_OK(add_patch(
        game, {1,
               {{.table = "mod", .column = "tag", .to = "label"},
                {"mod", "e", "a", "first"},
                {.table = "mod", .to = "addon"}},
               "ALTER TABLE addon RENAME n TO number; ALTER TABLE addon DROP old; UPDATE addon SET small = 2 "
               "* small; DROP VIEW gone; "
               "BEGIN; ALTER TABLE addon RENAME label TO undone; ROLLBACK; CREATE TABLE fresh (id UNIQUE)"}));
    CHECK(load(game, modded)->notes ==
          std::vector<std::string>{"applied patch 1",
                                   "addon.small no longer has its declared type: a patch stored 400 in it"});
    TestWorld later;
    REQUIRE_OK(load(later, *save_to_bytes(game)));
    for (const char* row : {"2, 'x', 'b'", "'abc', 'y', 'b'", "NULL, 'y', 'b'", "0, 'y', 'b'", "2, 'y', 'a'"})
        CHECK(!later.sql(std::string("INSERT INTO addon (number, label, e) VALUES (") + row + ")"));
    CHECK(rows(later, "INSERT INTO addon (number) VALUES (2) RETURNING e") == "first");
    CHECK(fails(later.sql("INSERT INTO other VALUES ('y')"), ErrorCode::constraint));
    CHECK(fails(later.sql("INSERT INTO fresh VALUES (1), (1)"), ErrorCode::constraint));
    CHECK(fails(later.sql("SELECT * FROM gone"), ErrorCode::not_found));
    CHECK(rows(later, "SELECT * FROM tags") == "x|x;NULL|x");
    CHECK_OK(later.sql("DROP INDEX by_e"));
}

TEST_CASE("renaming a member takes no other member's columns, and leaves its name free") {
    const Bytes old = save_of(
        "CREATE TABLE walker (pos_x, pos_y, pos_old_x, pos_old_y, hp_max); INSERT INTO walker VALUES (1, 2, "
        "3, 4, 9)");
    TestWorld game;
    game.define<Walker>();
    REQUIRE_OK(add_patch(game, {1,
                                {{.table = "walker", .column = "pos", .to = "home"},
                                 {.table = "walker", .column = "pos_old", .to = "previous"},
                                 {.table = "walker", .column = "hp", .to = "life"}},
                                "ALTER TABLE walker RENAME hp_max TO cap"}));
    REQUIRE_OK(load(game, old));
    CHECK(rows(game, "SELECT home_x, home_y, pos_x, previous_x, previous_y, cap FROM walker") ==
          "1|2|0|3|4|9");
}

TEST_CASE("a patch computes with an enumerator's number, and says where its old name stays") {
    const Bytes old = save_of(
        "CREATE TABLE ward (kind ENUM ('none', 'fire', 'ice', 'both'), n); INSERT INTO ward VALUES ('fire', "
        "0); "
        "CREATE VIEW hot AS SELECT * FROM ward WHERE kind = 'fire'");
    TestWorld game;
    REQUIRE_OK(add_patch(game, {1,
                                {{"ward", "kind", "fire", "flame"}},
                                "UPDATE ward SET n = CAST(kind AS INTEGER), kind = kind | 2"}));
    const Report report = *load(game, old);
    CHECK(rows(game, "SELECT kind, n FROM ward") == "both|1");
    CHECK(std::ranges::any_of(report.notes, [](const std::string& note) {
        return note.find("the old name in CREATE VIEW hot") != std::string::npos;
    }));
}

TEST_CASE("a table that a patch builds again keeps its rules") {
    const Bytes old = save_of("CREATE TABLE ore (id INTEGER PRIMARY KEY, n); INSERT INTO ore VALUES (1, 9)");
    TestWorld game;
    REQUIRE_OK(
        add_patch(game, {1,
                         {},
                         "CREATE TABLE twice AS SELECT entity, id, n * 2 AS n FROM ore; DROP TABLE ore; "
                         "ALTER TABLE twice RENAME TO ore"}));
    REQUIRE_OK(load(game, old));
    CHECK(fails(game.sql("INSERT INTO ore (id) VALUES (1)"), ErrorCode::constraint, "id"));
}

TEST_SUITE_END();
}  // namespace test
