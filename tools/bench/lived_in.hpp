// The world that the `game-` workloads share: one that has been played in, so that none of its pages is full.
//
// It has eight kinds of entity. A third of them have been destroyed and replaced, and then a tenth more have
// gone. Each entity has a number, by which a workload names the same one to Tabula and to a baseline.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "peer.hpp"

namespace bench {

struct Sprite {
    int layer;
    float depth;
    int image;
};
struct Life {
    int frames;
};
struct Spin {
    float angle, speed;
};
struct Cooldown {
    float seconds;
};
struct Fade {
    float alpha, rate;
};
struct Mana {
    float points, regeneration;
};
TABULA_TABLE(Sprite, "sprite", layer, depth, image);
TABULA_TABLE(Life, "life", frames);
TABULA_TABLE(Spin, "spin", angle, speed);
TABULA_TABLE(Cooldown, "cooldown", seconds);
TABULA_TABLE(Fade, "fade", alpha, rate);
TABULA_TABLE(Mana, "mana", points, regeneration);

using Number = std::uint32_t;

/// A well-mixed function of an entity's number. Each `purpose` gives another.
inline std::uint32_t scramble(Number number, unsigned purpose) {
    std::uint64_t bits = (number + (std::uint64_t{purpose} << 32) + 1) * 0x9E3779B97F4A7C15U;
    bits = (bits ^ (bits >> 32)) * 0xD6E8FEB86659FD93U;
    return static_cast<std::uint32_t>(bits >> 32);
}
/// From 0 up to 1.
inline float fraction(Number number, unsigned purpose) {
    return static_cast<float>(scramble(number, purpose) >> 8) / (1U << 24);
}

enum class Kind : std::uint8_t { creep, flyer, tower, bullet, particle, pickup, prop, hero };
inline constexpr unsigned kind_count = 8;
inline Kind kind_of(Number number) { return static_cast<Kind>(scramble(number, 0) % kind_count); }

/// Calls `fn(rows...)` with the rows that the entity is spawned with.
template <class Fn> decltype(auto) with_rows_of(Number number, Fn fn) {
    const Position position = position_of(number);
    const Velocity velocity = velocity_of(number);
    const Health health = health_of(number);
    const Sprite sprite{static_cast<int>(scramble(number, 1) % 8), fraction(number, 2),
                        bits_of(number, 0, 8)};
    const Spin spin{0, velocity.x};
    switch (kind_of(number)) {
    case Kind::creep: return fn(position, velocity, health, sprite);
    case Kind::flyer: return fn(position, velocity, health, sprite, spin);
    case Kind::tower: return fn(position, health, sprite, Cooldown{1});
    case Kind::bullet: return fn(position, velocity, sprite, Life{100});
    case Kind::particle: return fn(position, velocity, Life{100}, Fade{1, 0.5F});
    case Kind::pickup: return fn(position, sprite, spin);
    case Kind::prop: return fn(position, sprite);
    default: return fn(position, velocity, health, sprite, Cooldown{1}, Mana{0, 2});
    }
}

/// Which entities were spawned and destroyed, in order.
struct Past {
    /// `count` are alive at its end.
    explicit Past(std::size_t count);

    struct Event {
        Number number;
        bool is_spawn;
    };
    std::vector<Event> events;
    /// In random order.
    std::vector<Number> alive;
    /// One more than the highest number.
    Number numbers = 0;

    /// Goes through the events, and returns the key that `spawn(number)` gave for each number.
    template <class Spawn, class Destroy> auto replay(Spawn spawn, Destroy destroy) const {
        std::vector<decltype(spawn(Number{}))> keys(numbers);
        for (const auto [number, is_spawn] : events) {
            if (is_spawn) {
                keys[number] = spawn(number);
            } else {
                destroy(keys[number]);
            }
        }
        return keys;
    }

    /// The keys of those that are alive, from the keys of all numbers.
    template <class Key> std::vector<Key> living(const std::vector<Key>& keys) const {
        std::vector<Key> found;
        found.reserve(alive.size());
        for (const Number number : alive) found.push_back(keys[number]);
        return found;
    }
};

/// The entity with this number, which also gets the row that each of `more(number)` gives.
template <class Spawner, class... More>
tabula::Entity spawn_numbered(Spawner& spawner, Number number, More... more) {
    return with_rows_of(number, [&](auto... rows) { return spawner.spawn(rows..., more(number)...); });
}

/// Gives the world that past. Returns the key of each number.
template <class... More>
std::vector<tabula::Entity> live(const Past& past, tabula::World& world, More... more) {
    return past.replay([&](Number number) { return spawn_numbered(world, number, more...); },
                       [&](tabula::Entity entity) { world.destroy(entity); });
}

/// EnTT's side, with the storages of the eight kinds and of `Extra` at hand.
template <class... Extra> class LivedInPeer {
public:
    template <class Row> auto& storage() { return std::get<Registry::storage_for_type<Row>&>(storages_); }

    template <class... Rows> PeerEntity spawn(Rows... rows) {
        const PeerEntity entity = registry.create();
        (storage<Rows>().emplace(entity, rows), ...);
        return entity;
    }
    template <class... More> PeerEntity spawn_numbered(Number number, More... more) {
        return with_rows_of(number, [&](auto... rows) { return spawn(rows..., more(number)...); });
    }
    template <class... More> std::vector<PeerEntity> live(const Past& past, More... more) {
        return past.replay([&](Number number) { return spawn_numbered(number, more...); },
                           [&](PeerEntity entity) { registry.destroy(entity); });
    }

    Registry registry;

private:
    template <class... Rows> struct Storages {
        using Tuple = std::tuple<Registry::storage_for_type<Rows>&...>;
        static Tuple of(Registry& owner) { return {owner.storage<Rows>()...}; }
    };
    using All = Storages<Position, Velocity, Health, Sprite, Life, Spin, Cooldown, Fade, Mana, Extra...>;

    typename All::Tuple storages_ = All::of(registry);
};

/// The sum of `digest(row)` over a table.
template <class Row, class Digest> double sum_of(tabula::World& world, Digest digest) {
    double sum = 0;
    world.query<const Row>().each([&](const Row& row) { sum += digest(row); });
    return sum;
}
template <class Row, class Digest> double sum_of(Registry& registry, Digest digest) {
    double sum = 0;
    for (const Row& row : registry.storage<Row>()) sum += digest(row);
    return sum;
}
inline double digest_of_position(const Position& position) { return double{position.x} + position.y; }
inline double digest_of_health(const Health& health) { return health.hp * (health.team + 1.0); }

inline constexpr std::size_t game_size = 20'000;

}  // namespace bench
