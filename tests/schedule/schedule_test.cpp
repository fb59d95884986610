#include <stdexcept>

#include "support.hpp"

namespace test {
namespace {

void integrate(Query<Position, const Velocity, Without<Frozen>> moving, const Clock& clock) {
    moving.each([dt = clock.dt](Position& p, const Velocity& v) { p.x += v.x * dt; });
}

struct Level {
    explicit Level(int value) : number(value) {}
    int number;
};
TABULA_SINGLETON(Level, "level", number);

}  // namespace

TEST_SUITE_BEGIN("schedule");

TEST_CASE("systems run in order, and a system's commands apply before the next") {
    TestWorld world;
    std::vector<std::size_t> counts;
    Schedule frame(world);
    frame.add("spawn", [](Commands& commands) { commands.spawn(Position{}, Velocity{2, 0}); })
        .add("integrate", integrate)
        .add("count", [&](const Query<const Position>& all) { counts.push_back(all.count()); })
        .add("tick", [calls = 0](Clock& clock) mutable noexcept { clock.dt = static_cast<float>(++calls); });
    for (int i = 0; i < 3; ++i) {
        CHECK_OK(frame.run());
        world.checksum();
    }
    CHECK(counts == std::vector<std::size_t>{1, 2, 3});
    CHECK(rows(world, "SELECT x FROM position") == "7.0;6.0;4.0");
    CHECK(frame.timings()[1].name == "integrate");
    CHECK(frame.timings()[1].runs == 3);
}

TEST_CASE("errors name their system, and none is lost") {
    TestWorld world;
    bool reached = false;
    Schedule frame(world);
    frame.add("careless", [](World& inner) { inner.set(Entity{}, Health{}); })
        .add("queued", [](Commands& commands) { commands.set(Entity{}, Health{}); })
        .add("honest", []() -> Status { return Error{ErrorCode::invalid, "no luck"}; })
        .add("needy", [](const Level&) { FAIL("ran without its singleton"); })
        .add("last", [&] { reached = true; });
    CHECK(outcome(frame.run()) == "system \"careless\": health: the entity is null");
    const std::vector<Error> others = world.take_errors();
    REQUIRE(others.size() == 3);
    CHECK(others[1].message == "system \"honest\": no luck");
    CHECK(others[2].message == "system \"needy\": the singleton \"level\" has not been set");
    CHECK(reached);
}

TEST_CASE("a system that throws leaves the schedule and the world usable") {
    TestWorld world;
    bool throws = true;
    Schedule frame(world);
    frame.add("fragile", [&](Clock&) {
        if (throws) throw std::runtime_error("stop");
    });
    CHECK_THROWS(frame.run());
    throws = false;
    CHECK_OK(frame.run());
    CHECK_OK(world.clear());
}

TEST_SUITE_END();
}  // namespace test
