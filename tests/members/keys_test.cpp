// Keys inside containers.
#include <tabula/sqlite.hpp>

#include "../support.hpp"
#include "zoo.hpp"

namespace test {
namespace {

struct Order {
    Entity target;
    int urgency = 0;
};
struct Squad {
    std::vector<Entity> members;
    std::vector<Order> orders;
    std::map<Entity, std::optional<Entity>> rivals;
    std::variant<zoo::Idle, zoo::Walk> state;
};
struct SquadPart {
    Entity of;
};
struct Selection {
    std::vector<Entity> chosen;
};
TABULA_AUTO_STRUCT(Order);
TABULA_AUTO(Squad, "squad");
TABULA_AUTO(SquadPart, "squad_part");
TABULA_AUTO(Selection, transient("selection"));

}  // namespace

TEST_SUITE_BEGIN("members");

TEST_CASE("a clone's keys inside containers point at the clones") {
    TestWorld world;
    world.reference(&SquadPart::of, OnDelete::destroy_entity);
    const Entity stranger = world.spawn(Health{});
    const Entity squad = world.spawn(Squad{});
    const Entity part = world.spawn(SquadPart{squad});
    world.set(squad,
              Squad{{part, stranger}, {{squad, 1}}, {{part, part}, {stranger, {}}}, zoo::Walk{{}, part, 1}});
    const Entity copy = world.clone(squad);
    const Entity copied_part = world.lookup(&SquadPart::of, copy);
    const Squad& row = *world.find<Squad>(copy);
    CHECK(row.members == std::vector{copied_part, stranger});
    CHECK(row.orders[0].target == copy);
    CHECK(row.rivals == decltype(row.rivals){{copied_part, copied_part}, {stranger, {}}});
    CHECK(std::get<zoo::Walk>(row.state).follows == copied_part);
}

TEST_CASE("each action on delete works on a key in a container, with the game's types and without") {
    const std::pair<OnDelete, const char*> outcomes[] = {
        {OnDelete::erase, R"([2]|[{"target":2,"urgency":5}]|{"2":null}|null)"},
        {OnDelete::set_null,
         R"([null,2,null]|[{"target":null,"urgency":4},{"target":2,"urgency":5}]|{"2":0}|null)"},
        {OnDelete::refuse, R"([1,2,1]|[{"target":1,"urgency":4},{"target":2,"urgency":5}]|{"1":2,"2":1}|1)"},
        {OnDelete::remove_row, ""},
        {OnDelete::destroy_entity, ""}};
    for (const auto& [action, expected] : outcomes) {
        TestWorld game;
        for (const Col column :
             {col(&Squad::members), col(&Squad::orders), col(&Squad::rivals), col(&Squad::state)})
            REQUIRE_OK(game.reference(column, action));
        const Entity a = game.spawn();
        const Entity b = game.spawn();
        const Entity squad =
            game.spawn(Squad{{a, b, a}, {{a, 4}, {b, 5}}, {{a, b}, {b, a}}, zoo::Walk{{}, a, 1}});
        TestWorld tool;
        REQUIRE(load(tool, *save_to_bytes(game))->notes.empty());
        for (World* world : {&game, &tool}) {
            CHECK(world->destroy(a).ok() == (action != OnDelete::refuse));
            CHECK(rows(*world, "SELECT members, orders, rivals, state -> '$.Walk.follows' FROM squad") ==
                  expected);
            CHECK(world->alive(squad) == (action != OnDelete::destroy_entity));
        }
        CHECK(game.checksum() == tool.checksum());
    }
}

TEST_CASE("a container cannot take a dead key by any path") {
    TestWorld world;
    world.reference(&Squad::members, OnDelete::erase);
    const Entity live = world.spawn();
    const Entity dead = world.spawn();
    world.destroy(dead);
    const Entity squad = world.spawn(Squad{{live}, {}, {}, {}});
    CHECK(fails(world.try_spawn(Squad{{dead}, {}, {}, {}}), ErrorCode::constraint, "dead entity 2"));
    CHECK(fails(world.set(squad, Squad{{live, dead}, {}, {}, {}}), ErrorCode::constraint));
    CHECK(fails(world.query<Squad>().each([&](Squad& row) { row.members.push_back(dead); }),
                ErrorCode::constraint));
    CHECK(fails(world.sql("UPDATE squad SET members = json_set(members, '$[#]', 2)"), ErrorCode::constraint));
    CHECK(world.find<Squad>(squad)->members == std::vector{live});
    CHECK(rows(world, "SELECT count(*) FROM squad WHERE members = '[1]'") == "1");

    CHECK(fails(world.hierarchy(&Squad::orders, OnDelete::erase), ErrorCode::invalid, "nested"));
    CHECK(fails(world.reference(&SquadPart::of, OnDelete::erase), ErrorCode::invalid, "no container"));
    CHECK(fails(world.reference(&zoo::Zoo::path, OnDelete::erase), ErrorCode::invalid, "holds no Entity"));
}

TEST_CASE("a restore erases from a transient container the keys that it ends") {
    TestWorld world;
    world.reference(&Selection::chosen, OnDelete::erase);
    const Entity old = world.spawn(Health{});
    const Snapshot before = world.snapshot();
    world.set(old, Selection{{world.spawn(Health{}), old}});
    REQUIRE_OK(world.restore(before));
    CHECK(world.find<Selection>(old)->chosen == std::vector{old});
}

TEST_SUITE_END();
}  // namespace test
