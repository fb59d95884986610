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

TEST_CASE("phases run in order, at their own steps, under conditions and pauses") {
    TestWorld world;
    std::string log;
    const auto note = [&](char letter) { return [&log, letter] { log += letter; }; };
    Schedule frame(world);
    frame.phase("input").add("read", note('i'));
    frame.phase("physics", {.step = 0.1, .most_steps = 3}).add("step", note('p'));
    frame.add("rare", note('c')).when([](const Clock& clock) { return clock.dt > 1; });
    frame.phase("draw", {.while_paused = true}).add("draw", note('d'));
    frame.phase("input").add("late", note('j'));
    const auto after = [&](Status status) {
        CHECK_OK(status);
        return std::exchange(log, "");
    };
    CHECK(after(frame.advance(0.05)) == "ijd");
    CHECK(frame.progress("physics") == doctest::Approx(0.5));
    CHECK(after(frame.advance(0.25)) == "ijpppd");
    CHECK(after(frame.advance(1e300)) == "ijpppd");
    CHECK(after(frame.advance(0)) == "ijd");
    world.set(Clock{2});
    CHECK(after(frame.run()) == "ijpcd");
    frame.pause();
    CHECK(after(frame.advance(1)) == "d");
    CHECK(after(frame.run("physics")) == "pc");
    frame.step();
    CHECK(after(frame.advance(0)) == "ijpcd");
    CHECK(after(frame.run()) == "d");
    frame.resume();
    CHECK(after(frame.advance(0.1)) == "ijpcd");
    CHECK(fails(frame.run("phisics"), ErrorCode::not_found, "physics"));
    CHECK(fails(frame.advance(-1), ErrorCode::invalid));
    CHECK(rows(world, "SELECT phase, runs FROM tabula_systems WHERE name = 'rare'") == "physics|4");
}

TEST_CASE("the profiler hears of nested zones") {
    struct Zones final : Profiler {
        void begin(std::string_view zone) noexcept override { log.append(zone).append("("); }
        void end() noexcept override { log += ')'; }
        std::string log;
    } zones;
    TestWorld world({.profiler = &zones});
    Schedule frame(world);
    frame.add("undo", [](World& inner) { return inner.restore(inner.snapshot()); });
    CHECK_OK(frame.run());
    CHECK(zones.log == "undo(snapshot()restore())");
}

TEST_SUITE_END();
}  // namespace test
