// Distance joins over points and radii that do not suit a grid, against a loop over all pairs.
#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <random>

#include "support.hpp"

namespace test {
namespace {

struct Seer {
    float x = 0, y = 0;
    float sight = 0;
};
TABULA_TABLE(Seer, "seer", x, y, sight);

using Sightings = std::vector<std::pair<Entity, Entity>>;

/// Makes the i-th seer and the i-th thing to be seen from numbers between 0 and 1.
struct Pattern {
    const char* name;
    std::function<Seer(int i, float a, float b, float c)> seer;
    std::function<Position(float a, float b)> seen;
};

std::vector<Pattern> awkward_patterns() {
    const auto spread = [](float a, float b) { return Position{a * 200, b * 200}; };
    const auto speck = [](float a, float b) { return Position{a / 100, b / 100}; };
    return {
        {"one boss",
         [](int i, float a, float b, float) { return Seer{a * 200, b * 200, i == 9 ? 5000.F : 3}; }, spread},
        {"one that sees all",
         [](int i, float a, float b, float) { return Seer{a * 200, b * 200, i == 9 ? HUGE_VALF : 0}; },
         spread},
        {"radii of every size",
         [](int, float a, float b, float c) { return Seer{a * 200, b * 200, std::exp(c * 14 - 10)}; },
         spread},
        {"a ring just out of range of a crowd",
         [](int, float a, float b, float) {
             return Seer{std::cos(a * 7) * (10.005F + b / 10), std::sin(a * 7) * (10.005F + b / 10), 10};
         },
         speck},
        {"a crowd, and one far away that sees far",
         [](int i, float a, float b, float) {
             return i == 9 ? Seer{1e9F, 0, 1e8F} : Seer{a / 100, b / 100, 1e-4F};
         },
         speck},
    };
}

}  // namespace

TEST_SUITE_BEGIN("index");

TEST_CASE("a distance join finds every pair, whatever the spread of points and radii") {
    for (const Pattern& pattern : awkward_patterns()) {
        // The smaller side gets the grid.
        for (const auto& [seer_count, seen_count] : {std::pair(400, 1100), std::pair(1100, 400)}) {
            CAPTURE(std::string(pattern.name));
            TestWorld world;
            std::mt19937 random(1);
            const auto fraction = [&] { return static_cast<float>(random() % 10000) / 10000; };
            std::vector<std::pair<Entity, Seer>> seers;
            std::vector<std::pair<Entity, Position>> things;
            for (int i = 0; i < std::max(seer_count, seen_count); ++i) {
                const std::array numbers = {fraction(), fraction(), fraction(), fraction(), fraction()};
                const Seer seer = pattern.seer(i, numbers[0], numbers[1], numbers[2]);
                const Position thing = pattern.seen(numbers[3], numbers[4]);
                if (i < seer_count)
                    seers.emplace_back(i % 5 == 0 ? world.spawn_local(seer) : world.spawn(seer), seer);
                if (i < seen_count)
                    things.emplace_back(i % 4 == 0 ? world.spawn_local(thing) : world.spawn(thing), thing);
            }
            std::ranges::sort(seers, {}, [](const auto& entry) { return entry.first.slot(); });
            std::ranges::sort(things, {}, [](const auto& entry) { return entry.first.slot(); });
            Sightings expected;
            for (const auto& [entity, seer] : seers) {
                for (const auto& [other, thing] : things) {
                    const float dx = seer.x - thing.x;
                    const float dy = seer.y - thing.y;
                    if (dx * dx + dy * dy <= seer.sight * seer.sight) expected.emplace_back(entity, other);
                }
            }
            REQUIRE(!expected.empty());

            Sightings found;
            world.query<const Seer>()
                .join(world.query<const Position>(),
                      in_range({&Seer::x, &Seer::y}, {&Position::x, &Position::y}, &Seer::sight))
                .each([&](Entity seer, Entity thing, const Seer&, const Position&) {
                    found.emplace_back(seer, thing);
                });
            CHECK(found == expected);
            CHECK(
                rows(world,
                     "SELECT count(*) FROM seer s, position p WHERE distance(s.x, s.y, p.x, p.y) <= sight") ==
                std::to_string(expected.size()));
        }
    }
}

TEST_SUITE_END();

}  // namespace test
