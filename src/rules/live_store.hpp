// A store that a game is running on: one with rules, a journal that can undo, and loops and jobs that hold
// rows.
//
// It is all that a change to rows needs, and so all that most of the library is given. It starts with the
// `HotState` that inline code reads. A world's `Core` adds the commands, the timeline and the SQL session.
#pragma once

#include <atomic>
#include <deque>
#include <memory>

#include <tabula/options.hpp>

#include "base/zone.hpp"
#include "jobs/job_runner.hpp"
#include "rules/hook_caller.hpp"
#include "rules/link_registry.hpp"
#include "rules/rulebook.hpp"
#include "rules/workspace.hpp"
#include "storage/store.hpp"
#include "storage/write_clock.hpp"

namespace tabula::detail {

/// Changes that have been asked for and not yet made. A rollback cancels those that its scope has added.
class PendingChanges {
public:
    virtual std::size_t size() const = 0;
    /// Cancels all but the first `size`.
    virtual void truncate(std::size_t size) = 0;
    /// If so, the table's memory must stay even though it is dropped.
    virtual bool names(const Table& table) const = 0;

protected:
    ~PendingChanges() = default;
};

class Subscription;
/// By name. Of several with one name, the last has their place in the queue.
using EventReaders = std::map<std::string, std::vector<const Subscription*>>;

struct LiveStore : HotState {
    explicit LiveStore(WorldOptions options);
    LiveStore(const LiveStore&) = delete;
    LiveStore& operator=(const LiveStore&) = delete;
    ~LiveStore() = default;

    /// The type's table, which is defined if need be.
    Result<Table*> resolve(const RowType& type) {
        if (Table* table = tables.find(type.fingerprint)) return table;
        return define(type);
    }
    /// The tables and shape for these rows, which are remembered under `key`.
    Result<Recipe*> recipe(std::uint64_t key, std::span<const TypedRow> rows);
    /// These can be undone with the scope that they are in.
    TABULA_API Result<Table*> create(SchemaPtr schema);
    Status drop(Table& table);
    /// Takes a table out of the catalog, inside a scope. Its rows are left for the caller to remove.
    TABULA_API void withdraw(Table& table);
    /// Call it when the outermost scope has ended, and no undo can bring a table back.
    void free_dropped_tables();
    /// Call it when commands have been applied, since they may have kept a dropped table.
    void free_tables_of_commands();
    /// Call it when shapes or tables have gone.
    TABULA_API void forget_recipes();

    /// Prepares an outcome for the user: see `Reporter::issue`.
    template <class Outcome> Outcome issue(Outcome outcome) {
        return failed(outcome) ? thread_state_of(*this).workspace->reporter->issue(std::move(outcome))
                               : std::move(outcome);
    }
    /// An issued error if jobs may be running, and the world itself must be left alone.
    TABULA_API Status check_alone();
    /// Runs `fn()`, unless jobs may be running, and issues what it returns.
    template <class Fn> auto checked(Fn fn) -> decltype(fn()) {
        if (running_jobs != nullptr) return check_alone();
        return issue(fn());
    }

    Store store;
    /// Stands in, as dropped, for tables that could not be defined. The first is for any that a job asks for.
    std::vector<std::unique_ptr<Table>> undefined;
    Rulebook rulebook{*this};
    LinkRegistry links;
    /// The queue of commands sets it.
    PendingChanges* pending = nullptr;
    Workspace own;
    Journal& journal = own.journal;
    HookCaller hooks{*this};
    JobRunner jobs;
    Profiler* profiler;
    WriteClock write_clock;
    /// For each queue of events that has been defined, by its fingerprint.
    std::map<std::uint64_t, EventReaders> event_readers;

    /// Whether rows of local entities must give way to a change that was made inside a loop. Jobs set it too.
    std::atomic<bool> has_unmended_locals = false;

    // Kept here so that a steady frame allocates nothing.
    std::vector<RowId> cascade_work;
    SlotList cascade_referrers;

private:
    Result<Table*> define(const RowType& type);
    /// For a table that has just joined the store, with the rules that it had if it comes back.
    void enter(Table& table, std::unique_ptr<Rules> rules);
    /// Takes a table out of the store, and gives the rules that it had.
    std::unique_ptr<Rules> leave(Table& table);

    std::deque<Recipe> recipe_storage_;
    bool has_dropped_tables_ = false;
};

inline LiveStore& live_store_of(HotState& hot) { return static_cast<LiveStore&>(hot); }

}  // namespace tabula::detail
