// Deltas: the bytes that take a world from one state to another, for a spectator, a late player or an
// autosave.
#pragma once

#include <optional>
#include <span>

#include <tabula/snapshot.hpp>

namespace tabula {

/// What `World::apply_delta` needs to get from the one snapshot's state to the other's. From an empty
/// `Snapshot()` it holds the whole state, and so applies to a world in any state. Any thread may call it.
///
/// It fails if a table was altered or dropped in between, or if `after` could not be restored.
TABULA_API Result<Bytes> make_delta(const Snapshot& before, const Snapshot& after);

/// The two ends of a delta, as `World::checksum` gives them.
struct DeltaChecksums {
    /// Empty if the delta holds a whole state.
    std::optional<std::uint64_t> before;
    /// That of the follower once it has applied the delta.
    std::uint64_t after = 0;
};

/// Lets a follower put deltas in order, or pass over one that it has had. It fails if the bytes are damaged.
TABULA_API Result<DeltaChecksums> read_delta_checksums(std::span<const std::byte> delta);

}  // namespace tabula
