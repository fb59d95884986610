// Indexes and references.
#include <random>
#include <unordered_map>

#include "harness.hpp"
#include "peer.hpp"
#include "sqlite_peer.hpp"

namespace bench {
namespace {

using namespace tabula;

struct Item {
    std::int64_t id;
};
struct Target {
    Entity enemy;
};
struct Body {
    float x, y;
    int team;
};
TABULA_TABLE(Item, "item", id);
TABULA_TABLE(Target, "target", enemy);
TABULA_TABLE(Body, "body", x, y, team);

Figures lookup(std::size_t count) {
    World world;
    world.unique(&Item::id);
    std::unordered_map<std::int64_t, Entity> map;
    map.reserve(count);
    const auto id_of = [](std::size_t i) { return static_cast<std::int64_t>(i * 3 + 1000); };
    for (std::size_t i = 0; i < count; ++i) map.emplace(id_of(i), world.spawn(Item{id_of(i)}));
    const std::vector<std::uint32_t> order = shuffled(count);
    std::int64_t sums[2] = {};
    const auto side = [&](std::int64_t& total, auto find) -> Side {
        const auto run = [&, find] {
            std::int64_t sum = 0;
            for (const std::uint32_t i : order) sum += find(id_of(i)).id();
            total = sum;
        };
        return {run, [&total] { return static_cast<double>(total); }};
    };
    return race(side(sums[0], [&](std::int64_t id) { return world.lookup(&Item::id, id); }),
                {side(sums[1], [&](std::int64_t id) { return map.find(id)->second; })}, count);
}

Figures range(std::size_t count) {
    constexpr int rows = 100;
    constexpr std::size_t queries = 200;
    World world;
    populate(world, count,
             [hp = shuffled(count)](std::size_t i) { return Health{static_cast<int>(hp[i]), 0}; });
    world.ordered_index(&Health::hp);
    SqlitePeer peer(world);
    peer.execute("CREATE INDEX health_hp ON health (hp)");
    sqlite3_stmt* select =
        peer.prepare("SELECT x FROM health JOIN position USING (entity) WHERE hp >= ? AND hp < ?");

    double sums[2] = {};
    const auto side = [&](double& total, auto sum_from) -> Side {
        const auto run = [&, sum_from, random = std::mt19937(1)]() mutable {
            for (std::size_t i = 0; i < queries; ++i)
                total += sum_from(static_cast<int>(random() % (count - rows)));
        };
        return {run, [&total] { return total; }};
    };
    const auto ours = [&](int low) {
        double sum = 0;
        world.query<With<Health>, const Position>()
            .where(col(&Health::hp) >= low && col(&Health::hp) < low + rows)
            .each([&](const Position& p) { sum += p.x; });
        return sum;
    };
    const auto theirs = [&](int low) {
        sqlite3_bind_int(select, 1, low);
        sqlite3_bind_int(select, 2, low + rows);
        return SqlitePeer::sum(select);
    };
    return race(side(sums[0], ours), {side(sums[1], theirs)}, queries);
}

Figures follow(std::size_t count) {
    struct PeerTarget {
        PeerEntity enemy;
    };
    World world;
    Peer peer(false);
    const std::vector<Entity> entities =
        populate(world, count, health_of, [](std::size_t) { return Target{}; });
    peer.populate(count, health_of);
    std::mt19937 random(1);
    for (std::size_t i = 0; i < count; ++i) {
        const std::size_t enemy = random() % count;
        world.set(entities[i], Target{entities[enemy]});
        peer.registry.emplace<PeerTarget>(peer.entities[i], peer.entities[enemy]);
    }
    world.reference(&Target::enemy, OnDelete::remove_row);

    std::int64_t sums[2] = {};
    const auto ours = [&] {
        std::int64_t sum = 0;
        world.query<With<Target>>()
            .join(world.query<const Health>(), on(&Target::enemy))
            .each([&](const Health& h) { sum += h.hp; });
        sums[0] = sum;
    };
    const auto theirs = [&] {
        std::int64_t sum = 0;
        const auto& healths = peer.registry.storage<Health>();
        for (const PeerTarget& target : peer.registry.storage<PeerTarget>())
            sum += healths.get(target.enemy).hp;
        sums[1] = sum;
    };
    return race({ours, [&] { return static_cast<double>(sums[0]); }},
                {{theirs, [&] { return static_cast<double>(sums[1]); }}}, count);
}

Figures indexed_write(std::size_t count) {
    World indexed;
    World plain;
    const auto side = [count](World& world) -> Side {
        for (std::size_t i = 0; i < count; ++i)
            world.spawn(Body{position_of(i).x, position_of(i).y, health_of(i).team}, velocity_of(i));
        const auto run = [&world] {
            world.query<Body, const Velocity>().each([dt = time_step()](Body& body, const Velocity& v) {
                body.x += v.x * dt;
                body.y += v.y * dt;
            });
        };
        const auto answer = [&world] {
            double sum = 0;
            world.query<const Body>().where(col(&Body::team) == 3).each([&](const Body& body) {
                sum += double{body.x} + body.y;
            });
            return sum;
        };
        return {run, answer};
    };
    indexed.index(&Body::team);
    return race(side(indexed), {side(plain)}, count);
}

}  // namespace

std::vector<Workload> relation_workloads() {
    return {
        {"lookup", "ns/lookup", "std::unordered_map", 1.0, million, lookup},
        {"range", "ns/query", "SQLite", 0.1, million, range},
        {"follow", "ns/entity", "EnTT", 1.0, million, follow},
        {"indexed-write", "ns/entity", "the same without the index", 2.5, million, indexed_write},
    };
}

}  // namespace bench
