#include <algorithm>
#include <cmath>
#include <map>
#include <stdexcept>

#include "support.hpp"

namespace test {
namespace {

std::string look(Changes<Health>& changes) {
    std::string text;
    changes.each([&](Entity, const Health* before, const Health* after) {
        text += (before != nullptr ? std::to_string(before->hp) : "") + '>' +
                (after != nullptr ? std::to_string(after->hp) : "") + ' ';
    });
    return text;
}

}  // namespace

TEST_SUITE_BEGIN("world");

TEST_CASE("a reader sees inserts, updates and deletes by every path, and a rollback as more of them") {
    TestWorld world;
    Changes<Health> changes(world);
    CHECK(look(changes).empty());
    const Entity orc = world.spawn(Health{1, 0});
    const Entity elf = world.spawn(Health{2, 0});
    CHECK(look(changes) == ">1 >2 ");
    const Snapshot start = world.snapshot();
    world.set(orc, Health{1, 0});
    world.destroy(world.spawn(Health{}));
    CHECK(look(changes).empty());
    REQUIRE_OK(world.sql("UPDATE health SET hp = 5 WHERE hp = 1"));
    world.destroy(elf);
    world.spawn(Health{2, 0});
    CHECK(look(changes) == "1>5 2> >2 ");
    REQUIRE_OK(world.restore(start));
    CHECK(look(changes) == "5>1 2> >2 ");
    world.set(orc, Health{3, 0});
    changes.skip();
    REQUIRE_OK(world.drop("health"));
    CHECK(look(changes) == "3> 2> ");
}

TEST_CASE("readers at three rates each see each removal once") {
    TestWorld world;
    const std::vector<Entity> all = *world.spawn_many(3000, Health{});
    std::map<Entity, int> removals[3];
    Changes<Health> readers[] = {Changes<Health>(world), Changes<Health>(world), Changes<Health>(world)};
    const auto read = [&](int which) {
        readers[which].each([&](Entity entity, const Health*, const Health* after) {
            removals[which][entity] += after == nullptr ? 1 : 0;
        });
    };
    for (const int which : {0, 1, 2}) read(which);
    for (std::size_t third = 0; third < 300; ++third) {
        for (std::size_t i = third; i < all.size(); i += 300)
            i % 2 == 0 ? world.destroy(all[i]) : world.remove<Health>(all[i]);
        read(2);
        if (third % 3 == 2) read(0);
        if (third % 30 == 29) read(1);
    }
    for (const auto& seen : removals)
        CHECK(std::ranges::count(seen, 1, &std::pair<const Entity, int>::second) == 3000);
}

TEST_CASE("a reader sees writes from a loop that is left early, or that it looked into") {
    TestWorld world;
    world.index(&Health::hp);
    world.spawn(Health{1, 0});
    world.spawn(Health{2, 0});
    Changes<Health> changes(world);
    changes.skip();
    world.query<Health>().each([](Health& health) { return health.hp = 3, Flow::stop; });
    CHECK(look(changes) == "1>3 ");
    CHECK_THROWS(world.query<Health>().each([](Health& health) {
        health.hp = 4;
        throw std::runtime_error("stop");
    }));
    CHECK_THROWS(
        changes.each([](Entity, const Health*, const Health*) { throw std::runtime_error("stop"); }));
    std::string seen;
    world.query<Health>().each([&](Health& health) {
        seen += look(changes);
        health.hp += 10;
    });
    CHECK(seen + look(changes) == "3>4 4>14 2>12 ");
}

TEST_CASE("a system's reader keeps its place, and compares values and not addresses") {
    TestWorld world;
    const Entity orc = world.spawn(Label{std::string(50, 'a')}, Position{NAN, 0});
    int seen = 0;
    Schedule frame(world);
    frame.add("count", [&](Changes<Label>& labels, Changes<Position>& positions, Changes<Clock>& clock) {
        const auto count = [&](Entity, const auto*, const auto*) { ++seen; };
        labels.each(count);
        positions.each(count);
        clock.each(count);
    });
    CHECK_OK(frame.run());
    CHECK(seen == 3);
    world.set(orc, Label{std::string(50, 'a')});
    world.set(orc, Position{NAN, 0});
    CHECK_OK(frame.run());
    CHECK(seen == 3);
    world.set(Clock{2});
    CHECK_OK(frame.run());
    CHECK(seen == 4);
}

TEST_SUITE_END();
}  // namespace test
