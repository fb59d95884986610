// The colony's ground, and the ways across it.
#include <algorithm>
#include <cstdlib>

#include "colony.hpp"

namespace demo::colony {

Chunk make_chunk(int number, Random& random) {
    Chunk chunk{number};
    for (Ground& ground : chunk.tiles) {
        const std::uint64_t roll = random.next() % 100;
        ground = roll < 12 ? Ground::rock : roll < 20 ? Ground::marsh : Ground::grass;
    }
    return chunk;
}

Tile find_grass(const Map& map, int chunk, Colony& colony) {
    const int side = std::max(colony.chunks, 1);
    const auto within = [&] { return static_cast<int>(colony.random.next() % chunk_side); };
    Tile tile;
    for (int tries = 0; tries < 100 && (tries == 0 || map.ground_at(tile) != Ground::grass); ++tries)
        tile = {chunk % side * chunk_side + within(), chunk / side * chunk_side + within()};
    return tile;
}

Map::Map(tabula::Query<const Chunk> chunks, const Colony& colony)
    : side_(std::clamp(colony.chunks, 0, 1024)),
      chunks_(static_cast<std::size_t>(side_) * static_cast<std::size_t>(side_)) {
    for (const auto [entity, chunk] : chunks) {
        if (chunk.number >= 0 && chunk.number < side_ * side_)
            chunks_[static_cast<std::size_t>(chunk.number)] = &chunk;
    }
}

Ground Map::ground_at(Tile tile) const {
    if (std::min(tile.x, tile.y) < 0 || std::max(tile.x, tile.y) >= side_ * chunk_side) return Ground::rock;
    const int number = tile.y / chunk_side * side_ + tile.x / chunk_side;
    const int within = tile.y % chunk_side * chunk_side + tile.x % chunk_side;
    const Chunk* chunk = chunks_[static_cast<std::size_t>(number)];
    return chunk != nullptr ? chunk->tiles[static_cast<std::size_t>(within)] : Ground::rock;
}

std::optional<std::vector<Tile>> Map::find_path(Tile from, Tile to) const {
    constexpr int reach = 2 * chunk_side;
    constexpr int width = 2 * reach + 1;
    if (ground_at(from) == Ground::rock || ground_at(to) == Ground::rock) return std::nullopt;
    // For each tile around the start that has been reached, the one before it.
    std::vector<std::optional<Tile>> earlier(std::size_t{width} * width);
    const auto earlier_than = [&](Tile tile) -> std::optional<Tile>& {
        const int place = (tile.y - from.y + reach) * width + tile.x - from.x + reach;
        return earlier[static_cast<std::size_t>(place)];
    };
    earlier_than(from) = from;
    std::vector<Tile> frontier = {from};
    for (std::size_t next = 0; next < frontier.size(); ++next) {
        const Tile tile = frontier[next];
        if (tile == to) {
            std::vector<Tile> path;
            for (Tile step = to; step != from; step = *earlier_than(step)) path.push_back(step);
            return path;
        }
        for (const Tile beside :
             {Tile{tile.x + 1, tile.y}, {tile.x - 1, tile.y}, {tile.x, tile.y + 1}, {tile.x, tile.y - 1}}) {
            const bool is_near = std::max(std::abs(beside.x - from.x), std::abs(beside.y - from.y)) <= reach;
            if (!is_near || ground_at(beside) == Ground::rock || earlier_than(beside)) continue;
            earlier_than(beside) = tile;
            frontier.push_back(beside);
        }
    }
    return std::nullopt;
}

}  // namespace demo::colony
