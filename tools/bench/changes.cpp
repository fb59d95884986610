// Spawning, destroying, single rows, and the memory that they take.
#include <optional>
#include <random>

#include "harness.hpp"
#include "peer.hpp"

namespace bench {
namespace {

using tabula::Entity;
using tabula::World;

template <class T> std::vector<T> in_random_order(const std::vector<T>& items) {
    std::vector<T> mixed;
    mixed.reserve(items.size());
    for (const std::uint32_t i : shuffled(items.size())) mixed.push_back(items[i]);
    return mixed;
}

/// The sides for a view and for an owning group, made by `make(std::optional<Peer>&, bool grouped)`.
template <class Make> Figures race_entt(const Side& tabula, std::size_t units, Make make) {
    std::optional<Peer> viewed;
    std::optional<Peer> grouped;
    return race(tabula, {make(viewed, false), make(grouped, true)}, units);
}

Figures spawn(std::size_t count) {
    std::optional<World> world;
    const auto run = [&, count] {
        World& fresh = world.value();
        for (std::size_t i = 0; i < count; ++i) fresh.spawn(position_of(i), velocity_of(i), health_of(i));
    };
    const Side ours = {run, [&] { return sum_positions(world.value()); }, [&] { world.emplace(); }};
    return race_entt(ours, count, [count](std::optional<Peer>& peer, bool grouped) -> Side {
        const auto theirs = [&peer, count] {
            Registry& registry = peer.value().registry;
            auto& positions = registry.storage<Position>();
            auto& velocities = registry.storage<Velocity>();
            auto& healths = registry.storage<Health>();
            for (std::size_t i = 0; i < count; ++i) {
                const PeerEntity entity = registry.create();
                positions.emplace(entity, position_of(i));
                velocities.emplace(entity, velocity_of(i));
                healths.emplace(entity, health_of(i));
            }
        };
        return {theirs, [&peer] { return peer.value().sum_positions(); },
                [&peer, grouped] { peer.emplace(grouped); }};
    });
}

Figures destroy(std::size_t count) {
    std::optional<World> world;
    std::vector<Entity> doomed;
    const auto run = [&] {
        World& full = world.value();
        for (const Entity entity : doomed) full.destroy(entity);
    };
    const Side ours = {run, [&] { return static_cast<double>(world.value().query<Health>().count()); },
                       [&] { doomed = in_random_order(populate(world.emplace(), count, health_of)); }};
    return race_entt(ours, count, [count](std::optional<Peer>& peer, bool grouped) -> Side {
        const auto theirs = [&peer] {
            Peer& full = peer.value();
            for (const PeerEntity entity : full.entities) full.registry.destroy(entity);
        };
        const auto prepare = [&peer, grouped, count] {
            Peer& fresh = peer.emplace(grouped);
            fresh.populate(count, health_of);
            fresh.entities = in_random_order(fresh.entities);
        };
        return {theirs,
                [&peer] { return static_cast<double>(peer.value().registry.storage<Health>().size()); },
                prepare};
    });
}

/// With `Reused`, every slot has had an earlier entity, so a look-up must also read its generation.
template <bool Reused> Figures get(std::size_t count) {
    World world;
    if (Reused) populate(world, count, health_of);
    world.clear();
    const std::vector<Entity> wanted = in_random_order(populate(world, count, health_of));
    std::int64_t found[3] = {};
    const auto run = [&] {
        std::int64_t sum = 0;
        for (const Entity entity : wanted) sum += world.find<Health>(entity)->hp;
        found[2] = sum;
    };
    const Side ours = {run, [&] { return static_cast<double>(found[2]); }};
    return race_entt(ours, count, [&](std::optional<Peer>& slot, bool grouped) -> Side {
        Peer& peer = slot.emplace(grouped);
        peer.populate(count, health_of);
        peer.entities = in_random_order(peer.entities);
        std::int64_t& result = found[grouped ? 1 : 0];
        const auto theirs = [&peer, &result] {
            const auto view = peer.registry.view<const Health>();
            std::int64_t sum = 0;
            for (const PeerEntity entity : peer.entities) sum += view.get<const Health>(entity).hp;
            result = sum;
        };
        return {theirs, [&result] { return static_cast<double>(result); }};
    });
}

/// With `Reshuffled` the rows go in another order than they came, which EnTT's dense arrays like less.
template <bool Reshuffled> Figures add_remove(std::size_t count) {
    World world;
    const std::vector<Entity> chosen = in_random_order(populate(world, count));
    const std::vector<Entity> removed = Reshuffled ? in_random_order(chosen) : chosen;
    double added[3] = {};
    const auto run = [&] {
        for (const Entity entity : chosen) world.set(entity, Health{100, 1});
        added[2] += static_cast<double>(world.query<Health>().count());
        for (const Entity entity : removed) world.remove<Health>(entity);
    };
    return race_entt(
        {run, [&] { return added[2]; }}, count, [&](std::optional<Peer>& slot, bool grouped) -> Side {
            Peer& peer = slot.emplace(grouped);
            peer.populate(count);
            peer.entities = in_random_order(peer.entities);
            double& total = added[grouped ? 1 : 0];
            const auto theirs = [&peer, &total,
                                 order = Reshuffled ? in_random_order(peer.entities) : peer.entities] {
                auto& healths = peer.registry.storage<Health>();
                for (const PeerEntity entity : peer.entities) healths.emplace(entity, Health{100, 1});
                total += static_cast<double>(healths.size());
                for (const PeerEntity entity : order) healths.erase(entity);
            };
            return {theirs, [&total] { return total; }};
        });
}

/// Half of the entities have a velocity. Each frame a random 1% gain one and another 1% lose theirs.
class Churn {
public:
    explicit Churn(std::size_t count) : order_(shuffled(count)), half_(count / 2), changes_(count / 100) {}

