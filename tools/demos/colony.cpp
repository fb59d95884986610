// The colony's systems. How its people feel is up to the script colony_mood.lua.
#include "colony.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "colony_mood_lua.hpp"
#include "colony_streamer.hpp"
#include "games.hpp"
#include "lua_script.hpp"

namespace demo::colony {

std::string Uuid::text() const { return fmt::format("{:016x}{:016x}", halves_[0], halves_[1]); }

std::optional<Uuid> Uuid::parse(const std::string& text) {
    constexpr std::size_t digits = 16;
    if (text.size() != 2 * digits) return std::nullopt;
    Uuid uuid;
    const char* first = text.data();
    for (std::uint64_t& half : uuid.halves_) {
        if (std::from_chars(first, first + digits, half, 16).ptr != first + digits) return std::nullopt;
        first += digits;
    }
    return uuid;
}

namespace {

using tabula::col, tabula::Commands, tabula::EventReader, tabula::EventSender, tabula::OnDelete,
    tabula::Query, tabula::Status, tabula::With, tabula::World;

constexpr int strokes_to_fell = 4;
constexpr int full_load = 3;
constexpr int trees_on_a_chunk = 12;

const tabula::Point place_point(col(&Place::at, &Tile::x), col(&Place::at, &Tile::y));

int count_of(const Inventory& inventory, Item item) {
    const auto stack = std::ranges::find(inventory.stacks, item, &Stack::item);
    return stack != inventory.stacks.end() ? stack->count : 0;
}

/// `count` may be negative.
void add(Inventory& inventory, Item item, int count) {
    if (count_of(inventory, item) == 0) inventory.stacks.push_back({item, 0});
    std::ranges::find(inventory.stacks, item, &Stack::item)->count += count;
    std::erase_if(inventory.stacks, [](const Stack& stack) { return stack.count <= 0; });
}

void set_effect(Colonist& colonist, Effect effect, bool holds) {
    colonist.effects = static_cast<Effect>(holds ? colonist.effects | effect : colonist.effects & ~effect);
}

void feel_needs(Query<Brain, Colonist, Inventory> colonists) {
    colonists.each_parallel([](Brain& brain, Colonist& colonist, Inventory& inventory) {
        for (auto& [need, level] : brain.needs) level = std::max(0.0F, level - 1.0F / 64);
        float& food = brain.needs["food"];
        if (food < 0.5F && count_of(inventory, Item::berries) > 0) {
            add(inventory, Item::berries, -1);
            food += 0.5F;
        }
        set_effect(colonist, hungry, food < 0.25F);
        set_effect(colonist, burdened, count_of(inventory, Item::wood) >= full_load);
    });
}

/// An idle colonist takes a full load home, and else makes for one of the nearest trees.
void choose_work(World& world) {
    const Map map(world.query<const Chunk>(), *world.find<Colony>());
    const auto is_idle = [](const Brain& brain, const Colonist&, const Place&) {
        return std::holds_alternative<Idle>(brain.state);
    };
    for (auto [entity, brain, colonist, place] :
         world.query<Brain, const Colonist, const Place>().where(is_idle)) {
        const auto walk_to = [&](Entity goal) {
            const Place* there = world.find<Place>(goal);
            std::optional<std::vector<Tile>> path =
                there != nullptr ? map.find_path(place.at, there->at) : std::nullopt;
            if (!path) return tabula::Flow::next;
            brain.state = Walk{goal};
            brain.path = std::move(*path);
            return tabula::Flow::stop;
        };
        if ((colonist.effects & burdened) != 0 &&
            walk_to(world.lookup(&Id::uuid, colonist.home)) == tabula::Flow::stop)
            continue;
        const tabula::Place here{static_cast<double>(place.at.x), static_cast<double>(place.at.y)};
        world.query<With<Tree>, With<Place>>().nearest(place_point, here, chunk_side, 3).each(walk_to);
    }
}

void walk(Query<Brain, Colonist, Place> colonists, Query<const Chunk> chunks, Query<With<Tree>> trees,
          const Colony& colony, EventSender<CameHome> came_home) {
    const Map map(chunks, colony);
    for (auto [entity, brain, colonist, place] : colonists) {
        const Walk* walking = std::get_if<Walk>(&brain.state);
        if (walking == nullptr) continue;
        const Entity goal = walking->to;
        if (goal && !brain.path.empty()) {
            place.at = brain.path.back();
            brain.path.pop_back();
            set_effect(colonist, wet, map.ground_at(place.at) == Ground::marsh);
            continue;
        }
        brain.path.clear();
        brain.state = Idle{};
        if (trees.contains(goal)) {
            brain.state = Chop{goal};
        } else if (goal) {
            came_home.send({entity, goal});
        }
    }
}

void chop(Query<Brain> brains, EventSender<Felled> felled) {
    for (auto [entity, brain] : brains) {
        Chop* chopping = std::get_if<Chop>(&brain.state);
        if (chopping == nullptr || (chopping->tree && ++chopping->strokes < strokes_to_fell)) continue;
        if (chopping->tree) felled.send({chopping->tree, entity});
        brain.state = Idle{};
    }
}

/// Of two who finish one tree in the same frame, the first gets it.
void gather(EventReader<Felled>& felled, World& world) {
    for (const auto [tree, by] : felled.receive()) {
        const Tree* yield = world.find<Tree>(tree);
        if (const auto inventory = world.write<Inventory>(by); inventory && yield != nullptr) {
            add(*inventory, Item::wood, yield->wood);
            add(*inventory, Item::berries, yield->berries);
        }
        world.destroy(tree);
    }
}

void unload(EventReader<CameHome>& came_home, World& world) {
    for (const auto [colonist, house] : came_home.receive()) {
        const auto carried = world.write<Inventory>(colonist);
        const auto stored = world.write<Inventory>(house);
        if (!carried || !stored) continue;
        const int wood = count_of(*carried, Item::wood);
        add(*stored, Item::wood, wood);
        add(*carried, Item::wood, -wood);
        world.update<Brain>(colonist, [](Brain& brain) { brain.needs["rest"] = 1; });
        world.update<House>(house, [guest = colonist](House& visited) {
            if (std::ranges::count(visited.guests, guest) == 0) visited.guests.push_back(guest);
        });
    }
}

void grow_trees(Colony& colony, Query<const Chunk> chunks, Query<const OnChunk, With<Tree>> trees,
                Commands& commands) {
    ++colony.frame;
    const Map map(chunks, colony);
    std::map<Entity, int> counts;
    for (const auto [tree, on] : trees) ++counts[on.chunk];
    for (const auto [entity, chunk] : chunks) {
        for (int count = counts[entity]; count < trees_on_a_chunk; ++count) {
            const Tree tree{1 + static_cast<int>(colony.random.next() % 3),
                            static_cast<int>(colony.random.next() % 2)};
            commands.spawn(tree, Place{find_grass(map, chunk.number, colony)}, OnChunk{entity});
        }
    }
}

class ColonyGame final : public Game {
public:
    using Game::Game;

