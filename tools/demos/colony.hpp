// A small colony, whose people fell trees and carry the wood home. Its components are written as for any
// other entity library: with containers, a variant, flags and a class for ids.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "game.hpp"

namespace demo {
TABULA_AS(Random, std::uint64_t, &Random::state, [](std::uint64_t state) { return Random(state); });
}  // namespace demo

namespace demo::colony {

using tabula::Entity;

class Uuid {
public:
    Uuid() = default;
    explicit Uuid(Random& random) : halves_{random.next(), random.next()} {}

    /// 32 hex digits.
    std::string text() const;
    static std::optional<Uuid> parse(const std::string& text);
    bool operator==(const Uuid&) const = default;

private:
    std::array<std::uint64_t, 2> halves_ = {};
};
TABULA_AS(Uuid, std::string, &Uuid::text, &Uuid::parse);

struct Tile {
    int x = 0, y = 0;
    bool operator==(const Tile&) const = default;
};
TABULA_AUTO_STRUCT(Tile);

enum class Ground : std::uint8_t { grass, marsh, rock };
enum class Item : std::uint8_t { wood, berries };
enum Effect : std::uint8_t { wet = 1, hungry = 2, burdened = 4 };
TABULA_ENUM(Ground, grass, marsh, rock);
TABULA_ENUM(Item, wood, berries);
TABULA_FLAGS(Effect, wet, hungry, burdened);

inline constexpr int chunk_side = 16;

/// A square of the map.
struct Chunk {
    /// Row by row, as are its tiles.
    int number = 0;
    std::array<Ground, std::size_t{chunk_side} * chunk_side> tiles = {};
};
struct Colony {
    Random random{1};
    std::uint64_t frame = 0;
    /// Along each side of the map.
    int chunks = 0;
};
TABULA_AUTO(Chunk, "chunk", TABULA_WHOLE(tiles));
TABULA_AUTO_SINGLETON(Colony, "colony");

struct Id {
    Uuid uuid;
};
struct Place {
    Tile at;
};
/// The chunk owns a tree or a house that stands on it. A colonist belongs to none.
struct OnChunk {
    Entity chunk;
};
struct Stack {
    Item item = Item::wood;
    int count = 0;
};
struct Inventory {
    std::vector<Stack> stacks;
};
struct Tree {
    int wood = 0;
    int berries = 0;
};
struct House {
    std::vector<Entity> guests;
};
struct Colonist {
    std::string name;
    Uuid home;
    Effect effects = {};
};
TABULA_AUTO_STRUCT(Stack);
TABULA_AUTO(Id, "id");
TABULA_AUTO(Place, "place");
TABULA_AUTO(OnChunk, "on_chunk");
TABULA_AUTO(Inventory, "inventory");
TABULA_AUTO(Tree, "tree");
TABULA_AUTO(House, "house");
TABULA_AUTO(Colonist, "colonist");

struct Idle {};
struct Walk {
    /// A tree or a house. It becomes null if that goes.
    Entity to;
};
struct Chop {
    Entity tree;
    int strokes = 0;
};
struct Brain {
    std::variant<Idle, Walk, Chop> state;
    /// The next step is the last.
    std::vector<Tile> path;
    std::map<std::string, float> needs = {{"food", 1.0F}, {"rest", 1.0F}};
};
TABULA_AUTO_STRUCT(Idle);
TABULA_AUTO_STRUCT(Walk);
TABULA_AUTO_STRUCT(Chop);
TABULA_AUTO(Brain, "brain");

struct Felled {
    Entity tree;
    Entity by;
};
struct CameHome {
    Entity colonist;
    Entity house;
};
TABULA_EVENT(Felled, "felled");
TABULA_EVENT(CameHome, "came_home");

// The map (colony_map.cpp)

/// Reads the tiles of a world's chunks.
class Map {
public:
    Map(tabula::Query<const Chunk> chunks, const Colony& colony);

    /// Beyond the edge, and in a chunk that is streamed out, it is rock.
    Ground ground_at(Tile tile) const;
    /// A shortest way, with the next step last. Nothing if there is none nearby.
    std::optional<std::vector<Tile>> find_path(Tile from, Tile to) const;

private:
    int side_;
    std::vector<const Chunk*> chunks_;
};

Chunk make_chunk(int number, Random& random);
/// A tile of the chunk with this number, on grass if one is soon found.
Tile find_grass(const Map& map, int chunk, Colony& colony);

}  // namespace demo::colony
