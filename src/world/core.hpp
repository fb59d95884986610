#pragma once

#include <deque>
#include <memory>
#include <set>

#include <tabula/world.hpp>

#include "base/zone.hpp"
#include "storage/store.hpp"
#include "world/job_runner.hpp"
#include "world/lineage.hpp"
#include "world/rulebook.hpp"
#include "world/workspace.hpp"

namespace tabula {
class Schedule;
}

namespace tabula::detail {

class CommandQueue;

/// Everything that a world owns.
struct Core : HotState {
    explicit Core(WorldOptions options);
    Core(const Core&) = delete;
    Core& operator=(const Core&) = delete;
    ~Core();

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
    /// With `only` (see `freeze`), it is good for queries alone.
    TABULA_API Snapshot snapshot(const std::set<std::string>* only = nullptr);
    /// For a world that shows a snapshot.
    void show_history(std::vector<History::Frame> frames) { history.frames_ = std::move(frames); }

    /// If it is set, the tables borrow its pages.
    std::optional<Snapshot> shown;
    Store store;
    /// Stands in, as dropped, for tables that could not be defined. The first is for any that a job asks for.
    std::vector<std::unique_ptr<Table>> undefined;
    std::uint64_t timeline = 0;
    std::shared_ptr<const Lineage> lineage = std::make_shared<const Lineage>();
    Rulebook rulebook{*this};
    std::unique_ptr<CommandQueue> queue;
    Workspace own;
    Journal& journal = own.journal;
    JobRunner jobs;
    Profiler* profiler;
    Commands commands{*this};
    History history{*this};
    std::unique_ptr<Attachment> session;
    std::unique_ptr<Attachment> archive;
    /// SQL's. Once a snapshot shares them, a change must be made to a copy.
    std::shared_ptr<Attachment> views;
    bool views_are_shared = false;
    SqlLimits sql_limits;
    /// The scope that SQL's BEGIN opened.
    std::optional<Journal::Scope> open_transaction;
    std::vector<const Schedule*> schedules;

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

inline Core& core_of(HotState& hot) { return static_cast<Core&>(hot); }

/// Runs `fn(core)`, unless jobs may be running, and issues what it returns.
template <class Fn> auto checked(HotState& hot, Fn fn) -> decltype(fn(core_of(hot))) {
    if (hot.running_jobs != nullptr) return core_of(hot).check_alone();
    return core_of(hot).issue(fn(core_of(hot)));
}

}  // namespace tabula::detail
