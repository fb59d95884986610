#pragma once

#include <tabula/snapshot.hpp>

#include "storage/frozen.hpp"
#include "world/core.hpp"

namespace tabula::detail {

struct SnapshotState {
    FrozenStore store;
    /// Those that its rows are known to keep.
    std::shared_ptr<const ConstraintList> constraints;
    std::shared_ptr<Attachment> views;
    std::shared_ptr<const Lineage> lineage;
    /// Why it cannot be restored, or null.
    const char* unfinished = "it is empty";
};

/// It takes a copy, because a hook may drop the caller's.
Status restore(Core& core, Snapshot snapshot);

/// Makes a new world show a snapshot's tables to queries, and refuse any other statement.
TABULA_API void show_snapshot(Core& core, Snapshot snapshot);

}  // namespace tabula::detail