    std::span<const std::uint32_t> holders() const { return std::span(order_).first(half_); }
    std::span<const std::uint32_t> gainers() const { return std::span(order_).first(changes_); }
    std::span<const std::uint32_t> losers() const { return std::span(order_).subspan(half_, changes_); }

    void next_frame() {
        for (std::size_t i = 0; i < changes_; ++i) {
            std::swap(order_[i], order_[i + random_() % (half_ - i)]);
            std::swap(order_[half_ + i], order_[half_ + i + random_() % (half_ - i)]);
            std::swap(order_[i], order_[half_ + i]);
        }
    }

private:
    std::vector<std::uint32_t> order_;
    std::size_t half_;
    std::size_t changes_;
    std::mt19937 random_{2};
};

Figures churn(std::size_t count) {
    World world;
    std::vector<Churn> scripts(3, Churn(count));
    std::vector<Entity> entities;
    entities.reserve(count);
    for (std::size_t i = 0; i < count; ++i) entities.push_back(world.spawn(position_of(i)));
    for (const std::uint32_t i : scripts[2].holders()) world.set(entities[i], velocity_of(i));
    const auto run = [&] {
        for (const std::uint32_t i : scripts[2].gainers()) world.set(entities[i], velocity_of(i));
        for (const std::uint32_t i : scripts[2].losers()) world.remove<Velocity>(entities[i]);
        integrate(world);
    };
    const Side ours = {run, [&] { return sum_positions(world); }, [&] { scripts[2].next_frame(); }};
    return race_entt(ours, count, [&](std::optional<Peer>& slot, bool grouped) -> Side {
        Peer& peer = slot.emplace(grouped);
        Churn& script = scripts[grouped ? 1 : 0];
        for (std::size_t i = 0; i < count; ++i) {
            peer.registry.emplace<Position>(peer.entities.emplace_back(peer.registry.create()),
                                            position_of(i));
        }
        for (const std::uint32_t i : script.holders())
            peer.registry.emplace<Velocity>(peer.entities[i], velocity_of(i));
        const auto theirs = [&peer, &script] {
            auto& velocities = peer.registry.storage<Velocity>();
            for (const std::uint32_t i : script.gainers())
                velocities.emplace(peer.entities[i], velocity_of(i));
            for (const std::uint32_t i : script.losers()) velocities.erase(peer.entities[i]);
            peer.integrate();
        };
        return {theirs, [&peer] { return peer.sum_positions(); }, [&script] { script.next_frame(); }};
    });
}

double per_entity(std::size_t heap_before, std::size_t count) {
    return static_cast<double>(heap_bytes() - heap_before) / static_cast<double>(count);
}

Figures memory(std::size_t count) {
    const std::size_t before = heap_bytes();
    World world;
    populate(world, count, health_of);
    return {per_entity(before, count), sizeof(Position) + sizeof(Velocity) + sizeof(Health)};
}

template <class Add> void add_rare_rows(std::size_t count, Add add) {
    repeat<9>([&](auto n) {
        const std::vector<std::uint32_t> order = shuffled(count, n + 1);
        for (const std::uint32_t i : std::span(order).first(count / 100)) add(i, Extra<n>{});
    });
}

Figures memory_rare(std::size_t count) {
    std::size_t before = heap_bytes();
    World world;
    add_rare_rows(count, [&, entities = populate(world, count, health_of)](std::size_t i, auto row) {
        world.set(entities[i], row);
    });
    const double ours = per_entity(before, count);

    before = heap_bytes();
    Peer peer(false);
    peer.populate(count, health_of);
    add_rare_rows(count, [&, entities = std::move(peer.entities)]<class Row>(std::size_t i, Row row) {
        peer.registry.emplace<Row>(entities[i], row);
    });
    const double theirs = per_entity(before, count);
    expect_same(static_cast<double>(world.query<Extra<8>>().count()),
                static_cast<double>(peer.registry.storage<Extra<8>>().size()));
    return {ours, theirs};
}

}  // namespace

std::vector<Workload> change_workloads() {
    return {
        {"spawn", "ns/entity", "EnTT", 0.5, million, spawn},
        {"destroy", "ns/entity", "EnTT", 0.25, million, destroy},
        {"get", "ns/entity", "EnTT", 1.0, million, get<false>},
        {"get-reused", "ns/entity", "EnTT", no_target, million, get<true>},
        {"add-remove", "ns/entity", "EnTT", 0.8, million, add_remove<false>},
        {"add-reshuffle", "ns/entity", "EnTT", no_target, million, add_remove<true>},
        {"churn", "ns/entity", "EnTT", 0.5, million, churn},
        {"memory", "bytes/entity", "the rows alone", 1.35, million, memory},
        {"memory-rare", "bytes/entity", "EnTT", 0.5, million, memory_rare},
    };
}

}  // namespace bench
