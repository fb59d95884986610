#include <tabula/sqlite.hpp>

#include "../support.hpp"

namespace test {
namespace {

struct Blow {
    Entity target;
    int damage = 0;
};
struct Shout {
    std::string words;
};
TABULA_EVENT(Blow, "blow");
TABULA_EVENT(Shout, transient("shout"));

std::string damages(std::span<const Blow> blows) {
    std::string text;
    for (const Blow& blow : blows) text.append(std::to_string(blow.damage)).append(" ");
    return text;
}

/// One reader comes before the senders, one after, and one runs in every third frame.
struct Brawl {
    explicit Brawl(unsigned threads) : world({.threads = has_threads ? threads : 1}) {
        world.define<Health, Position, Clock>();
        world.spawn_many(3000, Health{}, Position{}).ok();
        schedule.add("early", [this](EventReader<Blow>& blows) { heard[0] += damages(blows.receive()); })
            .add("tick", [](Clock& clock) { clock.dt += 1; })
            .add("first", [](EventSender<Blow> blows,
                             const Clock& clock) { blows.send({{}, static_cast<int>(clock.dt)}); })
            .add("second",
                 [](Query<Position> units, Commands& commands) {
                     units.each_parallel(commands, [](LoopCommands& own, Entity entity, Position&) {
                         if (entity.slot() % 1400 == 0)
                             own.send(Blow{entity, 100 + static_cast<int>(entity.slot() / 1400)});
                     });
                 })
            .add("late",
                 [this](EventReader<Blow>& blows, Query<Health> units) {
                     const std::span<const Blow> received = blows.receive();
                     heard[1] += damages(received);
                     for (const Blow& blow : received) {
                         if (blow.target) units.update(blow.target, [](Health& health) { health.hp -= 1; });
                     }
                 })
            .add("rare", [this](EventReader<Blow>& blows) { heard[2] += damages(blows.receive()); })
            .when([](const Clock& clock) { return static_cast<int>(clock.dt) % 3 == 0; });
    }

    std::array<std::string, 3> run(int frames) {
        heard = {};
        for (int i = 0; i < frames; ++i) CHECK_OK(schedule.run());
        return heard;
    }

    TestWorld world;
    Schedule schedule{world};
    std::array<std::string, 3> heard;
};

}  // namespace

TEST_SUITE_BEGIN("threads");

TEST_CASE("each reader gets each event once and in order, on any number of threads") {
    for (const unsigned threads : {1U, 3U}) {
        Brawl brawl(threads);
        const std::array<std::string, 3> heard = brawl.run(3);
        CHECK(heard[0] == "1 100 101 102 2 100 101 102 ");
        CHECK(heard[1] == heard[0] + "3 100 101 102 ");
        CHECK(heard[2] == heard[1]);
        CHECK(rows(brawl.world, "SELECT json_array_length(events), read FROM blow") ==
              R"(4|[["late",4],["rare",4]])");
    }
}

TEST_CASE("events that wait are rolled back and saved, with the place of each reader") {
    Brawl brawl(2);
    brawl.run(4);
    const Snapshot snapshot = brawl.world.snapshot();
    const Bytes saved = *save_to_bytes(brawl.world);
    const auto heard = brawl.run(4);
    const std::uint64_t checksum = brawl.world.checksum();
    REQUIRE_OK(brawl.world.restore(snapshot));
    CHECK(brawl.run(4) == heard);
    Brawl other(1);
    REQUIRE_OK(load(other.world, saved));
    CHECK(other.run(4) == heard);
    CHECK(other.world.checksum() == checksum);
}

TEST_CASE("an event is undone with its transaction, and a hook's is not sent again by a restore") {
    TestWorld world;
    EventReader<Blow> blows(world, "test");
    EventReader<Shout> shouts(world, "test");
    world.on_insert<Health>([&](Entity entity, const Health& health) {
        world.send(Blow{entity, health.hp});
        world.send(Shout{"here"});
    });
    const Entity orc = world.spawn(Health{1});
    CHECK(!world.transaction([&] {
        world.send(Blow{{}, 2});
        CHECK(damages(blows.receive()) == "1 2 ");
        world.send(Blow{{}, 3});
        return Status(Error{ErrorCode::invalid, "undo"});
    }));
    const Snapshot snapshot = world.snapshot();
    world.destroy(orc);
    REQUIRE_OK(world.restore(snapshot));
    CHECK(damages(blows.receive()) == "1 ");
    CHECK(shouts.receive().size() == 2);
}

TEST_CASE("a reader that is made again while the first lives goes on from the same place") {
    TestWorld world;
    const EventReader<Blow> slow(world, "slow");
    std::optional<EventReader<Blow>> first(std::in_place, world, "hurt");
    world.send(Blow{{}, 1});
    CHECK(damages(first->receive()) == "1 ");
    world.send(Blow{{}, 2});
    EventReader<Blow> second(world, "hurt");
    CHECK(first->receive().empty());
    CHECK(world.take_errors().size() == 1);
    first.reset();
    CHECK(damages(second.receive()) == "2 ");
}

TEST_CASE("events do not pile up without a reader, and a system must say that it sends them") {
    TestWorld world;
    Schedule schedule(world);
    schedule.add("send", [](EventSender<Blow> blows) { blows.send({}); });
    schedule.add("shout", [](World& all) { all.send(Shout{}); });
    for (int i = 0; i < 5; ++i) schedule.run();
    CHECK(rows(world, "SELECT blow.events, shout.events FROM blow, shout") == "[]|[]");
    schedule.add("sneak", [&](Query<Health>) { world.send(Blow{}); });
    CHECK(fails(schedule.run(), ErrorCode::invalid, "none of its parameters says so"));
}

TEST_SUITE_END();
}  // namespace test
