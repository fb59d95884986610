#include <stdexcept>

#include "support.hpp"

namespace test {
TEST_SUITE_BEGIN("exec");

TEST_CASE("a query skips inactive entities unless it is asked for them") {
    TestWorld world;
    world.spawn(Health{});
    const Entity asleep = world.spawn(Health{}, Inactive{});
    CHECK(world.query<Health>().count() == 1);
    CHECK(!world.query<Health>().contains(asleep));
    CHECK(world.query<Health, Inactive>().contains(asleep));
    CHECK(world.query<Health, IncludeInactive>().count() == 2);
    CHECK(rows(world, "SELECT count(*) FROM health") == "2");
}

TEST_CASE("a loop that ends early keeps its writes and frees its tables") {
    TestWorld world;
    const std::vector<Entity> entities = *world.spawn_many(3000, Health{});
    const std::uint64_t before = world.checksum();
    int visits = 0;
    SUBCASE("by Flow") {
        world.query<Health>().each([&](Health& health) {
            health.hp = 0;
            return ++visits == 1500 ? Flow::stop : Flow::next;
        });
    }
    SUBCASE("by an exception") {
        CHECK_THROWS(world.query<Health>().each([&](Health& health) {
            health.hp = 0;
            if (++visits == 1500) throw std::runtime_error("stop");
        }));
    }
    CHECK(rows(world, "SELECT count(*), max(entity) FROM health WHERE hp = 0") == "1500|1500");
    CHECK(world.checksum() != before);
    CHECK_OK(world.destroy(entities[0]));
}

TEST_CASE("get and update reach one entity's rows") {
    TestWorld world;
    const Entity unit = world.spawn(Position{1, 2}, Health{}, Frozen{});
    const Entity rock = world.spawn(Position{});
    const auto query = world.query<const Position, With<Health>, Optional<Velocity>, Optional<Frozen>>();
    const auto [position, velocity, frozen] = query.get(unit).value();
    CHECK(position.y == 2);
    CHECK(velocity == nullptr);
    CHECK(frozen != nullptr);
    CHECK(!query.get(rock));

    const auto units = world.query<Position, const Health>();
    world.checksum();
    CHECK_OK(
        units.update(unit, [](Position& p, const Health& health) { p.x = static_cast<float>(health.hp); }));
    CHECK(world.find<Position>(unit)->x == 100);
    CHECK(fails(units.update(rock, [](Position&, const Health&) {}), ErrorCode::not_found));
    world.update<Health>(unit, [&](Health&) { CHECK(fails(world.destroy(unit), ErrorCode::busy)); });
}

TEST_CASE("runs are as long as the rows lie side by side") {
    TestWorld world;
    const std::vector<Entity> entities = *world.spawn_many(1500, Position{}, Velocity{1, 0});
    world.destroy(entities[100]);
    std::vector<std::size_t> sizes;
    world.query<Position, const Velocity>().each_run([&](std::span<Position> p, std::span<const Velocity> v) {
        sizes.push_back(p.size());
        for (std::size_t i = 0; i < p.size(); ++i) p[i].x += v[i].x;
    });
    CHECK(sizes == std::vector<std::size_t>{100, 923, 476});
    CHECK(rows(world, "SELECT sum(x) FROM position") == "1499.0");
}

TEST_CASE("a callback sees its own earlier writes through any pointer") {
    TestWorld world;
    const std::vector<Entity> entities = *world.spawn_many(256, Position{1, 1});
    const auto* first = world.find<Position>(entities[0]);
    world.query<Position>().each([first](Position& p) {
        p.x += first->x;
        p.y += first->y;
    });
    CHECK(rows(world, "SELECT x, count(*) FROM position GROUP BY x") == "2.0|1;3.0|255");
}

TEST_CASE("generic callbacks and nested loops work") {
    TestWorld world;
    world.spawn_many(10, Health{1, 0}).ok();
    const auto all = world.query<const Health>();
    int pairs = 0;
    all.each([&](auto entity, const auto& a) {
        all.each([&](const auto& b) { pairs += entity ? a.hp * b.hp : 0; });
    });
    CHECK(pairs == 100);
}

TEST_SUITE_END();
}  // namespace test
