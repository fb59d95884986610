// A change that plainly breaks nothing skips the journal. Nobody must be able to tell.
#include <algorithm>
#include <random>

#include "support.hpp"

namespace test {
namespace {

struct Serial {
    int number = 0;
    std::string note;
};
struct Limb {
    Entity body;
};
struct Guard {
    Entity ward;
    int badge = 0;
};
struct Ticket {
    std::optional<int> number;
};
struct Mark {};
TABULA_TABLE(Mark, "mark");
TABULA_TABLE(Serial, "serial", number, note);
TABULA_TABLE(Limb, "limb", body);
TABULA_TABLE(Guard, "guard", ward, badge);
TABULA_TABLE(Ticket, "ticket", number);

void declare_varied_rules(World& world, std::string& heard) {
    world.unique(&Serial::number);
    world.index(&Serial::note);
    world.hierarchy(&Limb::body, OnDelete::destroy_entity);
    world.reference(&Guard::ward, OnDelete::refuse);
    world.ordered_index(&Guard::badge);
    world.reference(&Ticket::number, &Serial::number, OnDelete::set_null);
    world.spatial_index({&Position::x, &Position::y}, 2);
    world.on_insert<Mark>([](Entity, const Mark&) {});
    world.on_remove<Health>([&](Entity entity, const Health& health) {
        heard += std::to_string(entity.id()) + ":" + std::to_string(health.hp) + " ";
    });
}

/// Makes the same random change through a `World` or through its `Commands`.
template <class Target>
Status make_change(Target& target, std::mt19937 random, const std::vector<Entity>& keys) {
    const auto below = [&](std::size_t count) { return static_cast<int>(random() % count); };
    const auto any_key = [&] {
        return below(10) == 0 ? Entity{} : keys[static_cast<std::size_t>(below(keys.size()))];
    };
    const auto outcome_of = [](auto call) {
        if constexpr (std::is_void_v<decltype(call())>) {
            call();
            return Status();
        } else {
            return call();
        }
    };
    const Entity entity = any_key();
    const auto with = [&]<class Row>(Row row) -> Status {
        const int action = below(8);
        if (action < 4) return outcome_of([&] { return target.set(entity, row); });
        if (action == 4) return outcome_of([&] { return target.template remove<Row>(entity); });
        if (action == 5) return outcome_of([&] { return target.destroy(entity); });
        if constexpr (std::is_same_v<Target, World>) {
            return target.try_spawn(row, Velocity{}).status();
        } else {
            target.spawn(row, Velocity{});
            return {};
        }
    };
    switch (below(7)) {
    case 0: return with(Serial{below(12), std::string(30, static_cast<char>('a' + below(3)))});
    case 1:
    case 2: return with(Limb{any_key()});
    case 3: return with(Guard{below(3) == 0 ? any_key() : Entity{}, below(5)});
    case 4: return with(Ticket{below(4) == 0 ? std::nullopt : std::optional(below(12))});
    case 5: return with(Position{static_cast<float>(below(9)), 0});
    default: return with(Health{below(100), 0});
    }
}

}  // namespace

TEST_SUITE_BEGIN("world");

TEST_CASE("a change or a batch ends the same with the journal as without") {
    for (unsigned seed = 1; seed <= seed_count(4); ++seed) {
        std::string heard[2];
        TestWorld direct;
        TestWorld journalled;
        declare_varied_rules(direct, heard[0]);
        declare_varied_rules(journalled, heard[1]);
        std::mt19937 random(seed);
        const Entity anchor = direct.spawn();
        REQUIRE(journalled.spawn() == anchor);
        std::vector<Entity> keys = {Entity{}};
        for (int step = 0; step < 500; ++step) {
            CAPTURE(step);
            if (step % 5 == 0) keys = direct.entities();
            std::ranges::replace(keys, anchor, Entity{});
            const std::mt19937 choices(random());
            const Status outcome = make_change<World>(direct, choices, keys);
            const Status in_scope =
                journalled.transaction([&] { return make_change<World>(journalled, choices, keys); });
            REQUIRE(outcome.ok() == in_scope.ok());

            // A first command that a hook could hear of sends all that follow it through the journal.
            journalled.commands().set(anchor, Mark{});
            for (int i = 0; i < 3; ++i) {
                const std::mt19937 command(random());
                for (World* world : {&direct, &journalled}) make_change(world->commands(), command, keys);
            }
            const bool applied = direct.commands().apply().ok();
            REQUIRE(applied == journalled.commands().apply().ok());
            journalled.remove<Mark>(anchor);
            REQUIRE(direct.commands().skipped() == journalled.commands().skipped());
            REQUIRE(direct.checksum() == journalled.checksum());
            REQUIRE(heard[0] == heard[1]);
        }
        CHECK(direct.commands().skipped() > 0);
    }
}

TEST_CASE("of two rows that a queued spawn gives for one table, the later stays") {
    TestWorld world;
    world.index(&Label::text);
    const Entity entity = world.commands().spawn(Health{1, 0}, Label{"a"}, Health{2, 0}, Label{"b"});
    REQUIRE_OK(world.commands().apply());
    CHECK(rows(world, "SELECT hp, text FROM health, label") == "2|b");
    CHECK(world.lookup(&Label::text, "b") == entity);
}

TEST_CASE("a queued clone gives each entity of a family its own rows, and checks them together") {
    TestWorld world;
    world.reference(&Limb::body, OnDelete::destroy_entity);
    const Entity body = world.spawn(Health{1, 0});
    world.spawn(Limb{body}, Position{2, 2}, Serial{5, ""});
    const Entity copy = world.commands().clone(body);
    REQUIRE_OK(world.commands().apply());
    CHECK(world.tables_of(copy) == std::vector<std::string>{"health"});
    CHECK(*world.find<Position>(world.lookup(&Limb::body, copy)) == Position{2, 2});

    world.destroy(copy);
    world.unique(&Serial::number);
    world.commands().clone(body, Serial{5, ""});
    world.commands().destroy(body);
    CHECK(fails(world.commands().apply(), ErrorCode::constraint, "unique"));
    CHECK(world.size() == 0);
}

TEST_CASE("a row that is being updated stays where it is") {
    TestWorld world;
    const Entity entity = world.spawn(Health{});
    const Entity other = world.spawn(Health{});
    CHECK_OK(world.update<Health>(entity, [&](Health& health) {
        CHECK(fails(world.destroy(entity), ErrorCode::busy));
        CHECK(fails(world.remove<Health>(other), ErrorCode::busy));
        CHECK(fails(world.try_spawn(Health{}), ErrorCode::busy));
        CHECK_OK(world.set(other, Health{2, 0}));
        health.hp = 1;
    }));
    CHECK(rows(world, "SELECT hp FROM health") == "1;2");
    CHECK_OK(world.destroy(entity));
}

TEST_CASE("a hook cannot replace a row, even of a table without rules") {
    TestWorld world;
    const Entity entity = world.spawn(Position{1, 1});
    world.on_insert<Health>(
        [&](Entity, const Health&) { CHECK(fails(world.set(entity, Position{}), ErrorCode::busy)); });
    world.set(entity, Health{});
    CHECK(*world.find<Position>(entity) == Position{1, 1});
}

TEST_SUITE_END();

}  // namespace test