    Status install() override {
        Status declared = world.transaction([&] {
            world.define<Colony, Chunk, Id, Place, OnChunk, Inventory, Tree, House, Colonist, Brain, Felled,
                         CameHome>();
            world.unique(&Chunk::number);
            world.reference(&OnChunk::chunk, OnDelete::destroy_entity, tabula::OwningEnd::target);
            world.waiting_reference(&Colonist::home, &Id::uuid);
            world.reference(&Brain::state, OnDelete::set_null);
            world.reference(&House::guests, OnDelete::erase);
            world.spatial_index(place_point, 8);
        });
        if (!declared) return declared;
        schedule.add("grow", grow_trees)
            .add("needs", feel_needs)
            .add("choose", choose_work)
            .add("walk", walk)
            .add("chop", chop)
            .add("gather", gather)
            .add("unload", unload)
            .add("mood", [this] { return script_.update(); });
        return script_.start("colony_mood.lua", colony_mood_lua);
    }

    Status populate() override {
        constexpr std::size_t colonists_in_a_house = 6;
        const std::size_t colonists = settings.entities.value_or(48);
        Colony colony{Random(settings.seed), 0, 2};
        while (static_cast<std::size_t>(colony.chunks * colony.chunks) * 3 < colonists &&
               colony.chunks < 1024)
            ++colony.chunks;
        for (int number = 0; number < colony.chunks * colony.chunks; ++number)
            world.spawn(make_chunk(number, colony.random));
        const Map map(world.query<const Chunk>(), colony);
        Uuid home;
        Place door;
        for (std::size_t number = 0; number < colonists; ++number) {
            if (number % colonists_in_a_house == 0) {
                home = Uuid(colony.random);
                const auto chunk =
                    static_cast<int>(colony.random.next() % world.query<const Chunk>().count());
                door = {find_grass(map, chunk, colony)};
                world.spawn(Id{home}, door, OnChunk{world.lookup(&Chunk::number, chunk)}, House{},
                            Inventory{});
            }
            world.spawn(Id{Uuid(colony.random)}, door, Colonist{fmt::format("colonist {}", number + 1), home},
                        Brain{}, Inventory{{{Item::berries, 2}}});
        }
        return world.set(colony);
    }

