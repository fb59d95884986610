#include <cmath>
#include <cstdlib>

#include <tabula/sqlite.hpp>

#include "every_type.hpp"
#include "oracle.hpp"

namespace test {
namespace {

struct Item {
    int price = 0;
    Entity upgrade = {};
};
struct Pointer {
    Entity target;
};
struct Handle {
    int id = 0;
};
TABULA_TABLE(Item, content("item"), price, upgrade);
TABULA_TABLE(Pointer, "pointer", target);
TABULA_TABLE(Handle, transient("handle"), id);

void fill_with_extremes(World& world) {
    Everything low;
    low.i8 = INT8_MIN;
    low.i64 = INT64_MIN;
    low.f32 = -0.0F;
    low.f64 = -HUGE_VAL;
    low.text = std::string("a\0b\xFF", 4);
    low.nickname = "";
    low.pos.x = std::numeric_limits<float>::denorm_min();
    Everything high;
    high.flag = true;
    high.i64 = INT64_MAX;
    high.u32 = UINT32_MAX;
    high.u64 = UINT64_MAX;
    high.f32 = std::numeric_limits<float>::max();
    high.f64 = std::nan("");
    high.text = "0106";
    high.bytes = {std::byte{0}, std::byte{255}};
    high.mood = std::bit_cast<elsewhere::Mood>(std::uint8_t{99});
    high.maybe = 0;
    high.last_mood = elsewhere::Mood::angry;
    high.other = world.spawn(low);
    world.spawn(high, Frozen{});
    world.set(Clock{-0.0F});
}

}  // namespace

TEST_SUITE_BEGIN("sqlite");

TEST_CASE("every value comes back exactly, with or without the game's types") {
    const TempFolder folder;
    TestWorld world;
    fill_with_extremes(world);
    REQUIRE_OK(save(world, folder / "a.db"));

    TestWorld tool;
    REQUIRE_OK(load(tool, folder / "a.db"));
    CHECK(tool.checksum() == world.checksum());
#ifdef _WIN32
    const std::filesystem::path odd = folder / "b#%.db";
#else
    const std::filesystem::path odd = folder / "b?#%.db";
#endif
    REQUIRE_OK(save(tool, odd));

    TestWorld game;
    game.define<Everything, Clock, Frozen>();
    REQUIRE_OK(load(game, odd));
    CHECK(game.checksum() == world.checksum());
    CHECK(game.sql("SELECT * FROM everything")->rows == world.sql("SELECT * FROM everything")->rows);
    CHECK(std::signbit(game.find<Clock>()->dt));
    CHECK(game.timeline() == 1);
    CHECK(folder.file_count() == 2);

    Oracle file(folder / "a.db");
    check_agreement(
        world, file,
        "SELECT entity, flag, i64, text, bytes, other, maybe, nickname, last_mood, pos_x FROM everything");
}

TEST_CASE("a loaded world gives out the keys that the original would") {
    const TempFolder folder;
    TestWorld world;
    const std::vector<Entity> units = *world.spawn_many(1500, Health{}, Position{});
    world.destroy(world.spawn(Label{"gone"}));
    world.spawn();
    for (std::size_t i = 0; i < 200; ++i) world.destroy(units[i * 37 % 1500]);
    world.spawn_many(50, Position{}, Health{}).ok();
    REQUIRE_OK(save(world, folder / "a.db"));

    TestWorld other;
    const auto query = other.query<Health, Position>();
    other.spawn(Velocity{}, Label{});
    REQUIRE_OK(load(other, folder / "a.db"));
    REQUIRE_OK(load(other, folder / "a.db"));
    CHECK(query.count() == 1350);
    CHECK(other.query<Velocity>().count() == 0);
    for (int i = 0; i < 700; ++i) {
        REQUIRE(other.spawn(Health{}, Position{}) == world.spawn(Health{}, Position{}));
        REQUIRE(other.spawn(Label{}) == world.spawn(Label{}));
    }
    CHECK(other.checksum() == world.checksum());
}

TEST_CASE("a load keeps content and drops transient rows") {
    const TempFolder folder;
    TestWorld world;
    const Entity sword = world.spawn(Item{10});
    const Entity unit = world.spawn(Health{}, Handle{5});
    REQUIRE_OK(save(world, folder / "a.db"));
    world.set(sword, Item{20});
    world.spawn(Item{30});
    REQUIRE_OK(load(world, folder / "a.db"));
    CHECK(world.find<Item>(sword)->price == 20);
    CHECK(rows(world, "SELECT price FROM item") == "20;30");
    CHECK(world.tables_of(unit) == std::vector<std::string>{"health"});
}

TEST_CASE("a load that fails says where, and changes nothing") {
    const TempFolder folder;
    TestWorld world;
    world.spawn_many(3, Health{}).ok();
    REQUIRE_OK(save(world, folder / "a.db"));
    world.spawn(Position{});
    const std::uint64_t before = world.checksum();
    const auto after = [&](const std::string& edit) {
        std::filesystem::remove(folder / "b.db");
        std::filesystem::copy(folder / "a.db", folder / "b.db");
        Oracle(folder / "b.db").run(edit);
        return load(world, folder / "b.db");
    };
    CHECK(fails(after("UPDATE health SET hp = 'lots' WHERE entity = 2"), ErrorCode::mismatch,
                "table health: entity 2: 'lots' does not fit the int32 column \"hp\""));
    CHECK(fails(after("INSERT INTO health VALUES (-5, 1, 1)"), ErrorCode::mismatch, "not a key"));
    CHECK(fails(after("INSERT INTO health VALUES (4000000000, 1, 1)"), ErrorCode::limit));
    CHECK(fails(after("UPDATE tabula_pages SET slots = x'00'"), ErrorCode::corrupt));
    CHECK(fails(after("DROP TABLE tabula_columns"), ErrorCode::corrupt, "tabula_columns"));
    CHECK(fails(after("UPDATE tabula_pages SET page = 1 << 40"), ErrorCode::limit));
    CHECK(fails(after("PRAGMA user_version = 3"), ErrorCode::invalid, "format 3"));
    CHECK(fails(after("PRAGMA application_id = 0"), ErrorCode::invalid, "not a Tabula save"));
    CHECK(fails(load(world, folder / "missing.db"), ErrorCode::not_found, "missing.db"));
    std::filesystem::resize_file(folder / "a.db", std::filesystem::file_size(folder / "a.db") - 10);
    CHECK(fails(load(world, folder / "a.db"), ErrorCode::corrupt));
    CHECK(world.checksum() == before);
    CHECK(world.timeline() == 0);
}

TEST_CASE("a save replaces the old file, even one with a stale log beside it") {
    const TempFolder folder;
    TestWorld world;
    const Entity unit = world.spawn(Health{1, 0});
    REQUIRE_OK(save(world, folder / "live.db"));
    {
        Oracle editor(folder / "live.db");
        editor.run("PRAGMA journal_mode = WAL; UPDATE health SET hp = 2");
        std::filesystem::copy(folder / "live.db", folder / "a.db");
        std::filesystem::copy(folder / "live.db-wal", folder / "a.db-wal");
    }
    world.set(unit, Health{3, 0});
    REQUIRE_OK(save(world, folder / "a.db"));
    REQUIRE_OK(load(world, folder / "a.db"));
    CHECK(world.find<Health>(unit)->hp == 3);
    REQUIRE_OK(load(world, folder / "live.db"));
    CHECK(folder.file_count() == 2);

    CHECK(fails(save(world, folder / "no/such.db"), ErrorCode::io, "no/such.db"));
    world.commands().destroy(unit);
    CHECK(fails(save(world, folder / "a.db"), ErrorCode::busy));
}

TEST_CASE(
    "numbers that SQLite cannot hold survive in columns of any type, in metadata, and in unique columns") {
    const std::vector<Value> odd = {std::nan(""), "NaN",        UINT64_MAX, "18446744073709551615",
                                    -0.0,         std::nan(""), "",         Bytes{}};
    TestWorld world;
    REQUIRE_OK(world.sql("CREATE TABLE t (v UNIQUE)"));
    Metadata metadata;
    for (const Value& value : odd) {
        REQUIRE_OK(world.sql("INSERT INTO t VALUES (?)", {value}));
        metadata[std::to_string(metadata.size())] = value;
    }
    const Bytes bytes = *save_to_bytes(world, {metadata});
    CHECK(*read_metadata(bytes) == metadata);
    TestWorld other;
    const Report report = *load(other, bytes, {.refuse_edited = true});
    CHECK(report.metadata == metadata);
    CHECK(report.notes.empty());
    CHECK(other.sql("SELECT * FROM t")->rows == world.sql("SELECT * FROM t")->rows);
}

TEST_CASE("the version 1 fixture loads whole") {
    TestWorld world;
    fill_with_extremes(world);
    REQUIRE_OK(world.sql("CREATE TABLE loose (n NUMERIC UNIQUE, a ANY DEFAULT 'x')"));
    REQUIRE_OK(world.sql("INSERT INTO loose VALUES (?, ?), (1.5, x'00')", {UINT64_MAX, std::nan("")}));
    if (const char* path = std::getenv("TABULA_NEW_FIXTURE"))
        REQUIRE_OK(save(world, path, {{{"name", "fixture"}}}));

    TestWorld game;
    game.define<Everything, Clock, Frozen>();
    const Result<Report> report = load(game, TABULA_FIXTURES "/version_1.db", {.refuse_edited = true});
    REQUIRE_OK(report);
    CHECK(report->metadata.at("name") == "fixture");
    CHECK(diff(world.snapshot(), game.snapshot()).empty());
    CHECK(fails(game.sql("INSERT INTO loose (n) VALUES (1.5)"), ErrorCode::constraint));
}

TEST_CASE("saved keys never point at a stranger") {
    TestWorld world;
    const Entity live = world.spawn(Health{});
    const Entity dead = world.spawn(Health{});
    world.destroy(dead);
    REQUIRE(world.spawn(Health{}).slot() == dead.slot());
    const Entity left_out = world.spawn(Handle{1});
    for (const Entity target : {live, dead, left_out}) world.spawn(Pointer{target});
    TestWorld other;
    other.define<Health, Pointer, Handle>();
    REQUIRE_OK(load(other, *save_to_bytes(world)));
    for (int i = 0; i < 1000; ++i) other.spawn(Health{}), other.spawn(Handle{}), other.spawn();
    CHECK(other.has<Health>(live));
    CHECK(!other.alive(dead));
    CHECK(other.tables_of(left_out).empty());
    CHECK(rows(other, "SELECT count(*) FROM pointer JOIN health ON health.entity = target") == "1");
}

TEST_CASE("keys of content rows follow their unique values, through a tool too") {
    TestWorld old_game;
    old_game.unique(&Item::price);
    const Entity gone = old_game.spawn(Item{10});
    const Entity kept = old_game.spawn(Item{20});
    const Entity owner = old_game.spawn(Pointer{kept});
    TestWorld tool;
    REQUIRE_OK(load(tool, *save_to_bytes(old_game)));

    TestWorld game;
    game.define<Pointer>();
    game.unique(&Item::price);
    const Entity upgrade = game.spawn(Item{20});
    game.spawn(Item{5, upgrade});
    REQUIRE_OK(load(game, *save_to_bytes(tool)));
    CHECK(game.find<Item>(game.find<Pointer>(owner)->target)->price == 20);
    CHECK(!game.has<Item>(gone));
    CHECK(game.find<Item>(game.lookup(&Item::price, 5))->upgrade == kept);
}

TEST_CASE("a save declares its keys, indexes and references, and a tool gets them back") {
    const TempFolder folder;
    TestWorld world;
    Console(world, {}).run_script(R"(
        CREATE TABLE kind (id INTEGER PRIMARY KEY, name TEXT NOT NULL DEFAULT 'it''s' CHECK (name <> ''), mood ENUM ('calm', 'angry'));
        CREATE TABLE unit (entity, kind INTEGER REFERENCES kind ON DELETE CASCADE, x REAL, y REAL, boss ENTITY REFERENCES ENTITY ACYCLIC);
        CREATE SPATIAL INDEX kind ON unit (x, y) CELL 0.1;
        CREATE VIEW z AS SELECT name FROM kind; CREATE VIEW a AS SELECT * FROM z;
        INSERT INTO kind (mood) VALUES ('angry'); SPAWN unit(kind = 1);)",
                                  "setup");
    REQUIRE_OK(save(world, folder / "a.db"));
    Oracle file(folder / "a.db");
    CHECK(file.sql(R"(SELECT "table", "from", "to", on_delete FROM pragma_foreign_key_list('unit'))")->rows ==
          std::vector<std::vector<Value>>{{"kind", "kind", "id", "CASCADE"}});
    CHECK(file.sql("SELECT count(*) FROM pragma_index_list('unit')")->rows[0][0] == 3);
    CHECK(file.sql("PRAGMA foreign_key_check")->rows.empty());

