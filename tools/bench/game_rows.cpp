// Single rows and entities of a lived-in world: read, written, added and removed.
#include <random>
#include <unordered_map>

#include "harness.hpp"
#include "lived_in.hpp"

namespace bench {
namespace {

using namespace tabula;

Figures read(std::size_t count) {
    const Past past(count);
    World world;
    LivedInPeer peer;
    const std::vector<Entity> keys = past.living(live(past, world));
    const std::vector<PeerEntity> peer_keys = past.living(peer.live(past));
    double sums[2] = {};
    const auto ours = [&] {
        std::int64_t sum = 0;
        for (const Entity key : keys) {
            if (const auto* position = world.find<Position>(key)) sum += static_cast<int>(position->x);
        }
        sums[0] = static_cast<double>(sum);
    };
    const auto theirs = [&] {
        std::int64_t sum = 0;
        const auto& positions = peer.storage<Position>();
        for (const PeerEntity key : peer_keys) {
            if (positions.contains(key)) sum += static_cast<int>(positions.get(key).x);
        }
        sums[1] = static_cast<double>(sum);
    };
    return race({ours, [&] { return sums[0]; }}, {{theirs, [&] { return sums[1]; }}}, count);
}

Figures write(std::size_t count) {
    const Past past(count);
    World world;
    LivedInPeer peer;
    const std::vector<Entity> keys = past.living(live(past, world));
    const std::vector<PeerEntity> peer_keys = past.living(peer.live(past));
    const auto ours = [&] {
        const float dt = time_step();
        for (const Entity key : keys) world.update<Position>(key, [&](Position& p) { p.x += dt; });
    };
    const auto theirs = [&] {
        const float dt = time_step();
        auto& positions = peer.storage<Position>();
        for (const PeerEntity key : peer_keys) {
            if (positions.contains(key)) positions.get(key).x += dt;
        }
    };
    return race({ours, [&] { return sum_of<Position>(world, digest_of_position); }},
                {{theirs, [&] { return sum_of<Position>(peer.registry, digest_of_position); }}}, count);
}

/// A bullet lasts for 20 frames, so a twentieth of them are replaced in each.
constexpr int bullet_frames = 20;

template <class Spawner> auto fire(Spawner& spawner, Number number, int frames) {
    return spawner.spawn(position_of(number), velocity_of(number), Life{frames});
}
int first_life_of(Number number) { return static_cast<int>(scramble(number, 3) % bullet_frames) + 1; }

class PeerBullets {
public:
    PeerBullets(const Past& past, bool grouped) : grouped_(grouped), next_(past.numbers) {
        if (grouped) peer.registry.group<Position, Velocity, Life>();
        past.replay([&](Number number) { return fire(peer, number, first_life_of(number)); },
                    [&](PeerEntity entity) { peer.registry.destroy(entity); });
    }

    void frame() {
        const float dt = time_step();
        const auto step = [&](PeerEntity entity, Position& p, const Velocity& v, Life& life) {
            p.x += v.x * dt;
            p.y += v.y * dt;
            if (--life.frames != 0) return;
            spent_.push_back(entity);
            fired_.push_back(next_++);
        };
        if (grouped_) {
            peer.registry.group<Position, Velocity, Life>().each(step);
        } else {
            peer.registry.view<Position, const Velocity, Life>().each(step);
        }
        for (const PeerEntity entity : spent_) {
            if (peer.registry.valid(entity)) peer.registry.destroy(entity);
        }
        for (const Number number : fired_) fire(peer, number, bullet_frames);
        spent_.clear();
        fired_.clear();
    }

    /// Only the storages that bullets use, since `destroy` visits each.
    struct Storages {
        PeerEntity spawn(Position p, Velocity v, Life life) {
            const PeerEntity entity = registry.create();
            positions.emplace(entity, p);
            velocities.emplace(entity, v);
            lives.emplace(entity, life);
            return entity;
        }
        Registry registry;
        Registry::storage_for_type<Position>& positions = registry.storage<Position>();
        Registry::storage_for_type<Velocity>& velocities = registry.storage<Velocity>();
        Registry::storage_for_type<Life>& lives = registry.storage<Life>();
    } peer;

private:
    bool grouped_;
    Number next_;
    std::vector<PeerEntity> spent_;
    std::vector<Number> fired_;
};

Figures bullets(std::size_t count) {
    const Past past(count);
    World world;
    past.replay([&](Number number) { return fire(world, number, first_life_of(number)); },
                [&](Entity entity) { world.destroy(entity); });
    Number next = past.numbers;
    const auto ours = [&] {
        const float dt = time_step();
        Commands& commands = world.commands();
        world.query<Position, const Velocity, Life>().each(
            [&](Entity entity, Position& p, const Velocity& v, Life& life) {
                p.x += v.x * dt;
                p.y += v.y * dt;
                if (--life.frames != 0) return;
                commands.destroy(entity);
                fire(commands, next++, bullet_frames);
            });
        commands.apply();
    };
    PeerBullets viewed(past, false);
    PeerBullets grouped(past, true);
    const auto side = [](PeerBullets& game) -> Side {
        return {[&] { game.frame(); },
                [&] { return sum_of<Position>(game.peer.registry, digest_of_position); }};
    };
    return race({ours, [&] { return sum_of<Position>(world, digest_of_position); }},
                {side(viewed), side(grouped)}, count);
}

struct Burning {
    int frames;
    float heat;
};
TABULA_TABLE(Burning, "burning", frames, heat);

/// Names some of the living in each frame, at random, and the same ones for every side.
class Picker {
public:
    Picker(std::size_t count, std::size_t percent) : count_(count), picks_(count * percent / 100) {}

