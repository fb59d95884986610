#include <memory>

#include "support.hpp"

namespace test {
namespace {

/// The pointer's use count is the number of instances.
struct Counted {
    std::shared_ptr<int> instances;
};
TABULA_TABLE(Counted, "counted");

}  // namespace

TEST_SUITE_BEGIN("world");

TEST_CASE("each queued row is destroyed exactly once") {
    const auto instances = std::make_shared<int>();
    {
        TestWorld world;
        Commands& commands = world.commands();
        const Entity alive = world.spawn();
        const Entity dead = world.spawn();
        world.destroy(dead);
        for (int i = 0; i < 100; ++i) commands.set(i % 2 == 0 ? alive : dead, Counted{instances});
        commands.spawn(Counted{instances});
        CHECK(instances.use_count() == 102);
        CHECK(fails(commands.apply(), ErrorCode::dead, "50 of 101 commands skipped"));
        CHECK(instances.use_count() == 3);
        Builder builder;
        for (int i = 0; i < 100; ++i) commands.spawn(builder.add(Counted{instances}).add(Counted{instances}));
        CHECK(instances.use_count() == 103);
    }
    CHECK(instances.use_count() == 1);
}

TEST_CASE("a loop changes its own tables only through commands") {
    TestWorld world;
    const std::vector<Entity> entities = *world.spawn_many(2000, Health{});
    Commands& commands = world.commands();
    std::size_t visits = 0;
    world.query<const Health, Without<Frozen>>().each([&](Entity entity, const Health&) {
        ++visits;
        CHECK(fails(world.try_spawn(Health{}), ErrorCode::busy, "Commands"));
        CHECK(fails(world.destroy(entities.back()), ErrorCode::busy));
        CHECK(fails(world.remove<Health>(entity), ErrorCode::busy));
        CHECK(fails(world.set(entity, Frozen{}), ErrorCode::busy));
        CHECK_OK(world.set(entity, Health{1, 1}));
        CHECK_OK(world.set(entity, Position{}));
        CHECK(world.alive(commands.spawn(Health{2, 2})));
        commands.spawn(Health{3, 3});
        commands.destroy(entities.back());
        if (visits > 1) return;
        CHECK(fails(commands.apply(), ErrorCode::busy));
        CHECK(fails(world.clear(), ErrorCode::busy));
        CHECK(fails(world.clear<Health>(), ErrorCode::busy));
        CHECK(fails(world.drop("health"), ErrorCode::busy));
    });
    CHECK(visits == 2000);
    CHECK_OK(commands.apply());
    CHECK(rows(world, "SELECT hp, count(*) FROM health GROUP BY hp") == "1|1999;2|2000;3|2000");
}

TEST_CASE("any four queued commands do what they would do one at a time") {
    for (int code = 0; code < 6 * 6 * 6 * 6; ++code) {
        TestWorld direct;
        TestWorld queued;
        const Entity entity = direct.spawn(Position{});
        queued.spawn(Position{});
        std::size_t refused = 0;
        const auto both = [&](auto act) {
            refused += act(static_cast<World&>(direct)).ok() ? 0U : 1U;
            act(queued.commands());
        };
        for (int rest = code; rest != 0; rest /= 6) {
            if (rest % 6 == 1) both([&](auto& target) { return target.set(entity, Health{rest, 0}); });
            if (rest % 6 == 2) both([&](auto& target) { return target.template remove<Health>(entity); });
            if (rest % 6 == 3)
                both([&](auto& target) { return target.set(entity, Label{std::to_string(rest)}); });
            if (rest % 6 == 4) both([&](auto& target) { return target.template remove<Label>(entity); });
            if (rest % 6 == 5) both([&](auto& target) { return target.destroy(entity); });
        }
        CHECK(queued.commands().apply().ok() == (refused == 0));
        CHECK(queued.commands().skipped() == refused);
        CHECK(queued.checksum() == direct.checksum());
    }
}

TEST_CASE("a command for an entity that was destroyed never reaches the next one") {
    TestWorld world;
    Commands& commands = world.commands();
    const Entity old = world.spawn(Position{});
    SUBCASE("queued") { commands.destroy(old); }
    SUBCASE("with its slot taken") { world.destroy(old); }
    const Entity fresh = commands.spawn(Position{1, 1});
    commands.set(old, Health{});
    commands.set(fresh, Label{"later"});
    CHECK(fails(commands.apply(), ErrorCode::dead, "1 of"));
    CHECK(commands.skipped() == 1);
    CHECK(world.tables_of(fresh) == std::vector<std::string>{"label", "position"});
}

TEST_SUITE_END();
}  // namespace test
