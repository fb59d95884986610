// Merges, edits and deltas, in a lived-in world with an index and a reference.
#include <array>

#include <tabula/sqlite.hpp>

#include "harness.hpp"
#include "lived_in.hpp"

namespace bench {
namespace {

using namespace tabula;

struct Guards {
    Entity ward;
};
TABULA_AUTO(Guards, "guards");

struct RuledWorld {
    explicit RuledWorld(std::size_t count) {
        const Past past(count);
        world.index(&Health::team);
        world.reference(&Guards::ward, OnDelete::set_null);
        keys = past.living(live(past, world));
        for (std::size_t i = 0; i + 1 < keys.size(); i += 10) world.set(keys[i], Guards{keys[i + 1]});
    }

    /// Other entities in each frame. Returns how many.
    std::size_t move_a_twentieth() {
        for (std::size_t i = 0; i < keys.size() / 20; ++i)
            world.update<Position>(keys[next++ % keys.size()],
                                   [](Position& at) { at = {at.x + 1, at.y + 1}; });
        return keys.size() / 20;
    }

    World world;
    /// In random order.
    std::vector<Entity> keys;
    std::size_t next = 0;
};

/// A thousand entities of the usual kinds, of which every tenth guards the one before.
void spawn_chunk(World& world, std::vector<Entity>& keys) {
    keys.clear();
    for (Number number = 0; number < 1000; ++number) {
        keys.push_back(spawn_numbered(world, number));
        if (number % 10 == 1) world.set(keys.back(), Guards{keys[number - 1]});
    }
}

/// Both sides unload the chunk again between runs.
Figures merge_pause(std::size_t count) {
    RuledWorld merging(count);
    RuledWorld spawning(count);
    std::vector<Entity> merged;
    std::vector<Entity> spawned;
    spawn_chunk(merging.world, merged);
    spawn_chunk(spawning.world, spawned);
    const WorldPart part = *read_part(merging.world, *save_to_bytes(merging.world, {.only = merged}));
    const auto digest_of = [](World& world) {
        return [&world] {
            const auto ward_x = [&](const Guards& guards) { return world.find<Position>(guards.ward)->x; };
            return sum_of<Guards>(world, ward_x) +
                   sum_of<Health>(world, [](const Health& health) { return health.hp; });
        };
    };
    const Side ours = {[&] { merged = merging.world.merge(part)->keys.new_keys(); }, digest_of(merging.world),
                       [&] { merging.world.unload(merged); }};
    const Side theirs = {[&] { spawn_chunk(spawning.world, spawned); }, digest_of(spawning.world),
                         [&] { spawning.world.unload(spawned); }};
    return race(ours, {theirs}, 1000);
}

/// The edit moves eight entities, destroys one that is referred to, and spawns one.
Side editor_of(RuledWorld& level) {
    const auto edit_once = [&level] {
        World& world = level.world;
        Edit edit = *world.edit([&] {
            for (std::size_t i = 2; i < 10; ++i) world.write<Position>(level.keys[i])->x += 1;
            world.destroy(level.keys[1]);
            spawn_numbered(world, 1);
        });
        // The second undo leaves the world ready for the next run.
        level.next += edit.undo() && edit.redo() && edit.undo() ? 0U : 1U;
    };
    return {edit_once, [&level] {
                return static_cast<double>(level.next) + (level.world.alive(level.keys[1]) ? 1 : 0);
            }};
}

Figures edit(std::size_t count) {
    RuledWorld large(count);
    RuledWorld small(2000);
    return race(editor_of(large), {editor_of(small)}, 1);
}

/// Tabula's side starts from two snapshots, which a game with a history has. It also takes both checksums.
Figures delta(std::size_t count) {
    RuledWorld leader(count);
    RuledWorld follower(count);
    Snapshot before;
    Snapshot after = leader.world.snapshot();
    const Side ours = {[&] { follower.world.apply_delta(*make_delta(before, after)); },
                       [&] { return follower.world.checksum() == leader.world.checksum() ? 1 : 0; },
                       [&] {
                           leader.move_a_twentieth();
                           before = std::exchange(after, leader.world.snapshot());
                       }};
    RuledWorld copied(count);
    std::array<Snapshot, 8> ring;
    std::size_t frame = 0;
    const auto write_every_page = [&]<class... Rows>(std::tuple<Rows...>* /*tables*/) {
        (copied.world.query<Rows>().each([](Rows&) {}), ...);
    };
    using Tables = std::tuple<Position, Velocity, Health, Sprite, Life, Spin, Cooldown, Fade, Mana, Guards>;
    const Side theirs = {[&] { ring[frame++ % ring.size()] = copied.world.snapshot(); },
                         [&] { return ring[0].size() == count ? 1 : 0; },
                         [&] { write_every_page(static_cast<Tables*>(nullptr)); }};
    return race(ours, {theirs}, count);
}

Figures delta_size(std::size_t count) {
    RuledWorld leader(count);
    const Snapshot before = leader.world.snapshot();
    const auto moved = static_cast<double>(leader.move_a_twentieth());
    return {static_cast<double>(make_delta(before, leader.world.snapshot())->size()) / moved,
            sizeof(Position)};
}

}  // namespace

std::vector<Workload> part_workloads() {
    return {{"merge-pause", "ns/entity", "spawning the same rows", 2, game_size, merge_pause},
            {"edit", "ns/edit", "the same in a world of 2,000", 1.5, 200'000, edit},
            {"delta", "ns/entity", "a snapshot with every page written", 3, game_size, delta},
            {"delta-size", "bytes/row", "the changed values", 1.25, game_size, delta_size}};
}

}  // namespace bench
