// The rows that most workloads share.
#pragma once

#include <cstddef>
#include <utility>

#include <tabula/tabula.hpp>

namespace bench {

struct Position {
    float x, y;
};
struct Velocity {
    float x, y;
};
struct Health {
    int hp, team;
};
TABULA_TABLE(Position, "position", x, y);
TABULA_TABLE(Velocity, "velocity", x, y);
TABULA_TABLE(Health, "health", hp, team);

template <std::size_t N> struct Tag {};
template <std::size_t N> struct Extra {
    float values[4];
};
#define BENCH_NUMBERED(n)           \
    TABULA_TABLE(Tag<n>, "tag" #n); \
    TABULA_TABLE(Extra<n>, "extra" #n, values);
BENCH_NUMBERED(0)
BENCH_NUMBERED(1)
BENCH_NUMBERED(2)
BENCH_NUMBERED(3)
BENCH_NUMBERED(4)
BENCH_NUMBERED(5)
BENCH_NUMBERED(6)
BENCH_NUMBERED(7)
BENCH_NUMBERED(8)
BENCH_NUMBERED(9)
BENCH_NUMBERED(10)
BENCH_NUMBERED(11)

/// Calls `fn(std::integral_constant<std::size_t, I>)` for each I below N.
template <std::size_t N, class Fn> void repeat(Fn fn) {
    [&]<std::size_t... I>(std::index_sequence<I...>) {
        (fn(std::integral_constant<std::size_t, I>{}), ...);
    }(std::make_index_sequence<N>{});
}

// These are cheap, so that they do not hide the cost of a spawn.
inline int bits_of(std::size_t i, unsigned shift, unsigned count) {
    return static_cast<int>((i >> shift) & ((1U << count) - 1));
}
inline Position position_of(std::size_t i) {
    return {static_cast<float>(bits_of(i, 0, 10)), static_cast<float>(bits_of(i, 10, 10))};
}
inline Velocity velocity_of(std::size_t i) {
    return {static_cast<float>(bits_of(i, 0, 3)), static_cast<float>(bits_of(i, 3, 2) - 2)};
}
/// Scattered hit points from 0 to 99, and a team from 0 to 7.
inline Health health_of(std::size_t i) {
    const std::size_t scattered = i * 0x9E3779B97F4A7C15U;
    return {bits_of(scattered, 48, 16) * 100 >> 16, bits_of(scattered, 32, 3)};
}

/// A time step that the compiler cannot see through.
inline float time_step() {
    static const volatile float dt = 1.0F / 60;
    return dt;
}

/// Entities with a position and a velocity, and with whatever else `more(i)` gives.
template <class... More>
std::vector<tabula::Entity> populate(tabula::World& world, std::size_t count, More... more) {
    std::vector<tabula::Entity> entities;
    entities.reserve(count);
    for (std::size_t i = 0; i < count; ++i)
        entities.push_back(world.spawn(position_of(i), velocity_of(i), more(i)...));
    return entities;
}

void integrate(tabula::World& world);
double sum_positions(tabula::World& world);

}  // namespace bench
