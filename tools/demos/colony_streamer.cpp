#include "colony_streamer.hpp"

#include <algorithm>
#include <cstdlib>

namespace demo::colony {
namespace {

using tabula::Status;

/// The number of the chunk that the camera is over.
int chunk_after(std::uint64_t steps, int side) {
    const int last = side * side - 1;
    const auto along = static_cast<int>(steps % static_cast<std::uint64_t>(std::max(2 * last, 1)));
    const int swept = along <= last ? along : 2 * last - along;
    const int row = swept / side;
    return row * side + (row % 2 == 0 ? swept % side : side - 1 - swept % side);
}

bool is_in_view(int chunk, int camera, int side) {
    return std::abs(chunk % side - camera % side) <= 1 && std::abs(chunk / side - camera / side) <= 1;
}

}  // namespace

Status Streamer::follow_camera(std::uint64_t steps) {
    if (Status merged = merge_arrivals(); !merged) return merged;
    const int side = std::clamp(world_.find<Colony>()->chunks, 1, 1024);
    const int camera = chunk_after(steps, side);
    if (camera_ == camera) return {};
    if (std::exchange(camera_, camera)) ++crossings_;

    const auto is_far = [&](const Chunk& chunk) { return !is_in_view(chunk.number, camera, side); };
    for (const Entity chunk : world_.query<const Chunk>().where(is_far).entities()) {
        if (Status stored = store(chunk); !stored) return stored;
    }
    for (auto& [number, bytes] : stored_) {
        if (is_in_view(number, camera, side)) arriving_.try_emplace(number, world_, std::move(bytes));
    }
    std::erase_if(stored_, [&](const auto& chunk) { return arriving_.contains(chunk.first); });
    return {};
}

Status Streamer::bring_all_back() {
    if (Status merged = merge_arrivals(); !merged) return merged;
    for (const auto& [number, bytes] : std::exchange(stored_, {})) {
        if (Status merged = merge(tabula::read_part(world_, bytes)); !merged) return merged;
    }
    return {};
}

Status Streamer::store(Entity chunk) {
    const std::vector<Entity> leaving = {chunk};
    tabula::Result<tabula::Bytes> bytes = tabula::save_to_bytes(world_, {.only = leaving});
    if (!bytes) return bytes.error();
    stored_[world_.find<Chunk>(chunk)->number] = std::move(*bytes);
    return world_.unload(leaving);
}

Status Streamer::merge(const tabula::Result<tabula::WorldPart>& part) {
    if (!part) return part.error();
    // A house's guests are colonists, who never leave and so still have their keys.
    const auto keep_if_alive = [this](Entity key) { return world_.alive(key) ? key : Entity{}; };
    return world_.merge(*part, {.map_outside = keep_if_alive}).status();
}

Status Streamer::merge_arrivals() {
    for (auto& [number, reading] : std::exchange(arriving_, {})) {
        if (Status merged = merge(reading.wait()); !merged) return merged;
    }
    return {};
}

}  // namespace demo::colony