    const auto schema_of = [](World& shown) {
        std::string text;
        Console(shown, {.output = [&](std::string_view part) { text += part; }}).feed(".schema\n");
        return text;
    };
    TestWorld tool;
    for (int i = 0; i < 2; ++i) CHECK(load(tool, folder / "a.db")->notes.empty());
    CHECK(schema_of(tool) == schema_of(world));
    CHECK(rows(tool, "SELECT * FROM a") == "it's");

    file.run("UPDATE unit SET kind = 9");
    CHECK(fails(load(tool, folder / "a.db"), ErrorCode::constraint,
                "unit, entity 1025: kind = 9 would refer to no row of kind"));
    CHECK(schema_of(tool) == schema_of(world));
    CHECK(tool.checksum() == world.checksum());
    file.run("UPDATE unit SET kind = 1; INSERT INTO tabula_rules VALUES (99, 'DELETE FROM unit')");
    CHECK(load(tool, folder / "a.db")->notes.back().starts_with("left out DELETE"));
    CHECK(tool.checksum() == world.checksum());
}

TEST_CASE("a rule that is too deep for this build is kept for later saves") {
    const TempFolder folder;
    const std::string view =
        "CREATE VIEW deep AS SELECT " + std::string(300, '(') + "1" + std::string(300, ')');
    TestWorld world;
    REQUIRE_OK(save(world, folder / "a.db"));
    Oracle(folder / "a.db").run("INSERT INTO tabula_rules VALUES (99, '" + view + "')");
    for (int i = 0; i < 2; ++i) {
        CHECK(load(world, folder / "a.db")->notes.back().starts_with("kept for later saves"));
        REQUIRE_OK(save(world, folder / "a.db"));
    }
    const ResultSet rules = *Oracle(folder / "a.db").sql("SELECT * FROM tabula_rules");
    REQUIRE(rules.rows.size() == 1);
    CHECK(rules.rows[0][1].as_text() == view);
}

