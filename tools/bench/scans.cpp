// Loops over rows that are already there.
#include <random>

#include "debug_scan.hpp"
#include "harness.hpp"
#include "peer.hpp"

namespace bench {
namespace {

using tabula::Entity;
using tabula::World;

/// In constant blocks and without aliasing, so that it vectorises at -O2.
[[gnu::noinline]] void integrate_arrays(Position* __restrict p, const Velocity* __restrict v,
                                        std::size_t count, float dt) {
    constexpr std::size_t block = 64;
    for (; count >= block; count -= block, p += block, v += block) {
#pragma GCC unroll 4
        for (std::size_t i = 0; i < block; ++i) {
            p[i].x += v[i].x * dt;
            p[i].y += v[i].y * dt;
        }
    }
    for (std::size_t i = 0; i < count; ++i) {
        p[i].x += v[i].x * dt;
        p[i].y += v[i].y * dt;
    }
}

/// Races the world against plain arrays of its entities that have both rows.
Figures against_arrays(World& world) {
    std::vector<Position> positions;
    std::vector<Velocity> velocities;
    const auto moving = world.query<const Position, const Velocity>();
    positions.reserve(moving.count());
    velocities.reserve(moving.count());
    moving.each([&](const Position& p, const Velocity& v) {
        positions.push_back(p);
        velocities.push_back(v);
    });
    double still = 0;
    world.query<const Position, tabula::Without<Velocity>>().each(
        [&](const Position& p) { still += double{p.x} + p.y; });
    const auto sum = [&] {
        double total = still;
        for (const Position& p : positions) total += double{p.x} + p.y;
        return total;
    };
    return race(
        {[&] { integrate(world); }, [&] { return sum_positions(world); }},
        {{[&] { integrate_arrays(positions.data(), velocities.data(), positions.size(), time_step()); },
          sum}},
        positions.size());
}

Figures scan(std::size_t count) {
    World world;
    populate(world, count);
    return against_arrays(world);
}

Figures scan_mixed(std::size_t count) {
    World world;
    std::mt19937 random(1);
    for (std::size_t i = 0; i < count; ++i) {
        switch (random() % 6) {
        case 0: world.spawn(position_of(i), velocity_of(i)); break;
        case 1: world.spawn(position_of(i), velocity_of(i), health_of(i)); break;
        case 2: world.spawn(position_of(i), velocity_of(i), Extra<0>{}, Tag<0>{}); break;
        case 3: world.spawn(position_of(i)); break;
        case 4: world.spawn(position_of(i), health_of(i)); break;
        default: world.spawn(velocity_of(i), Extra<0>{}); break;
        }
    }
    return against_arrays(world);
}

Figures scan_tags(std::size_t count) {
    World world;
    std::mt19937 random(1);
    for (const Entity entity : populate(world, count)) {
        repeat<12>([&](auto n) {
            if (random() % 2 == 0) world.set(entity, Tag<n>{});
        });
    }
    return against_arrays(world);
}

Figures scan_scattered(std::size_t count) {
    World world;
    Peer peer(false);
    std::vector<Entity> entities;
    for (std::size_t i = 0; i < count; ++i) {
        entities.push_back(world.spawn(position_of(i)));
        peer.registry.emplace<Position>(peer.entities.emplace_back(peer.registry.create()), position_of(i));
    }
    const std::vector<std::uint32_t> order = shuffled(count);
    for (const std::uint32_t i : std::span(order).first(count / 2)) {
        world.set(entities[i], velocity_of(i));
        peer.registry.emplace<Velocity>(peer.entities[i], velocity_of(i));
    }
    return race({[&] { integrate(world); }, [&] { return sum_positions(world); }},
                {{[&] { peer.integrate(); }, [&] { return peer.sum_positions(); }}}, count);
}

/// Ten rows of `health`, spread evenly over a world, and a loop that joins them with `position`.
class RareJoin {
public:
    static constexpr std::size_t rows = 10;
    static constexpr std::size_t loops = 1000;

    explicit RareJoin(std::size_t count) {
        const std::vector<Entity> entities = populate(world_, count);
        for (std::size_t i = 0; i < rows; ++i) {
            world_.set(entities[i * (count / rows)], health_of(i));
            world_.set(entities[i * (count / rows)], position_of(i));
        }
    }

    Side side() {
        const auto run = [this] {
            for (std::size_t i = 0; i < loops; ++i) {
                world_.query<const Position, const Health>().each(
                    [&](const Position& p, const Health& h) { sum_ += double{p.x} * h.hp; });
            }
        };
        return {run, [this] { return sum_; }};
    }

private:
    World world_;
    double sum_ = 0;
};

Figures rare(std::size_t count) {
    RareJoin large(count);
    RareJoin small(10'000);
    return race(large.side(), {small.side()}, RareJoin::loops);
}

}  // namespace

std::vector<Workload> scan_workloads() {
    return {
        {"scan", "ns/entity", "two plain arrays", 1.15, million, scan},
        {"scan-mixed", "ns/match", "plain arrays of the matches", 1.2, million, scan_mixed},
        {"scan-tags", "ns/entity", "two plain arrays", 1.2, million, scan_tags},
        {"scan-scattered", "ns/entity", "EnTT view", 0.15, million, scan_scattered},
        {"scan-debug", "ns/entity", "EnTT", 0.15, 100'000, scan_debug},
        {"rare", "ns/query", "the same in a world of 10,000", 3, 10 * million, rare},
    };
}

}  // namespace bench
