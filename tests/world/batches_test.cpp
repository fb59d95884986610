// Commands where they meet transactions, constraints, hooks and restores.
#include <algorithm>
#include <numeric>
#include <random>

#include <tabula/sqlite.hpp>

#include "support.hpp"

namespace test {
namespace {

struct Link {
    Entity to;
};
struct Body {
    int handle = 0;
};
TABULA_TABLE(Link, "link", to);
TABULA_TABLE(Body, transient("body"), handle);

const std::string long_text = "a text that is too long to fit inside a string";

}  // namespace

TEST_SUITE_BEGIN("world");

TEST_CASE("commands that were applied in an undone transaction wait again, whole") {
    TestWorld world;
    Commands& commands = world.commands();
    const Entity early = commands.spawn(Label{long_text}, Health{});
    const auto apply_two_batches = [&] {
        CHECK_OK(commands.apply());
        for (int i = 0; i < 300; ++i) commands.spawn(Label{long_text + " too"});
        CHECK_OK(commands.apply());
        commands.destroy(early);
    };
    SUBCASE("a function") {
        CHECK(!world.transaction([&]() -> Status {
            CHECK_OK(world.transaction(apply_two_batches));
            return Error{ErrorCode::invalid, "undo"};
        }));
    }
    SUBCASE("BEGIN") {
        REQUIRE_OK(world.sql("BEGIN"));
        apply_two_batches();
        REQUIRE_OK(world.sql("ROLLBACK"));
    }
    CHECK(world.entities() == std::vector{early});
    CHECK(!world.has<Label>(early));
    CHECK_OK(commands.apply());
    CHECK(rows(world, "SELECT text, hp FROM label JOIN health USING (entity)") == long_text + "|100");
}

TEST_CASE("a batch skips only the commands at fault, and the later of two that clash") {
    TestWorld world;
    world.unique(&Health::team);
    world.reference(&Link::to, OnDelete::refuse);
    Commands& commands = world.commands();
    const Entity a = world.spawn(Health{0, -1});
    const Entity b = world.spawn(Health{0, -2});
    const Entity held = world.spawn();
    world.spawn(Link{held});

    commands.set(a, Health{0, -2});
    for (int turn = 1; turn <= 3; ++turn) {
        for (int team = 0; team < 50; ++team) commands.spawn(Health{turn, team});
    }
    commands.destroy(held);
    commands.set(b, Health{0, -1});
    CHECK(fails(commands.apply(), ErrorCode::constraint, "101 of 153"));
    CHECK(rows(world, "SELECT hp, count(*) FROM health GROUP BY hp") == "0|2;1|50");
    CHECK(world.find<Health>(a)->team == -2);
    CHECK(world.alive(held));
    CHECK(world.size() == 54);
}

TEST_CASE("a queue that walks into a wall stays, and one beside it moves on") {
    TestWorld world;
    world.unique(&Health::team);
    world.spawn(Health{0, 100});
    for (int place = 0; place < 100; ++place) {
        world.commands().set(world.spawn(Health{1, place}), Health{1, place + 1});
        world.commands().set(world.spawn(Health{2, 1000 + place}), Health{2, 1001 + place});
    }
    CHECK(fails(world.commands().apply(), ErrorCode::constraint, "100 of 200"));
    CHECK(rows(world, "SELECT min(team) FROM health GROUP BY hp") == "100;0;1001");
}

TEST_CASE("apply takes what hooks queue, and stops a chain without end") {
    TestWorld world;
    Commands& commands = world.commands();
    bool endless = false;
    world.on_insert<Health>([&](Entity, const Health& health) {
        if (health.hp > 0 || endless) commands.spawn(Health{health.hp - 1, 0});
    });
    commands.spawn(Health{500, 0});
    CHECK_OK(commands.apply());
    CHECK(world.query<Health>().count() == 501);

    endless = true;
    commands.spawn(Health{});
    CHECK(fails(commands.apply(), ErrorCode::limit, "without end"));
    CHECK(commands.size() == 0);
    CHECK(world.size() == world.query<Health>().count());
}

TEST_CASE("a frame whose hooks queue commands saves, records and rewinds again and again") {
    TestWorld world;
    Commands& commands = world.commands();
    world.on_insert<Position>([&](Entity entity, const Position&) {
        commands.set(entity, Body{1});
        commands.set(entity, Health{});
    });
    world.on_remove<Position>([&](Entity, const Position&) { commands.spawn(Label{"dust"}); });
    Schedule frame(world);
    frame.add("churn", [](Query<const Position> old, Commands& later) {
        old.each([&](Entity entity, const Position&) { later.destroy(entity); });
        later.spawn(Position{});
    });
    std::vector<std::uint64_t> checksums;
    for (std::uint64_t number = 0; number < 4; ++number) {
        REQUIRE_OK(frame.run());
        REQUIRE_OK(world.history().record(number));
        checksums.push_back(world.checksum());
    }
    for (int again = 0; again < 3; ++again) {
        REQUIRE_OK(world.history().rewind(1));
        CHECK(world.checksum() == checksums[1]);
        CHECK(world.query<const Position, const Body>().count() == 1);
        for (unsigned number = 2; number < 4; ++number) {
            REQUIRE_OK(frame.run());
            REQUIRE_OK(world.history().record(number));
            CHECK(world.checksum() == checksums[number]);
        }
        REQUIRE_OK(load(world, *save_to_bytes(world)));
        CHECK(world.checksum() == checksums[3]);
    }
}

TEST_CASE("recording a frame that cannot be restored says so") {
    TestWorld world;
    world.commands().spawn(Health{});
    CHECK(fails(world.history().record(1), ErrorCode::busy, "commands were waiting"));
    CHECK(world.history().at(1)->size() == 1);
    CHECK_OK(world.commands().apply());
    CHECK_OK(
        world.transaction([&] { CHECK(fails(world.history().record(2), ErrorCode::busy, "transaction")); }));
    CHECK_OK(world.history().record(3));
}

TEST_CASE("hooks may queue any number of commands, as long as they come to an end") {
    TestWorld world;
    Commands& commands = world.commands();
    world.on_insert<Label>([&](Entity, const Label&) { commands.spawn(Health{}); });
    world.on_insert<Health>([&](Entity, const Health&) {
        for (int tile = 0; tile < 120'000; ++tile) commands.spawn(Position{});
    });
    commands.spawn(Label{"map"});
    CHECK_OK(commands.apply());
    CHECK(world.query<Position>().count() == 120'000);
}

TEST_CASE("a bad command does not have every later transaction undone") {
    TestWorld world;
    world.unique(&Health::team);
    Commands& commands = world.commands();
    const Entity gone = world.spawn();
    REQUIRE_OK(world.destroy(gone));
    world.spawn(Health{0, 1});
    SUBCASE("for a dead entity") { commands.set(gone, Health{0, 2}); }
    SUBCASE("that breaks a constraint") { commands.spawn(Health{0, 1}, Label{long_text}); }
    for (int frame = 0; frame < 3; ++frame) {
        commands.spawn(Position{});
        CHECK((world.transaction([&] { return commands.apply(); }).ok() || frame < 2));
    }
    CHECK(commands.skipped() == 1);
    CHECK(commands.size() == 0);
    CHECK(world.query<Position>().count() == 3);
    CHECK(world.size() == 4);
}

TEST_CASE("rows trade unique values whatever else in their batch is at fault") {
    std::mt19937 random(3);
    for (int round = 0; round < 200; ++round) {
        TestWorld world;
        world.unique(&Health::team);
        std::vector<int> teams(2 + random() % 8);
        std::iota(teams.begin(), teams.end(), 0);
        std::ranges::shuffle(teams, random);
        const std::size_t faults = 1 + random() % 4;
        std::vector<std::pair<Entity, Health>> changes;
        for (const int team : teams)
            changes.emplace_back(world.spawn(Health{0, static_cast<int>(changes.size())}), Health{1, team});
        world.spawn(Health{0, 100});
        for (std::size_t i = 0; i < faults; ++i) changes.emplace_back(world.spawn(), Health{1, 100});
        std::ranges::shuffle(changes, random);
        for (const auto& [entity, health] : changes) world.commands().set(entity, health);
        CHECK(!world.commands().apply());
        REQUIRE(world.commands().skipped() == faults);
    }
}

TEST_SUITE_END();
}  // namespace test
