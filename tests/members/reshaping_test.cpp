// Saves from before a member grew, or went from several columns to one or back.
#include <algorithm>
#include <chrono>

#include <tabula/sqlite.hpp>

#include "../oracle.hpp"

namespace reshaping {

using tabula::Entity;

struct Skills {
    int craft = 1;
    float luck = 1;
};
TABULA_AUTO_STRUCT(Skills);

struct Flat {
    std::array<char, 3> tiles;
    std::array<Skills, 2> crew;
    Skills best;
    std::array<Entity, 2> friends;
};
TABULA_AUTO(Flat, "town");

struct Whole {
    std::array<char, 4> tiles = {9, 9, 9, 9};
    std::vector<Skills> crew;
    std::optional<Skills> best;
    std::array<Entity, 2> friends;
};
TABULA_AUTO(Whole, "town", TABULA_WHOLE(tiles), TABULA_WHOLE(friends));

template <std::size_t Size> struct Sign {
    char words[Size];
};
struct OldSkills {
    int craft;
};
struct Small {
    std::uint8_t tiles[64];
    std::vector<Sign<20>> signs;
    std::array<int, 2> levels;
    OldSkills skills;
};
struct Grown {
    std::uint8_t tiles[128];
    std::vector<Sign<32>> signs;
    std::array<int, 3> levels = {5, 5, 5};
    Skills skills = {50, 70};
};
TABULA_AUTO_STRUCT(Sign<20>);
TABULA_AUTO_STRUCT(Sign<32>);
TABULA_AUTO_STRUCT(OldSkills);
TABULA_AUTO(Small, "map", TABULA_WHOLE(tiles), TABULA_WHOLE(levels), TABULA_WHOLE(skills));
TABULA_AUTO(Grown, "map", TABULA_WHOLE(tiles), TABULA_WHOLE(levels), TABULA_WHOLE(skills));

struct Wide {
    std::array<std::int16_t, 1500> heights;
    std::array<std::int16_t, 400> paths;
};
struct Wider {
    std::array<std::int16_t, 1500> heights;
    std::array<std::int16_t, 600> paths;
};
TABULA_AUTO(Wide, "land");
TABULA_AUTO(Wider, "land");

struct Choice {
    std::variant<std::vector<int>, std::vector<Entity>, int> held;
};
struct Reordered {
    std::variant<int, std::vector<Entity>, std::vector<int>> held;
};
struct Clashing {
    std::variant<Skills, std::int64_t, std::chrono::duration<std::int64_t>> held;
};
TABULA_AUTO(Choice, "choice");
TABULA_AUTO(Reordered, "choice");
TABULA_AUTO(Clashing, "choice");

}  // namespace reshaping

namespace test {

TEST_SUITE_BEGIN("members");

TEST_CASE("flattened columns load into one, and one into flattened ones") {
    using namespace reshaping;
    TestWorld old;
    const Entity first = old.spawn(Flat{{'\xFF', 2, 3}, {{{4, 0.1F}, {5, -0.0F}}}, {6, 7}, {}});
    const Entity second = old.spawn(Flat{{}, {}, {}, {first, {}}});

    TestWorld game;
    game.define<Whole>();
    const Result<Report> report = load(game, *save_to_bytes(old));
    REQUIRE_OK(report);
    CHECK(rows(game, "SELECT hex(tiles), crew, best, friends FROM town LIMIT 1") ==
          R"(FF020309|[{"craft":4,"luck":0.1},{"craft":5,"luck":-0.0}]|{"craft":6,"luck":7.0}|[null,null])");
    CHECK(game.find<Whole>(second)->friends[0] == first);
    CHECK(std::ranges::count(report->notes, "town.crew is read from the save's columns crew_...") == 1);
    CHECK(!game.table("tabula_kept_town").ok());

    game.write<Whole>(second)->best.reset();
    game.write<Whole>(second)->crew.resize(1);
    TestWorld flat;
    flat.define<Flat>();
    const Result<Report> back = load(flat, *save_to_bytes(game));
    REQUIRE_OK(back);
    CHECK(flat.checksum() == old.checksum());
    CHECK(back->notes.back() == "values that have no column in the game are left out, such as town.tiles_3");
}

TEST_CASE("what a whole member has gained takes the row's default") {
    using namespace reshaping;
    TestWorld old;
    const Entity map = old.spawn(Small{{1, 2}, {{"north"}}, {3, 4}, {8}});
    TestWorld game;
    game.define<Grown>();
    const Result<Report> report = load(game, *save_to_bytes(old));
    REQUIRE_OK(report);
    const Grown& grown = *game.find<Grown>(map);
    CHECK((grown.tiles[1] == 2 && grown.tiles[127] == 0));
    CHECK(std::string(grown.signs.at(0).words) == "north");
    CHECK(grown.levels == std::array{3, 4, 5});
    CHECK((grown.skills.craft == 8 && grown.skills.luck == 70));
    CHECK(std::ranges::count(report->notes, "map.tiles[64] is not in the save, and takes its default") == 1);
    CHECK(!game.sql("UPDATE map SET tiles = x'01'").ok());
}

TEST_CASE("a save loads after its table has grown too wide to be flattened") {
    using namespace reshaping;
    TestWorld old;
    Wide wide{};
    wide.heights[1499] = 7;
    wide.paths[399] = 8;
    const Entity land = old.spawn(wide);
    TestWorld game;
    game.define<Wider>();
    REQUIRE_OK(load(game, *save_to_bytes(old)));
    CHECK((game.find<Wider>(land)->heights[1499] == 7 && game.find<Wider>(land)->paths[399] == 8));
}

TEST_CASE("the types of a variant are told apart by more than their place") {
    using namespace reshaping;
    TestWorld old;
    const Entity chooser = old.spawn(Choice{std::vector{1, 2}});
    CHECK(rows(old, "SELECT held FROM choice") == R"({"list_int32":[1,2]})");
    TestWorld game;
    game.define<Reordered>();
    REQUIRE_OK(load(game, *save_to_bytes(old)));
    CHECK(std::get<std::vector<int>>(game.find<Reordered>(chooser)->held) == std::vector{1, 2});
    CHECK(fails(TestWorld().define<Clashing>(), ErrorCode::exists,
                "two types of a variant have the name \"int64\""));
}

TEST_SUITE_END();
}  // namespace test
