// Results that must not depend on the plan, or on how the game was compiled.
#include <fmt/format.h>

#include <cmath>
#include <random>

#include "support.hpp"

namespace test {
namespace {

template <class Real> struct Tower {
    Real x, y;
    Real range;
};
template <class Real> struct Creep {
    Real x, y;
};
TABULA_TABLE(Tower<float>, "tower", x, y, range);
TABULA_TABLE(Creep<float>, "creep", x, y);
TABULA_TABLE(Tower<double>, "tower", x, y, range);
TABULA_TABLE(Creep<double>, "creep", x, y);

const Health* leader = nullptr;

/// As the manual states it.
template <class Real> bool is_in_range(const Tower<Real>& tower, const Creep<Real>& creep) {
    const volatile Real across =
        (creep.x - tower.x) * (creep.x - tower.x);  // volatile, so that nothing is fused
    const volatile Real down = (creep.y - tower.y) * (creep.y - tower.y);
    if constexpr (std::is_same_v<Real, float>) return across + down <= tower.range * tower.range;
    return std::sqrt(across + down) <= tower.range;
}

}  // namespace

TEST_SUITE_BEGIN("exec");

TEST_CASE_TEMPLATE("joins, searches and SQL agree about points on the edge of a range", Real, float, double) {
    using T = Tower<Real>;
    using C = Creep<Real>;
    const Point from(&T::x, &T::y);
    const Point to(&C::x, &C::y);
    std::mt19937 random(7);
    for (const auto& [centre, radius] :
         {std::pair{0.0, 1.0}, {0.1, 0.3}, {1000.7, 2.1}, {-3e6, 7e5}, {0.0, 1e-20}}) {
        CAPTURE(centre);
        TestWorld world;
        const T tower{static_cast<Real>(centre), static_cast<Real>(-centre), static_cast<Real>(radius)};
        world.spawn(tower);
        std::size_t expected = 0;
        for (int i = 0; i < 400; ++i) {
            const double angle = static_cast<double>(random() % 6283) / 1000;
            const double reach = radius * (1 + (i % 3 - 1) * double{std::numeric_limits<Real>::epsilon()});
            const C creep{static_cast<Real>(centre + reach * std::cos(angle)),
                          static_cast<Real>(-centre + reach * std::sin(angle))};
            world.spawn(creep);
            expected += is_in_range(tower, creep) ? 1U : 0U;
        }
        REQUIRE((expected > 0 && expected < 400));
        // So many far ones that an index is worth using.
        for (int i = 0; i < 8000; ++i) world.spawn(C{static_cast<Real>(centre + radius * (5 + i)), 0});

        const auto towers = world.query<const T>();
        const auto creeps = world.query<const C>();
        const auto count = [&](std::string_view condition) {
            return std::stoul(
                rows(world, fmt::format("SELECT count(*) FROM tower t, creep c WHERE {}", condition)));
        };
        for (const bool indexed : {false, true}) {
            if (indexed) REQUIRE_OK(world.spatial_index(to, radius));
            CHECK(towers.join(creeps, in_range(from, to, radius)).count() == expected);
            CHECK(towers.join(creeps, in_range(from, to, &T::range)).count() == expected);
            CHECK(creeps.join(towers, in_range(to, from, radius)).count() == expected);
            CHECK(creeps.within(to, {centre, -centre}, radius).count() == expected);
            CHECK(creeps.nearest(to, {centre, -centre}, radius, 1000).count() == expected);
            CHECK(count(fmt::format("distance(t.x, t.y, c.x, c.y) <= {}", radius)) == expected);
            CHECK(count("t.range >= distance(c.x, c.y, t.x, t.y)") == expected);
            CHECK(count(fmt::format("distance(c.x, c.y, {}, {}) <= {}", centre, -centre, radius)) ==
                  expected);
            CHECK(count(fmt::format("distance(t.x, t.y, c.x, c.y) BETWEEN 0 AND {}", radius)) == expected);
            CHECK(count("distance(t.x, t.y, c.x, c.y) > t.range") == 8400 - expected);
        }
        CHECK(count("distance(t.x, t.y, c.x, c.y) <= (SELECT min(distance(t.x, t.y, x, y)) FROM creep)") >=
              1);
    }
}

TEST_CASE("every processor finds the same points of a circle in range") {
    using T = Tower<float>;
    using C = Creep<float>;
    TestWorld world;
    world.spawn(T{0, 0, 10});
    // Each coordinate is one whole number over another, so it rounds in the same way everywhere.
    for (int n = 0; n < 1000; ++n) {
        const int m = 331;
        const auto part = [&](int of_whole) { return static_cast<float>(10.0 * of_whole / (m * m + n * n)); };
        world.spawn(C{part(m * m - n * n), part(2 * m * n)});
    }
    const Point to(&C::x, &C::y);
    const auto creeps = world.query<const C>();
    for (const bool indexed : {false, true}) {
        if (indexed) REQUIRE_OK(world.spatial_index(to, 10));
        CHECK(creeps.within(to, {0, 0}, 10).count() == 843);
        CHECK(world.query<const T>().join(creeps, in_range({&T::x, &T::y}, to, &T::range)).count() == 843);
        CHECK(rows(world, "SELECT count(*) FROM creep WHERE distance(x, y, 0, 0) <= 10") == "843");
    }
}

TEST_CASE("a distance join of points that lie far apart, on every axis") {
    TestWorld world;
    for (int x = 0; x < 20; ++x) {
        for (int y = 0; y < 20; ++y) {
            const Creep<float> creep{static_cast<float>(x) * 2000, static_cast<float>(y) * 2000};
            world.spawn(creep, Tower<float>{creep.x, creep.y + 0.5F, 1});
        }
    }
    CHECK(rows(world, "SELECT count(*) FROM tower t, creep c WHERE distance(t.x, t.y, c.x, c.y) <= 1") ==
          "400");
    CHECK(rows(world,
               "SELECT count(*) FROM tower t, creep c WHERE distance(t.x, t.y, t.x, c.x, c.y, c.x) <= 1") ==
          "400");
}

TEST_CASE("a box of floats holds the points on its edge") {
    TestWorld world;
    world.spawn(Position{0.1F, 0.7F});
    CHECK(world.query<const Position>()
              .within_box({&Position::x, &Position::y}, {0.1, 0.7}, {0.1, 0.7})
              .count() == 1);
}

TEST_CASE("a callback sees earlier rows' writes through a global, as a plain loop would") {
    for (const std::size_t place : {0U, 1U, 70U, 1023U}) {
        TestWorld world;
        leader = world.find<Health>(world.spawn_many(1024, Health{1, 0})->at(place));
        world.query<Health>().each([](Health& health) { health.hp += leader->hp; });
        CHECK(rows(world, "SELECT sum(hp) FROM health") ==
              std::to_string(2 * (place + 1) + 3 * (1023 - place)));
    }
}

TEST_CASE("a point is within the distance that SQL gave for it") {
    TestWorld world;
    for (int i = 1; i <= 200; ++i)
        world.spawn(Position{static_cast<float>(i) * 0.37F, static_cast<float>(i) * 0.11F});
    const ResultSet distances = *world.sql("SELECT distance(x, y, 1, 0) FROM position ORDER BY 1");
    for (std::size_t i = 0; i < distances.rows.size(); ++i) {
        const Value& radius = distances.rows[i][0];
        CHECK(world.sql("SELECT 1 FROM position WHERE distance(x, y, 1, 0) <= ?", {radius})->rows.size() ==
              i + 1);
        CHECK(world.sql("SELECT 1 FROM position WHERE distance(x, y, 1, 0) < ?", {radius})->rows.size() == i);
    }
}

TEST_SUITE_END();
}  // namespace test
