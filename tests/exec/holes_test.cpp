// Loops and filters over pages that are neither full nor nearly empty.
#include <cmath>
#include <limits>
#include <random>

#include "support.hpp"

namespace test {
namespace {

/// A tested cell, with so many more bytes in its row.
template <class T, std::size_t Padding> struct Gauge {
    T value;
    std::array<char, Padding> rest = {};
};
template <class T> struct Gauge<T, 0> {
    T value;
};
using NarrowInt = Gauge<int, 0>;
using PairedInt = Gauge<int, 4>;
using WideUnsigned = Gauge<unsigned, 16>;
using PairedFloat = Gauge<float, 4>;
using Byte = Gauge<std::int8_t, 2>;
using Long = Gauge<std::int64_t, 0>;
using Double = Gauge<double, 8>;
TABULA_TABLE(NarrowInt, "narrow_int", value);
TABULA_TABLE(PairedInt, "paired_int", value);
TABULA_TABLE(WideUnsigned, "wide_unsigned", value);
TABULA_TABLE(PairedFloat, "paired_float", value);
TABULA_TABLE(Byte, "byte", value);
TABULA_TABLE(Long, "long", value);
TABULA_TABLE(Double, "double", value);

/// Leaves stretches of every density, full and empty ones among them. Returns the entities that are left.
std::vector<Entity> punch_holes(World& world, std::mt19937& random) {
    std::vector<Entity> left;
    unsigned stretch = 0;
    unsigned percent_gone = 0;
    for (const Entity entity : world.entities()) {
        if (stretch-- == 0) {
            const unsigned densities[] = {0, 0, 1, 10, 50, 97, 100};
            stretch = static_cast<unsigned>(random() % 400);
            percent_gone = densities[random() % std::size(densities)];
        }
        if (random() % 100 < percent_gone) {
            world.destroy(entity);
        } else {
            left.push_back(entity);
        }
    }
    return left;
}

template <class T> std::vector<T> awkward_values() {
    using Limits = std::numeric_limits<T>;
    std::vector<T> values = {Limits::lowest(), T(Limits::lowest() + 1), T(-1), 0, 1, 7, T(Limits::max() - 1),
                             Limits::max()};
    if constexpr (std::is_floating_point_v<T>)
        values.insert(values.end(), {T(-0.0), Limits::denorm_min(), Limits::infinity(), -Limits::infinity(),
                                     Limits::quiet_NaN()});
    return values;
}

}  // namespace

TEST_SUITE_BEGIN("exec");

TEST_CASE("a loop visits each row once and in slot order, wherever the holes are") {
    for (unsigned seed = 1; seed <= seed_count(4); ++seed) {
        TestWorld world;
        std::mt19937 random(seed);
        for (int i = 0; i < 5000; ++i) {
            const Entity entity = world.spawn(Health{i, 0}, Position{}, Velocity{});
            if (i % 1500 > 1400 && i % 3 == 0) world.set(entity, Frozen{});
            if (i % 2000 > 1900 && i % 2 == 0) world.remove<Position>(entity);
        }
        std::vector<Entity> expected = punch_holes(world, random);
        std::erase_if(expected, [&](Entity entity) {
            return world.has<Frozen>(entity) || !world.has<Position>(entity);
        });
        const auto query = world.query<const Health, With<Position>, With<Velocity>, Without<Frozen>>();
        std::vector<Entity> visited;
        const auto visit = [&](Entity entity, const Health& health) {
            if (&health == world.find<Health>(entity)) visited.push_back(entity);
        };
        query.each(visit);
        CHECK(std::exchange(visited, {}) == expected);
        query.where(col(&Health::team) == 0).each(visit);
        CHECK(visited == expected);
    }
}

TEST_CASE_TEMPLATE("a filter compares as C++ does, in pages with holes", Row, NarrowInt, PairedInt,
                   WideUnsigned, PairedFloat, Byte, Long, Double) {
    using T = decltype(Row::value);
    const std::vector<T> values = awkward_values<T>();
    TestWorld world;
    std::mt19937 random(3);
    for (int i = 0; i < 1100; ++i) world.spawn(Row{values[random() % values.size()]});
    const std::vector<Entity> left = punch_holes(world, random);
    const auto check_all = [&](auto bound) {
        const auto check = [&](auto compare) {
            std::vector<Entity> expected = left;
            std::erase_if(expected, [&](Entity entity) {
                return !compare(decltype(bound)(world.find<Row>(entity)->value), bound);
            });
            std::vector<Entity> found;
            world.query<With<Row>>().where(compare(col(&Row::value), bound)).each([&](Entity entity) {
                found.push_back(entity);
            });
            CHECK_MESSAGE(found == expected, "against ", bound);
        };
        check(std::less<>{});
        check(std::less_equal<>{});
        check(std::greater<>{});
        check(std::greater_equal<>{});
        check(std::equal_to<>{});
        check(std::not_equal_to<>{});
    };
    using Wide = std::conditional_t<std::is_integral_v<T>, std::int64_t, double>;
    for (const T value : values) check_all(Wide{value});
    for (const Wide beyond : {std::numeric_limits<Wide>::lowest(), std::numeric_limits<Wide>::max()})
        check_all(beyond);
}

TEST_CASE("a filter on a snapshot reads nothing after a page's last row") {
    TestWorld world;
    for (int i = 0; i < 70; ++i) world.spawn(Health{i, 0});
    const Result<ResultSet> result = world.snapshot().sql("SELECT count(*) FROM health WHERE hp > 59");
    REQUIRE_OK(result);
    CHECK(result->rows[0][0] == 10);
}

TEST_SUITE_END();

}  // namespace test
