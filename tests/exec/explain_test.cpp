// A view and its SQL go through one planner, so they print one plan.
#include <algorithm>

#include "support.hpp"

namespace test {
namespace {

struct Chaser {
    Entity prey;
};
TABULA_TABLE(Chaser, "chaser", prey);

std::string plan_of(World& world, const std::string& sql) {
    std::string lines = rows(world, "EXPLAIN " + sql) + ";";
    std::ranges::replace(lines, ';', '\n');
    return lines;
}

void populate(World& world) {
    world.define<Velocity>();
    for (int i = 0; i < 3000; ++i) {
        const Entity unit = world.spawn(Health{i, i % 300}, Position{static_cast<float>(i), 0});
        if (i % 3 == 0) world.set(unit, Frozen{});
        if (i % 10 == 0) world.set(unit, Inactive{});
        if (i % 100 == 0) world.spawn(Chaser{unit});
    }
}

}  // namespace

TEST_CASE("explain() and EXPLAIN print the same plan for the same query" * doctest::test_suite("exec")) {
    TestWorld world;
    populate(world);
    const auto units = world.query<const Health, IncludeInactive>();
    const auto chasers = world.query<const Chaser, IncludeInactive>();
    const auto places = world.query<const Position, IncludeInactive>();
    const Col hp = col(&Health::hp);
    const Col team = col(&Health::team);

    const auto compare_all = [&] {
        CHECK(units.where(team == 4 && hp > 9).explain() ==
              plan_of(world, "SELECT 1 FROM health WHERE team = ? AND hp > ?"));
        CHECK(units.where(team == 4 || hp == 9).explain() ==
              plan_of(world, "SELECT 1 FROM health WHERE team = ? OR hp = ?"));
        CHECK(units.order_by_descending(&Health::hp).limit(3).explain() ==
              plan_of(world, "SELECT 1 FROM health ORDER BY hp DESC LIMIT ?"));
        CHECK(world.query<const Health, const Position, Without<Frozen>>().where(hp < 5).explain() ==
              plan_of(world,
                      "SELECT 1 FROM health JOIN position USING (entity) LEFT JOIN frozen ON frozen.entity = "
                      "health.entity "
                      "LEFT JOIN inactive ON inactive.entity = health.entity "
                      "WHERE frozen.entity IS NULL AND inactive.entity IS NULL AND hp < ?"));
        CHECK(chasers.join(units.where(hp > 5), on(&Chaser::prey)).explain() ==
              plan_of(world, "SELECT 1 FROM chaser JOIN health ON prey = health.entity WHERE hp > ?"));
        CHECK(units.join(chasers, referring(&Chaser::prey)).explain() ==
              plan_of(world, "SELECT 1 FROM health JOIN chaser ON health.entity = prey"));
        CHECK(units.left_join(chasers, referring(&Chaser::prey)).explain() ==
              plan_of(world, "SELECT 1 FROM health LEFT JOIN chaser ON health.entity = prey"));
        CHECK(
            units.where(hp < 9).join(units, on(&Health::hp, &Health::team)).explain() ==
            plan_of(
                world,
                "SELECT 1 FROM health JOIN health health2 ON health.hp = health2.team WHERE health.hp < ?"));
        CHECK(places.within_box({&Position::x, &Position::y}, {0, 0}, {5, 5}).explain() ==
              plan_of(world, "SELECT 1 FROM position WHERE x >= ? AND x <= ? AND y >= ? AND y <= ?"));
        CHECK(places.within({&Position::x, &Position::y}, {0, 0}, 5).explain() ==
              plan_of(world, "SELECT 1 FROM position WHERE distance(x, y, ?, ?) <= ?"));
        CHECK(places.join(places, in_range({&Position::x, &Position::y}, {&Position::x, &Position::y}, 2))
                  .explain() ==
              plan_of(world,
                      "SELECT 1 FROM position JOIN position position2 "
                      "ON distance(position.x, position.y, position2.x, position2.y) <= ?"));
    };
    compare_all();
    world.index(&Health::team);
    world.ordered_index(&Health::hp);
    world.spatial_index({&Position::x, &Position::y}, 4);
    world.reference(&Chaser::prey, OnDelete::set_null);
    compare_all();
    CHECK(units.where(team == 4).explain().find("using index health_team") != std::string::npos);
}

}  // namespace test