TEST_CASE("an edited save loads, and says that it was edited") {
    const TempFolder folder;
    TestWorld world;
    world.define<Pointer>();
    world.spawn_many(3, Health{}).ok();
    world.spawn(Label{"a"});
    REQUIRE_OK(save(world, folder / "a.db"));
    Oracle file(folder / "a.db");
    file.run("VACUUM");
    CHECK(!load(world, folder / "a.db")->edited);

    file.run(R"(UPDATE health SET hp = 7 WHERE entity = 1; DELETE FROM health WHERE entity = 2;
        INSERT INTO health (entity, hp) VALUES (4, 4); INSERT INTO health (team) VALUES (5);
        INSERT INTO label VALUES (last_insert_rowid(), 'new'); INSERT INTO pointer VALUES (1, last_insert_rowid());
        ALTER TABLE health ADD COLUMN luck REAL DEFAULT 0.5; CREATE TABLE notes (body TEXT); INSERT INTO notes VALUES ('x'), ('y');)");
    CHECK(fails(load(world, folder / "a.db", {.refuse_edited = true}), ErrorCode::corrupt, "checksum"));
    CHECK(load(world, folder / "a.db")->edited);
    CHECK(rows(world, "SELECT * FROM health") == "1|7|0;3|100|0;4|4|0;5|100|5");
    CHECK(rows(world, "SELECT text FROM pointer JOIN label ON label.entity = target") == "new");

    REQUIRE_OK(save(world, folder / "b.db"));
    TestWorld tool;
    CHECK(!load(tool, folder / "b.db")->edited);
    CHECK(rows(tool, "SELECT sum(luck), (SELECT group_concat(body) FROM notes) FROM health") == "2.0|x,y");
}

TEST_CASE("a changed byte in any value is noticed") {
    TestWorld world;
    world.spawn(Label{"a secret word"});
    Bytes bytes = *save_to_bytes(world, {{{"name", "a secret name"}}});
    const std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    for (const char* word : {"secret word", "secret name"}) {
        bytes.at(text.find(word)) ^= std::byte{1};
        CHECK(load(world, bytes)->edited);
        bytes[text.find(word + 1) - 1] ^= std::byte{1};
        CHECK(!load(world, bytes)->edited);
    }
}

TEST_SUITE_END();
}  // namespace test
