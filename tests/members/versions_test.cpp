// Saves from before a nested member was added, removed, renamed or moved.
#include <map>

#include <tabula/sqlite.hpp>

#include "../oracle.hpp"

namespace before {
enum class Ware : std::uint8_t { log, stone };
enum class Mark : std::uint8_t { wet = 1, cursed = 2 };
struct Heap {
    Ware ware;
    int count;
    int wear;
    Mark marks;
    std::vector<Heap> inside;
};
struct Rest {};
struct Haul {
    int target;
};
struct Porter {
    std::vector<Heap> load;
    std::variant<Rest, Haul> job;
    std::map<Ware, Haul> plans;
    std::array<int, 2> skills;
    Mark marks;
};
TABULA_ENUM(Ware, log, stone);
TABULA_FLAGS(Mark, wet, cursed);
TABULA_AUTO_STRUCT(Heap);
TABULA_AUTO_STRUCT(Rest);
TABULA_AUTO_STRUCT(Haul);
TABULA_AUTO(Porter, "porter", TABULA_WHOLE(skills));
}  // namespace before

namespace after {
enum class Ware : std::uint8_t { stone, wood };
enum class Mark : std::uint8_t { cursed = 4, soaked = 16 };
struct Heap {
    std::vector<Heap> inside;
    Mark marks{};
    float quality = 0.5F;
    std::int64_t amount = 0;
    Ware ware{};
};
struct Rest {};
struct Carry {
    int goal = 0;
};
struct Porter {
    std::vector<Heap> load;
    std::variant<Carry, Rest> job;
    std::map<Ware, Carry> plans;
    std::array<int, 3> skills;
    Mark marks;
};
TABULA_ENUM(Ware, stone, wood);
TABULA_FLAGS(Mark, cursed, soaked);
TABULA_AUTO_STRUCT(Heap);
TABULA_AUTO_STRUCT(Rest);
TABULA_AUTO_STRUCT(Carry);
TABULA_AUTO(Porter, "porter", TABULA_WHOLE(skills));
}  // namespace after

namespace test {
namespace {

Bytes old_porter() {
    using namespace before;
    const auto both = static_cast<Mark>(3);
    TestWorld world;
    world.spawn(Porter{{{Ware::log, 3, 9, both, {{Ware::stone, 2, 0, Mark::wet, {}}}}},
                       Haul{7},
                       {{Ware::log, {8}}},
                       {4, 5},
                       both});
    return *save_to_bytes(world);
}

Patch porter_patch() {
    return {.number = 1,
            .renames = {{.table = "porter", .column = "load.**.count", .to = "amount"},
                        {.table = "porter", .column = "load.**.ware", .enumerator = "log", .to = "wood"},
                        {.table = "porter", .column = "load.**.marks", .enumerator = "wet", .to = "soaked"},
                        {.table = "porter", .column = "job.Haul", .to = "Carry"},
                        {.table = "porter", .column = "job.Carry.target", .to = "goal"},
                        {.table = "porter", .column = "plans.*.target", .to = "goal"},
                        {.table = "porter", .column = "plans", .enumerator = "log", .to = "wood"},
                        {.table = "porter", .column = "marks", .enumerator = "wet", .to = "soaked"}}};
}

}  // namespace

TEST_SUITE_BEGIN("members");

TEST_CASE("nested members match by name, and patches rename them") {
    using namespace after;
    TestWorld game;
    game.define<Porter>();
    CHECK(fails(load(game, old_porter()), ErrorCode::mismatch, "column \"load\": at $[0]"));
    add_patch(game, porter_patch());
    const Result<Report> report = load(game, old_porter());
    REQUIRE_OK(report);
    const Porter& porter = *game.find<Porter>(Entity(0, 0));
    const Heap& heap = porter.load.at(0);
    CHECK((heap.ware == Ware::wood && heap.amount == 3 && heap.quality == 0.5F &&
           heap.marks == static_cast<Mark>(20)));
    CHECK((heap.inside.at(0).ware == Ware::stone && heap.inside[0].amount == 2 &&
           heap.inside[0].marks == Mark::soaked));
    CHECK(std::get<Carry>(porter.job).goal == 7);
    CHECK(porter.plans.at(Ware::wood).goal == 8);
    CHECK(porter.skills == std::array{4, 5, 0});
    CHECK(porter.marks == static_cast<Mark>(20));
    CHECK(report->notes ==
          std::vector<std::string>{"applied patch 1",
                                   "porter.load.inside.wear is unknown to the game, and is left out",
                                   "porter.load.wear is unknown to the game, and is left out",
                                   "porter.load.inside.quality is not in the save, and takes its default",
                                   "porter.load.quality is not in the save, and takes its default",
                                   "porter.skills[2] is not in the save, and takes its default"});
}

TEST_CASE("a patch does not leave the old names in a default that is too deep to read") {
    const TempFolder folder;
    TestWorld tool;
    REQUIRE_OK(load(tool, old_porter()));
    REQUIRE_OK(save(tool, folder / "a.db"));
    const std::string deep = std::string(300, '[') + std::string(300, ']');
    Oracle(folder / "a.db")
        .run("UPDATE tabula_columns SET default_value = '" + deep + "' WHERE name = 'load'");
    TestWorld game;
    game.define<after::Porter>();
    add_patch(game, porter_patch());
    CHECK(fails(load(game, folder / "a.db"), ErrorCode::limit, "porter.load"));
}

TEST_CASE("a table that only the save has keeps its nested types through a patch") {
    TestWorld tool;
    add_patch(tool, porter_patch());
    const Result<Report> report = load(tool, old_porter());
    REQUIRE_OK(report);
    CHECK(report->notes == std::vector<std::string>{"applied patch 1"});
    CHECK(rows(tool, "SELECT type FROM tabula_columns WHERE name = 'job'") ==
          "variant(Rest struct Rest(), Carry struct Haul(goal int32))");
    CHECK(rows(tool, "SELECT load ->> '$[0].inside[0].amount', plans, marks FROM porter") ==
          R"(2|{"wood":{"goal":8}}|soaked|cursed)");
}

TEST_CASE("a save has format 2 only if it needs it") {
    TempFolder folder;
    TestWorld world;
    const auto version = [&] {
        save(world, folder / "save.db");
        return Oracle(folder / "save.db").sql("PRAGMA user_version")->rows[0][0].as_integer();
    };
    world.spawn(Health{});
    CHECK(version() == 1);
    world.define<after::Porter>();
    CHECK(version() == 2);
}

TEST_SUITE_END();
}  // namespace test
