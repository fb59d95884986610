// Rows that hold containers, and the other ways to reach rows: range-for and handles.
#include <array>

#include "harness.hpp"
#include "lived_in.hpp"

namespace bench {
namespace {

using namespace tabula;

struct Route {
    std::vector<float> stops;
};
struct Follows {
    Entity leader;
};
TABULA_AUTO(Route, "route");
TABULA_AUTO(Follows, "follows");

Route route_of(Number number) {
    Route route;
    for (unsigned stop = 0; stop < 16; ++stop) route.stops.push_back(fraction(number, 10 + stop));
    return route;
}

/// All the rows of a lived-in world, in an array for each table.
template <class... Rows> struct RowArrays {
    template <class Row> std::vector<Row>& of() { return std::get<std::vector<Row>>(arrays); }
    std::tuple<std::vector<Rows>...> arrays;
};

/// Each side keeps a ring of 8. The baseline assigns to its oldest copy, and so allocates nothing.
/// `in_a_loop` also runs a loop that could write any row.
Figures lists(std::size_t count, bool in_a_loop) {
    constexpr std::size_t ring_size = 8;
    const Past past(count);
    World world;
    world.index(&Health::team);
    world.reference(&Follows::leader, OnDelete::set_null);
    const std::vector<Entity> keys =
        past.living(live(past, world, route_of, [](Number) { return Follows{}; }));
    using Copy =
        RowArrays<Position, Velocity, Health, Sprite, Life, Spin, Cooldown, Fade, Mana, Route, Follows>;
    Copy arrays;
    for (const Number number : past.alive) {
        with_rows_of(number, [&]<class... Rows>(Rows... rows) { (arrays.of<Rows>().push_back(rows), ...); });
        arrays.of<Route>().push_back(route_of(number));
        arrays.of<Follows>().emplace_back();
    }
    const auto change_some = [count](std::size_t frame, auto change) {
        for (std::size_t i = 0; i < count / 100; ++i) change((frame * (count / 100) + i) % count);
    };

    std::array<Snapshot, ring_size> snapshots;
    std::array<Copy, ring_size> copies;
    std::size_t frames[2] = {};
    std::uint64_t checksum = 0;
    const Side ours = {[&] {
                           snapshots[frames[0] % ring_size] = world.snapshot();
                           checksum = world.checksum();
                       },
                       [&] {
                           const Snapshot& last = snapshots[frames[0] % ring_size];
                           double sum = last.checksum() == checksum ? 0 : -1e9;
                           for (const Entity key : keys) sum += last.find<Route>(key)->stops[3];
                           return sum;
                       },
                       [&] {
                           if (in_a_loop) world.query<Route>().each([](Route&) {});
                           change_some(++frames[0],
                                       [&](std::size_t i) { world.write<Route>(keys[i])->stops[3] += 1; });
                       }};
    const Side theirs = {
        [&] { copies[frames[1] % ring_size] = arrays; },
        [&] {
            double sum = 0;
            for (const Route& route : copies[frames[1] % ring_size].of<Route>()) sum += route.stops[3];
            return sum;
        },
        [&] { change_some(++frames[1], [&](std::size_t i) { arrays.of<Route>()[i].stops[3] += 1; }); }};
    return race(ours, {theirs}, count);
}

/// Three loops, of which the last is over a table that few entities have.
Figures range_for(std::size_t count) {
    const Past past(count);
    World worlds[2];
    for (World& world : worlds) {
        const std::vector<Entity> keys = past.living(live(past, world));
        for (std::size_t i = 0; i < count / 50; ++i) world.set(keys[i], Mana{0, 1});
    }
    const auto by_range = [&world = worlds[0]] {
        const float dt = time_step();
        for (auto [entity, p, v] : world.query<Position, const Velocity>()) {
            p.x += v.x * dt;
            p.y += v.y * dt;
        }
        for (auto [entity, sprite, health] : world.query<Sprite, const Health>())
            sprite.image = health.hp >> 4;
        for (auto [entity, mana] : world.query<Mana>()) mana.points += mana.regeneration * dt;
    };
    const auto by_each = [&world = worlds[1]] {
        const float dt = time_step();
        world.query<Position, const Velocity>().each([&](Position& p, const Velocity& v) {
            p.x += v.x * dt;
            p.y += v.y * dt;
        });
        world.query<Sprite, const Health>().each(
            [](Sprite& sprite, const Health& health) { sprite.image = health.hp >> 4; });
        world.query<Mana>().each([&](Mana& mana) { mana.points += mana.regeneration * dt; });
    };
    const auto digest = [](World& world) {
        return [&world] {
            return sum_of<Position>(world, digest_of_position) +
                   sum_of<Sprite>(world, [](const Sprite& s) { return s.image; }) +
                   sum_of<Mana>(world, [](const Mana& mana) { return mana.points; });
        };
    };
    return race({by_range, digest(worlds[0])}, {{by_each, digest(worlds[1])}}, count);
}

/// `scan`, whose pages are all full.
Figures range_for_full(std::size_t count) {
    World worlds[2];
    for (World& world : worlds) populate(world, count, health_of);
    const auto by_range = [&world = worlds[0]] {
        const float dt = time_step();
        for (auto [entity, p, v] : world.query<Position, const Velocity>()) {
            p.x += v.x * dt;
            p.y += v.y * dt;
        }
    };
    const auto by_each = [&world = worlds[1]] {
        world.query<Position, const Velocity>().each([dt = time_step()](Position& p, const Velocity& v) {
            p.x += v.x * dt;
            p.y += v.y * dt;
        });
    };
    const auto digest = [](World& world) {
        return [&world] { return sum_of<Position>(world, digest_of_position); };
    };
    return race({by_range, digest(worlds[0])}, {{by_each, digest(worlds[1])}}, count);
}

/// The handle gives a double, as a script would ask.
Figures cell_by_handle(std::size_t count) {
    const Past past(count);
    World world;
    const std::vector<Entity> keys = past.living(live(past, world));
    const ColumnHandle x = *world.table("position")->column("x");
    std::int64_t sums[2] = {};
    const auto by_handle = [&] {
        std::int64_t sum = 0;
        for (const Entity key : keys) {
            if (const std::optional<double> value = x.get<double>(key)) sum += static_cast<int>(*value);
        }
        sums[0] = sum;
    };
    const auto by_find = [&] {
        std::int64_t sum = 0;
        for (const Entity key : keys) {
            if (const auto* position = world.find<Position>(key)) sum += static_cast<int>(position->x);
        }
        sums[1] = sum;
    };
    return race({by_handle, [&] { return static_cast<double>(sums[0]); }},
                {{by_find, [&] { return static_cast<double>(sums[1]); }}}, count);
}

}  // namespace

std::vector<Workload> member_workloads() {
    return {{"lists", "ns/entity", "copying every row", 1.5, game_size,
             [](std::size_t count) { return lists(count, false); }},
            {"lists-loop", "ns/entity", "copying every row", no_target, game_size,
             [](std::size_t count) { return lists(count, true); }},
            {"range-for", "ns/entity", "each", 1.3, game_size, range_for},
            {"range-for-full", "ns/entity", "each", 1.3, game_size, range_for_full},
            {"cell-by-handle", "ns/cell", "find", 3, game_size, cell_by_handle}};
}

}  // namespace bench
