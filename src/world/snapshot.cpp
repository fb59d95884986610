#include "world/snapshot.hpp"

#include <algorithm>

#include "storage/checksum.hpp"
#include "world/command_queue.hpp"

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

Snapshot Core::snapshot(const std::set<std::string>* only) {
    Snapshot taken;
    if (failed(check_alone())) return taken;
    const Zone zone(profiler, "snapshot");
    bool writing = false;
    for (const LoopLock* loop = loop_lock; loop != nullptr; loop = loop->outer())
        writing = writing || std::ranges::any_of(loop->terms(), &Term::writes);
    const char* unfinished = writing                ? "it was taken inside a loop or callback that writes"
                             : scopes != 0          ? "it was taken inside a transaction"
                             : queue->holds_state() ? "it was taken while commands were waiting"
                                                    : nullptr;
    views_are_shared = true;
    taken.state_ = std::make_shared<const SnapshotState>(
        SnapshotState{freeze(store, writing, only), rulebook.constraints(), views, lineage, unfinished});
    return taken;
}

void show_snapshot(Core& core, Snapshot snapshot) {
    const SnapshotState& state = state_of(core.shown.emplace(std::move(snapshot)));
    for (const FrozenTable& table : state.store.tables) core.store.borrow(table);
    core.views = state.views;
    core.views_are_shared = true;
}

}  // namespace detail

std::size_t Snapshot::size() const { return detail::state_of(*this).store.size; }

bool Snapshot::alive(Entity entity) const {
    const detail::KeyCopy* keys =
        detail::state_of(*this).store.key_page(detail::page_of(entity.slot())).get();
    return keys != nullptr && keys->page.holds(entity);
}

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

Snapshot World::snapshot() const { return core_of(*hot_).snapshot(); }

Status World::restore(const Snapshot& snapshot) {
    return checked(*hot_, [&](detail::Core& core) { return detail::restore(core, snapshot); });
}

History& World::history() { return core_of(*hot_).history; }

}  // namespace tabula
