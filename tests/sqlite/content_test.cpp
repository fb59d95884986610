// Saves that meet a later version of the game's content.
#include <tabula/sqlite.hpp>

#include "oracle.hpp"

namespace test {
namespace {

struct Definition {
    int number = 0;
    Entity upgrade = {};
};
struct Held {
    Entity definition;
};
TABULA_TABLE(Definition, content("definition"), number, upgrade);
TABULA_TABLE(Held, "held", definition);

/// A world with these definitions, and an item for each.
void start(World& world, std::initializer_list<int> numbers) {
    world.reference(&Held::definition, OnDelete::destroy_entity);
    for (const int number : numbers) world.spawn(Held{world.spawn(Definition{number})});
}

std::string held_numbers(World& world) {
    return rows(
        world,
        "SELECT number FROM held LEFT JOIN definition d ON d.entity = held.definition ORDER BY held.entity");
}

}  // namespace

TEST_SUITE_BEGIN("sqlite");

TEST_CASE("content without a unique key is found by its values, or the load says that it was not") {
    TestWorld old;
    start(old, {1, 2, 2, 3});
    TestWorld tool;
    REQUIRE_OK(load(tool, *save_to_bytes(old)));
    const Bytes saved = *save_to_bytes(tool);
    TestWorld game;
    const auto load_with = [&](std::initializer_list<int> numbers) {
        start(game, numbers);
        const Result<Report> report = load(game, saved, {.refuse_edited = true});
        REQUIRE_OK(report);
        std::string notes;
        for (const std::string& note : report->notes) notes += note + '\n';
        return notes;
    };
    SUBCASE("the same") {
        CHECK(load_with({1, 2, 2, 3}) == "");
        CHECK(game.checksum() == old.checksum());
    }
    SUBCASE("more, in another order") {
        CHECK(load_with({0, 3, 2, 1, 2}) == "");
        CHECK(held_numbers(game) == "1;2;2;3");
    }
    SUBCASE("with a value changed") {
        CHECK(load_with({1, 2, 2, 30}).find("give it a unique key") != std::string::npos);
        CHECK(held_numbers(game) == "1;2;2;30");
    }
    SUBCASE("with one of two equal rows changed") {
        CHECK(load_with({1, 7, 2, 3}).find("only by their order") != std::string::npos);
        CHECK(held_numbers(game) == "1;7;2;3");
    }
    SUBCASE("with values that other rows had") {
        CHECK(load_with({2, 2, 3, 4}).find("only by their values") != std::string::npos);
    }
    SUBCASE("fewer") {
        const std::string notes = load_with({2, 2, 3});
        CHECK(notes.find("match none") != std::string::npos);
        CHECK(notes.find("give it a unique key") != std::string::npos);
        CHECK(held_numbers(game) == "NULL;2;2;3");
    }
}

TEST_CASE("keyless content that differs only in what it refers to is told apart") {
    const auto start_with = [](World& world, std::initializer_list<int> targets) {
        for (const int target : targets)
            world.spawn(Held{world.spawn(Definition{0, world.spawn(Definition{target})})});
    };
    TestWorld old;
    start_with(old, {1, 2});
    TestWorld game;
    start_with(game, {2, 1});
    REQUIRE(load(game, *save_to_bytes(old))->notes.empty());
    CHECK(rows(game,
               "SELECT up.number FROM held JOIN definition d ON d.entity = held.definition JOIN definition "
               "up ON up.entity = d.upgrade ORDER BY held.entity") == "1;2");
}

TEST_CASE("a tool that lacks the content lists the references to it as dormant") {
    TestWorld game;
    REQUIRE_OK(game.sql("CREATE CONTENT TABLE metal (name TEXT PRIMARY KEY)"));
    REQUIRE_OK(
        game.sql("CREATE TABLE bar (metal TEXT REFERENCES metal ON DELETE SET NULL, holder ENTITY "
                 "REFERENCES ENTITY)"));
    TestWorld tool;
    REQUIRE_OK(load(tool, *save_to_bytes(game)));
    constexpr std::string_view listed =
        "SELECT columns, target_table, target_columns, on_delete, dormant FROM tabula_references ORDER BY 1";
    CHECK(rows(game, listed) == "holder|NULL|entity|refuse|0;metal|metal|name|set null|0");
    CHECK(rows(tool, listed) == "holder|NULL|entity|refuse|0;metal|metal|NULL|set null|1");
}

TEST_CASE("a save without digests says when keyless content has visibly changed") {
    const TempFolder folder;
    TestWorld old;
    start(old, {1, 2});
    REQUIRE_OK(save(old, folder / "a.db"));
    Oracle(folder / "a.db").run("DROP TABLE tabula_content_digests");
    CHECK(load(old, folder / "a.db")->notes.size() == 1);  // that it was edited
    TestWorld game;
    start(game, {0, 1, 2});
    CHECK(load(game, folder / "a.db")->notes.back().find("give it a unique key") != std::string::npos);
}

TEST_CASE("a patch renames the columns and enumerators by which a save knows its content") {
    const auto start_with = [](World& world, const char* script) {
        Console console(world, {});
        console.run_script(script, "content");
        console.run_script(
            "CREATE TABLE bag (item ENTITY REFERENCES item (entity) ON DELETE CASCADE); INSERT INTO bag "
            "SELECT entity FROM item",
            "bag");
        REQUIRE(console.failures() == 0);
    };
    TestWorld old;
    start_with(old,
               "CREATE CONTENT TABLE item (code TEXT, metal ENUM ('tin', 'gold'), UNIQUE (code, metal)); "
               "INSERT INTO item VALUES ('it''s, a = b', 'tin'), ('axe', 'gold')");
    TestWorld game;
    start_with(game,
               "CREATE CONTENT TABLE item (id TEXT, metal ENUM ('iron', 'gold'), UNIQUE (id, metal)); INSERT "
               "INTO item VALUES ('axe', 'gold'), ('it''s, a = b', 'iron')");
    REQUIRE_OK(add_patch(
        game, {1, {{.table = "item", .column = "code", .to = "id"}, {"item", "metal", "tin", "iron"}}}));
    REQUIRE_OK(load(game, *save_to_bytes(old)));
    CHECK(rows(game, "SELECT metal FROM bag JOIN item ON item.entity = bag.item ORDER BY bag.entity") ==
          "iron;gold");
}

TEST_CASE("keyless content that differs only in its prefab is told apart") {
    const auto start_with = [](World& world, std::initializer_list<const char*> names) {
        for (const char* name : names) {
            Builder empty;
            world.define_prefab(name, empty);
            world.spawn(Held{world.spawn(Definition{0, world.prefab(name)})});
        }
    };
    TestWorld old;
    start_with(old, {"sword", "bomb"});
    TestWorld game;
    start_with(game, {"bomb", "sword"});
    REQUIRE(load(game, *save_to_bytes(old))->notes.empty());
    CHECK(rows(game,
               "SELECT name FROM held JOIN definition d ON d.entity = held.definition JOIN prefab ON "
               "prefab.entity = d.upgrade ORDER BY held.entity") == "sword;bomb");
}

TEST_SUITE_END();
}  // namespace test
