// Keeps only the chunks around a camera in the colony's world.
//
// A chunk that leaves is saved as a part, with its trees and houses, and then unloaded. One that comes back
// is read on another thread and merged a frame later. That is always the next frame, so that the game stays
// the same however quick the thread is.
#pragma once

#include <map>

#include <tabula/sqlite.hpp>

#include "colony.hpp"

namespace demo::colony {

class Streamer {
public:
    explicit Streamer(tabula::World& world) : world_(world) {}

    /// Call it between frames. The camera sweeps the map and back, one chunk for each step.
    tabula::Status follow_camera(std::uint64_t steps);
    tabula::Status bring_all_back();

    /// How often the camera has gone from one chunk to the next.
    std::uint64_t crossings() const { return crossings_; }
    std::size_t chunks_away() const { return stored_.size() + arriving_.size(); }

private:
    tabula::Status store(Entity chunk);
    tabula::Status merge(const tabula::Result<tabula::WorldPart>& part);
    tabula::Status merge_arrivals();

    tabula::World& world_;
    /// By the chunk's number. A game would keep them in files.
    std::map<int, tabula::Bytes> stored_;
    std::map<int, tabula::BackgroundRead> arriving_;
    std::optional<int> camera_;
    std::uint64_t crossings_ = 0;
};

}  // namespace demo::colony