    Status play_frame() override {
        if (Status played = schedule.run(); !played || !settings.camera) return played;
        return streamer_.follow_camera(world.find<Colony>()->frame / *settings.camera);
    }

    Scene scene() override {
        constexpr std::array<float, 3> grounds[] = {
            {0.15F, 0.24F, 0.16F}, {0.15F, 0.22F, 0.29F}, {0.29F, 0.29F, 0.31F}};
        const Colony& colony = *world.find<Colony>();
        const int side = colony.chunks * chunk_side;
        const auto size = static_cast<float>(side);
        Scene scene{(size - 1) / 2, (size - 1) / 2, size, size};
        const auto add = [&](Entity entity, Tile at, float radius, std::array<float, 3> colour,
                             bool is_round) {
            scene.shapes.push_back(
                {entity, static_cast<float>(at.x), static_cast<float>(at.y), radius, colour, is_round});
        };
        const Map map(world.query<const Chunk>(), colony);
        for (int tile = 0; tile < side * side; ++tile) {
            const Tile at{tile % side, tile / side};
            add({}, at, 0.5F, grounds[static_cast<std::size_t>(map.ground_at(at))], false);
        }
        for (const auto [entity, place] : world.query<const Place, With<Tree>>())
            add(entity, place.at, 0.45F, {0.3F, 0.65F, 0.35F}, true);
        for (const auto [entity, place] : world.query<const Place, With<House>>())
            add(entity, place.at, 0.7F, {0.8F, 0.5F, 0.3F}, false);
        for (const auto [entity, place] : world.query<const Place, With<Colonist>>())
            add(entity, place.at, 0.35F, {1, 0.9F, 0.6F}, true);
        return scene;
    }

    /// The last SQL and the save see the whole map.
    Status finish() override {
        if (!settings.camera) return {};
        const tabula::Result<tabula::ResultSet> homeless =
            world.sql("SELECT count(*) FROM colonist WHERE home NOT IN (SELECT uuid FROM id)");
        if (!homeless) return homeless.error();
        fmt::print(stderr, "after {} crossings, {} chunks and the homes of {} colonists are streamed out\n",
                   streamer_.crossings(), streamer_.chunks_away(), homeless->rows[0][0].as_integer());
        return streamer_.bring_all_back();
    }

private:
    Streamer streamer_{world};
    LuaScript script_{world};
};

}  // namespace

std::unique_ptr<Game> make(const Settings& settings) { return std::make_unique<ColonyGame>(settings); }

}  // namespace demo::colony
