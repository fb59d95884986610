// Snapshots and threads.
#include <array>
#include <cmath>
#include <cstring>

#include "harness.hpp"
#include "rows.hpp"

namespace bench {
namespace {

using namespace tabula;

constexpr std::size_t ring_size = 8;
constexpr std::size_t page_size = 1024;

/// The same rows as the world's, in three arrays.
struct Arrays {
    explicit Arrays(std::size_t count) {
        for (std::size_t i = 0; i < count; ++i) {
            positions.push_back(position_of(i));
            velocities.push_back(velocity_of(i));
            healths.push_back(health_of(i));
        }
    }
    void copy(const Arrays& from) {
        std::memcpy(positions.data(), from.positions.data(), positions.size() * sizeof(Position));
        std::memcpy(velocities.data(), from.velocities.data(), velocities.size() * sizeof(Velocity));
        std::memcpy(healths.data(), from.healths.data(), healths.size() * sizeof(Health));
    }
    double sum() const {
        double total = 0;
        for (std::size_t i = 0; i < positions.size(); ++i)
            total += double{positions[i].x} + velocities[i].x + healths[i].hp;
        return total;
    }

    std::vector<Position> positions;
    std::vector<Velocity> velocities;
    std::vector<Health> healths;
};

double sum_of(const Snapshot& snapshot) {
    double total = 0;
    snapshot.each<Position>([&](Entity entity, const Position& p) {
        total += double{p.x} + snapshot.find<Velocity>(entity)->x + snapshot.find<Health>(entity)->hp;
    });
    return total;
}

/// A world and the same arrays, in which the first `written` entities change before each run.
struct Scene {
    Scene(std::size_t count, std::size_t written_count) : live(count), written(written_count) {
        populate(world, count, health_of);
    }

    static void write(Position& p, Velocity& v, Health& h) {
        p.x += 1;
        v.x += 1;
        ++h.hp;
    }
    void write_world() {
        world.query<Position, Velocity, Health>().each(
            [left = written](Position& p, Velocity& v, Health& h) mutable {
                write(p, v, h);
                return --left == 0 ? Flow::stop : Flow::next;
            });
    }
    void write_arrays() {
        for (std::size_t i = 0; i < written; ++i)
            write(live.positions[i], live.velocities[i], live.healths[i]);
    }

    World world;
    Arrays live;
    std::size_t written;
};

template <std::size_t Percent> Figures snapshot(std::size_t count) {
    const std::size_t pages = (count + page_size - 1) / page_size;
    Scene scene(count, std::min(count, (pages * Percent + 99) / 100 * page_size));
    std::array<Snapshot, ring_size> ours;
    // Both rings start full, or a short race would time the system's first touch of their memory.
    for (std::size_t i = 0; i < ring_size + 2; ++i) {
        scene.write_world();
        scene.write_arrays();
        ours[(i + ring_size - 1) % ring_size] = scene.world.snapshot();
    }
    std::vector<Arrays> theirs(ring_size, scene.live);
    std::size_t turns[2] = {};
    return race({[&] { ours[++turns[0] % ring_size] = scene.world.snapshot(); },
                 [&] { return sum_of(ours[turns[0] % ring_size]); }, [&] { scene.write_world(); }},
                {{[&] { theirs[++turns[1] % ring_size].copy(scene.live); },
                  [&] { return theirs[turns[1] % ring_size].sum(); }, [&] { scene.write_arrays(); }}},
                count);
}

Figures restore(std::size_t count) {
    Scene scene(count, count);
    const Snapshot ours = scene.world.snapshot();
    const Arrays theirs = scene.live;
    return race(
        {[&] { scene.world.restore(ours); }, [&] { return sum_of(scene.world.snapshot()); },
         [&] { scene.write_world(); }},
        {{[&] { scene.live.copy(theirs); }, [&] { return scene.live.sum(); }, [&] { scene.write_arrays(); }}},
        count);
}

/// Each body takes a few steps towards the origin.
void orbit(Query<Position, Velocity> bodies) {
    bodies.each_parallel([](Position& p, Velocity& v) {
        for (int step = 0; step < 4; ++step) {
            const float pull = 1 / std::sqrt(p.x * p.x + p.y * p.y + 1);
            v = {v.x - p.x * pull, v.y - p.y * pull};
            p = {p.x + v.x / 60, p.y + v.y / 60};
        }
    });
}

Figures parallel(std::size_t count) {
    World two({.threads = 2});
    World one;
    Schedule on_two(two);
    Schedule on_one(one);
    const auto side = [count](World& world, Schedule& schedule) -> Side {
        populate(world, count);
        schedule.add("orbit", orbit);
        return {[&] { schedule.run(); }, [&] { return sum_positions(world); }};
    };
    return race(side(two, on_two), {side(one, on_one)}, count);
}

}  // namespace

std::vector<Workload> time_workloads() {
    return {
        {"snapshot", "ns/entity", "memcpy into a ring", 1.6, 100'000, snapshot<100>},
        {"snapshot-quiet", "ns/entity", "memcpy into a ring", 0.1, 100'000, snapshot<1>},
        {"restore", "ns/entity", "memcpy", 1.6, 100'000, restore},
        {"parallel", "ns/entity", "the same on one thread", 0.6, million, parallel},
    };
}

}  // namespace bench
