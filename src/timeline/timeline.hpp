// A world's past: its snapshots, going back to one, and the history of its last frames.
//
// A snapshot is a list of page copies that never change, and that it shares with earlier snapshots. A restore
// or a load starts a new timeline, in which keys can be given out again.
#pragma once

#include <set>

#include <tabula/edit.hpp>
#include <tabula/snapshot.hpp>

#include "change/command_queue.hpp"
#include "storage/frozen.hpp"
#include "timeline/causes.hpp"
#include "timeline/edit_ledger.hpp"
#include "timeline/lineage.hpp"

namespace tabula::detail {

struct SnapshotState {
    FrozenStore store;
    /// Those that its rows are known to keep.
    std::shared_ptr<const ConstraintList> constraints;
    Views views;
    std::shared_ptr<const Lineage> lineage;
    EditLedger::Copy edits;
    /// Why it cannot be restored, or null.
    const char* unfinished = "it is empty";
    RecordedMoment recorded = {};

    /// Whether it is that of a `Snapshot()`.
    bool is_empty() const { return lineage == nullptr; }
};

struct Timeline {
    Timeline(LiveStore& of, CommandQueue& commands) : live(of), queue(commands) {}

    /// With `only` (see `freeze`), it is good for queries alone.
    TABULA_API Snapshot snapshot(const std::set<std::string>* only = nullptr) const;
    /// It takes a copy, because a hook may drop the caller's.
    TABULA_API Status restore(Snapshot snapshot);
    Status apply_delta(std::span<const std::byte> bytes);
    Result<Edit> record(FunctionRef<Status()> action);
    /// Fails inside a loop, a callback or a transaction, and while commands wait that would change the state.
    TABULA_API Status check_at_rest() const;
    void start_anew(std::shared_ptr<const Lineage> births) {
        ++number;
        lineage = std::move(births);
    }

    LiveStore& live;
    CommandQueue& queue;
    /// How many times keys have gone back, as by a restore or a load.
    std::uint64_t number = 0;
    std::shared_ptr<const Lineage> lineage = std::make_shared<const Lineage>();
    History history{*this};
    EditLedger edits;
    Causes causes{live};
    /// For edits, which may outlive it.
    std::shared_ptr<Timeline*> self = std::make_shared<Timeline*>(this);
};

/// One that is good for queries alone.
inline Snapshot snapshot_to_read(FrozenStore store, Views views) {
    return make_snapshot({std::move(store), {}, std::move(views), {}, {}, "it is only for reading"});
}

/// The error says which frames there are.
Result<Snapshot> snapshot_at(std::span<const History::Frame> frames, std::uint64_t frame);

}  // namespace tabula::detail
