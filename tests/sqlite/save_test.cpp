#include <cmath>
#include <fstream>

#include <tabula/sqlite.hpp>

#include "every_type.hpp"
#include "oracle.hpp"

namespace test {
namespace {

struct Item {
    int price = 0;
};
struct Handle {
    int id = 0;
};
TABULA_TABLE(Item, content("item"), price);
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
    REQUIRE_OK(save(tool, folder / "b?#%.db"));

    TestWorld game;
    game.define<Everything, Clock, Frozen>();
    REQUIRE_OK(load(game, folder / "b?#%.db"));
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
        std::filesystem::copy(folder / "a.db", folder / "b.db",
                              std::filesystem::copy_options::overwrite_existing);
        Oracle(folder / "b.db").run(edit);
        return load(world, folder / "b.db");
    };
    CHECK(fails(after("UPDATE health SET hp = 'lots' WHERE entity = 2"), ErrorCode::mismatch,
                "table health: entity 2: 'lots' does not fit the int32 column \"hp\""));
    CHECK(fails(after("INSERT INTO health VALUES (-5, 1, 1)"), ErrorCode::mismatch, "not a key"));
    CHECK(fails(after("INSERT INTO health VALUES (4000000000, 1, 1)"), ErrorCode::limit));
    CHECK(fails(after("UPDATE tabula_pages SET slots = x'00'"), ErrorCode::corrupt));
    CHECK(fails(after("DROP TABLE health"), ErrorCode::corrupt, "health"));
    CHECK(fails(after("PRAGMA user_version = 2"), ErrorCode::invalid, "format 2"));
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

TEST_CASE("any SQLite file imports with its values and rowids as they are") {
    const TempFolder folder;
    Oracle file(folder / "other.db");
    file.run(R"(PRAGMA encoding = 'UTF-16';
        CREATE TABLE "odd ""name" ("group" INT, b TEXT, c REAL, d, e DATETIME);
        INSERT INTO "odd ""name" (rowid, "group", b, c, d, e) VALUES (7, 1, 'é', 1, x'00', '2020-01-01'), (9, 'x', x'01', 'y', 2.0, 5);
        CREATE TABLE keyed (id INTEGER PRIMARY KEY, entity TEXT);
        INSERT INTO keyed VALUES (4, 'mine');
        CREATE TABLE pairs (a, b, PRIMARY KEY (a, b)) WITHOUT ROWID;
        CREATE VIEW shown AS SELECT 1;)");
    TestWorld world;
    const Result<Report> report = import_file(world, folder / "other.db");
    REQUIRE_OK(report);
    CHECK(report->notes.size() == 2);
    check_agreement(world, file, R"(SELECT rowid, * FROM "odd ""name")");
    check_agreement(world, file, "SELECT * FROM keyed");

    file.run("CREATE TABLE aaa (x); INSERT INTO aaa VALUES (1)");
    const std::uint64_t before = world.checksum();
    CHECK(fails(import_file(world, folder / "other.db"), ErrorCode::exists, "keyed"));
    CHECK(world.checksum() == before);
    std::ofstream(folder / "notes.txt") << std::string(5000, 'x');
    CHECK(fails(import_file(world, folder / "notes.txt"), ErrorCode::corrupt, "not a SQLite database"));
}

TEST_SUITE_END();
}  // namespace test
