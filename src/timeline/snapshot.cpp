#include "timeline/timeline.hpp"

#include <algorithm>

#include "storage/checksum.hpp"

namespace tabula {
namespace detail {
namespace {

const FrozenTable* table_of_type(const FrozenStore& store, std::uint64_t fingerprint) {
    const auto found = std::ranges::find_if(store.tables, [&](const FrozenTable& table) {
        return table.schema->cpp != nullptr && table.schema->cpp->fingerprint == fingerprint;
    });
    return found != store.tables.end() ? &*found : nullptr;
}

}  // namespace

const SnapshotState& state_of(const Snapshot& snapshot) {
    static const SnapshotState empty;
    return snapshot.state_ != nullptr ? *snapshot.state_ : empty;
}

Status Timeline::check_at_rest() const {
    if (!live.unguarded()) return fail(ErrorCode::busy, "a loop, callback or transaction is running");
    if (queue.holds_state()) return fail(ErrorCode::busy, "commands are waiting; apply them first");
    return {};
}

Snapshot make_snapshot(SnapshotState state) {
    Snapshot made;
    made.state_ = std::make_shared<const SnapshotState>(std::move(state));
    return made;
}

Snapshot Timeline::snapshot(const std::set<std::string>* only) const {
    if (failed(live.check_alone())) return {};
    const Zone zone(live.profiler, "snapshot");
    const bool writing = is_being_written(live);
    const char* unfinished = writing               ? "it was taken inside a loop or callback that writes"
                             : live.scopes != 0    ? "it was taken inside a transaction"
                             : queue.holds_state() ? "it was taken while commands were waiting"
                                                   : nullptr;
    // A restore takes back exactly the steps that were recorded after this.
    const bool is_recorded = causes.tap != nullptr && only == nullptr;
    if (is_recorded) causes.take();
    return make_snapshot({freeze(live.store, writing, only), live.rulebook.constraints(),
                          live.store.views.share(), lineage, edits.share(), unfinished,
                          is_recorded ? causes.tap->now() : RecordedMoment()});
}

}  // namespace detail

std::size_t Snapshot::size() const { return detail::state_of(*this).store.size; }

bool Snapshot::alive(Entity entity) const { return detail::state_of(*this).store.alive(entity); }

std::uint64_t Snapshot::checksum() const { return detail::checksum(detail::state_of(*this).store); }

const void* Snapshot::find_row(std::uint64_t fingerprint, Entity entity) const {
    const detail::FrozenTable* table = detail::table_of_type(detail::state_of(*this).store, fingerprint);
    return table != nullptr ? table->find(entity) : nullptr;
}

void Snapshot::each_row(std::uint64_t fingerprint, detail::FunctionRef<void(Entity, const void*)> fn) const {
    const Snapshot held = *this;
    if (const detail::FrozenTable* table = detail::table_of_type(detail::state_of(held).store, fingerprint))
        table->each(fn);
}

}  // namespace tabula