    /// Calls `fn(place)` with places in `Past::alive`.
    template <class Fn> void each(Fn fn) {
        for (std::size_t i = 0; i < picks_; ++i) fn(std::uint64_t{scramble(next_++, 4)} * count_ >> 32);
    }

private:
    std::size_t count_;
    std::size_t picks_;
    Number next_ = 0;
};

Figures status(std::size_t count) {
    constexpr Burning lit{5, 0};
    const Past past(count);
    World world;
    LivedInPeer<Burning> peer;
    const std::vector<Entity> keys = past.living(live(past, world));
    const std::vector<PeerEntity> peer_keys = past.living(peer.live(past));
    const auto ours = [&, picker = Picker(count, 2)]() mutable {
        const float dt = time_step();
        Commands& commands = world.commands();
        picker.each([&](std::size_t place) { world.set(keys[place], lit); });
        world.query<Burning>().each([&](Entity entity, Burning& burning) {
            burning.heat += dt;
            if (--burning.frames == 0) commands.remove<Burning>(entity);
        });
        commands.apply();
    };
    const auto theirs = [&, picker = Picker(count, 2), spent = std::vector<PeerEntity>()]() mutable {
        const float dt = time_step();
        auto& fires = peer.storage<Burning>();
        picker.each([&](std::size_t place) {
            const PeerEntity key = peer_keys[place];
            if (fires.contains(key)) {
                fires.get(key) = lit;
            } else if (peer.registry.valid(key)) {
                fires.emplace(key, lit);
            }
        });
        for (auto [entity, burning] : fires.each()) {
            burning.heat += dt;
            if (--burning.frames == 0) spent.push_back(entity);
        }
        for (const PeerEntity entity : spent) fires.remove(entity);
        spent.clear();
    };
    const auto heat = [](const Burning& burning) { return burning.heat; };
    return race({ours, [&] { return sum_of<Burning>(world, heat); }},
                {{theirs, [&] { return sum_of<Burning>(peer.registry, heat); }}}, count);
}

struct NetworkId {
    std::int64_t value;
};
TABULA_TABLE(NetworkId, "network_id", value);
constexpr auto id_of = [](Number number) { return NetworkId{std::int64_t{number} * 7 + 1000}; };

/// In each frame, calls `replace(place, old, new)` for a twentieth of the living, with the numbers of each
/// and of its successor.
template <class Replace> std::function<void()> turnover(const Past& past, Replace replace) {
    return
        [replace, alive = past.alive, next = past.numbers, picker = Picker(past.alive.size(), 5)]() mutable {
            picker.each([&](std::size_t place) {
                replace(place, alive[place], next);
                alive[place] = next++;
            });
        };
}

Figures keyed(std::size_t count) {
    const Past past(count);
    World world;
    world.unique(&NetworkId::value);
    live(past, world, id_of);
    const auto ours = [&](std::size_t, Number old, Number added) {
        world.destroy(world.lookup(&NetworkId::value, id_of(old).value));
        spawn_numbered(world, added, id_of);
    };

    LivedInPeer<NetworkId> peer;
    const std::vector<PeerEntity> peer_keys = peer.live(past, id_of);
    std::unordered_map<std::int64_t, PeerEntity> by_id;
    for (const Number number : past.alive) by_id.emplace(id_of(number).value, peer_keys[number]);
    const auto theirs = [&](std::size_t, Number old, Number added) {
        const auto found = by_id.find(id_of(old).value);
        peer.registry.destroy(found->second);
        by_id.erase(found);
        by_id.emplace(id_of(added).value, peer.spawn_numbered(added, id_of));
    };
    return race(
        {turnover(past, ours), [&] { return sum_of<Position>(world, digest_of_position); }},
        {{turnover(past, theirs), [&] { return sum_of<Position>(peer.registry, digest_of_position); }}},
        count);
}

struct Quest {
    Entity giver;
};
struct Faction {
    int banner;
};
TABULA_TABLE(Quest, "quest", giver);
TABULA_TABLE(Faction, "faction", banner);

Figures rules_elsewhere(std::size_t count) {
    const Past past(count);
    const auto side = [&](World& world) -> Side {
        std::vector<Entity> keys = past.living(live(past, world));
        for (Number number = 0; number < count / 100; ++number) {
            const Entity giver = spawn_numbered(world, number);
            world.spawn(Quest{giver}, Faction{bits_of(number, 0, 3)});
        }
        const auto replace = [&world, keys](std::size_t place, Number, Number added) mutable {
            world.destroy(keys[place]);
            keys[place] = spawn_numbered(world, added);
        };
        return {turnover(past, replace), [&world] { return sum_of<Position>(world, digest_of_position); }};
    };
    World ruled;
    ruled.reference(&Quest::giver, OnDelete::remove_row);
    ruled.index(&Faction::banner);
    World plain;
    return race(side(ruled), {side(plain)}, count);
}

}  // namespace

std::vector<Workload> game_row_workloads() {
    return {
        {"game-read", "ns/entity", "EnTT", 1.1, game_size, read},
        {"game-write", "ns/entity", "EnTT", 1.2, game_size, write},
        {"game-bullets", "ns/entity", "EnTT", 0.7, game_size, bullets},
        {"game-status", "ns/entity", "EnTT", 1.0, game_size, status},
        {"game-keyed", "ns/entity", "EnTT and std::unordered_map", 1.2, game_size, keyed},
        {"game-rules-elsewhere", "ns/entity", "the same with no rules", 1.15, game_size, rules_elsewhere},
    };
}

}  // namespace bench
