// Where two recordings of one game first part.
#pragma once

#include <optional>

#include <tabula/recorder.hpp>

namespace cli {

struct Desync {
    std::uint64_t frame = 0;
    /// Empty if the recordings do not show it.
    std::string system;
    /// With `before` from the first recording, and `after` from the second.
    std::vector<tabula::Difference> cells;
};

/// A recording, and the world that shows it.
struct Peer {
    const tabula::Recording& recording;
    tabula::World& world;
};

/// Nothing if they agree in every frame that both have. It lists at most `most` cells.
tabula::Result<std::optional<Desync>> find_desync(Peer a, Peer b, std::size_t most);

}  // namespace cli
