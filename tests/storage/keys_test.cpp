#include <set>

#include "support.hpp"

namespace test {
TEST_SUITE_BEGIN("storage");

TEST_CASE("a key is one positive integer, and null is none") {
    TestWorld world;
    const Entity first = world.spawn();
    CHECK(first.id() == 1);
    CHECK(Entity::from_id(first.id()) == first);
    CHECK(Entity(7, Entity::max_generation).id() > 0);
    for (const std::int64_t id :
         std::initializer_list<std::int64_t>{0, -1, std::int64_t{1} << 32, INT64_MAX, INT64_MIN + 1})
        CHECK(!Entity::from_id(id));
    CHECK(!world.alive(Entity{}));
    CHECK(world.find<Health>(Entity{}) == nullptr);
    CHECK_OK(world.destroy(Entity{}));
}

TEST_CASE("a slot that runs out of generations is retired, and running out of keys is an error") {
    TestWorld world({.max_entities = 1024});
    const Entity old(0, Entity::max_generation - 2);
    REQUIRE_OK(world.spawn_at(old, Health{}));
    std::set<Entity> seen = {old};
    for (Entity entity = old; entity.slot() == 0;) {
        world.destroy(entity);
        entity = world.spawn(Health{});
        CHECK(entity);
        CHECK(seen.insert(entity).second);
        CHECK(!world.alive(old));
        CHECK(world.find<Health>(old) == nullptr);
    }
    CHECK(seen.size() == 4);
    CHECK(fails(world.spawn_at(Entity(0, Entity::max_generation)), ErrorCode::dead));

    while (world.size() < 1023) world.spawn(Health{});
    CHECK(fails(world.try_spawn(Health{}), ErrorCode::limit, "max_entities"));
    CHECK(!world.spawn(Health{}));
    CHECK(world.take_errors().size() == 1);
    CHECK(world.query<Health>().count() == 1023);
}

TEST_CASE("a key from another world comes alive, and nothing collides with it") {
    TestWorld world;
    const Entity foreign(50, 3);
    REQUIRE_OK(world.spawn_at(foreign, Health{7, 0}));
    std::set<std::uint32_t> slots = {foreign.slot()};
    for (int i = 0; i < 100; ++i) CHECK(slots.insert(world.spawn(Health{}).slot()).second);
    CHECK(world.find<Health>(foreign)->hp == 7);
    for (std::uint32_t generation = 0; generation < 3; ++generation)
        CHECK(!world.alive(Entity(50, generation)));

    CHECK(fails(world.spawn_at(Entity(50, 9)), ErrorCode::exists));
    world.destroy(foreign);
    CHECK(fails(world.spawn_at(foreign), ErrorCode::dead));
    CHECK(fails(world.spawn_at(Entity(1U << 30, 0)), ErrorCode::limit));
    CHECK(fails(world.spawn_at(Entity{}), ErrorCode::invalid));
    CHECK_OK(world.spawn_at(Entity(5'000'000, 0), Position{}));
}

TEST_CASE("spawns of one shape fill their own pages, lowest slot first, whatever the order of the rows") {
    TestWorld world;
    std::vector<Entity> moving;
    Builder builder;
    for (std::uint32_t i = 0; i < 1024; ++i) {
        moving.push_back(i % 2 == 0 ? world.spawn(Position{}, Velocity{})
                                    : world.spawn(builder.add(Velocity{}).add("position")));
        CHECK(moving.back().slot() == i);
        CHECK(world.spawn(Health{}).slot() == 1024 + i);
    }
    world.destroy(moving[900]);
    world.destroy(moving[3]);
    CHECK(world.spawn(Velocity{}, Position{}) == Entity(3, 1));
    CHECK(world.spawn(Velocity{}, Position{}) == Entity(900, 1));
    CHECK(world.spawn(Velocity{}, Position{}).slot() == 2048);
}

TEST_CASE("an emptied page serves any shape, and its old keys stay dead") {
    TestWorld world;
    const Entity old = world.spawn(Health{});
    world.update<Clock>([](Clock& clock) { clock.dt = 2; });
    CHECK_OK(world.clear());
    CHECK(world.spawn(Position{}) == Entity(0, 1));
    CHECK(!world.alive(old));
    CHECK(world.find<Clock>()->dt == 2);
}

TEST_CASE("a bulk spawn happens wholly or not at all") {
    TestWorld world({.max_entities = 4096});
    const auto many = world.spawn_many(2500, Health{5, 1}, Label{"orc"});
    REQUIRE_OK(many);
    CHECK(*many == world.entities());
    CHECK(world.find<Label>(many->back())->text == "orc");

    const std::uint64_t before = world.checksum();
    CHECK(fails(world.spawn_many(SIZE_MAX, Position{}), ErrorCode::limit));
    CHECK(fails(world.spawn_many(1500, Position{}),
                ErrorCode::limit));  // only one page is left for a new shape
    CHECK(world.checksum() == before);
}

TEST_CASE("the checksum follows the state and not its history") {
    TestWorld a;
    TestWorld b;
    a.define<Health, Position, Label>();
    b.define<Position, Velocity>();
    const Entity e = a.spawn(Position{1, 2}, Health{});
    b.spawn(Health{1, 1}, Position{1, 2});
    CHECK(a.checksum() != b.checksum());
    b.query<Health>().each([&](Health& health) {
        b.checksum();  // must not make the write that follows go unseen
        health = {};
    });
    CHECK(a.checksum() == b.checksum());

    a.set(e, Position{std::numeric_limits<float>::quiet_NaN(), 0});
    b.set(e, Position{-std::numeric_limits<float>::quiet_NaN(), 0});
    CHECK(a.checksum() == b.checksum());
    a.destroy(a.spawn());
    CHECK(a.checksum() != b.checksum());
}

TEST_SUITE_END();
}  // namespace test
