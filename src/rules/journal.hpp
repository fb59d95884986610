#pragma once

#include <functional>
#include <vector>

#include <tabula/detail/hot_state.hpp>

#include "rules/constraints.hpp"
#include "rules/journal_entry.hpp"
#include "rules/on_update.hpp"

namespace tabula::detail {

struct LiveStore;

/// Makes changes that can be undone. Each keeps the indexes in step and notes the rows to check. Hooks
/// fire when the outermost scope commits, so they never hear of a change that does not last.
class Journal {
public:
    /// A point that the journal can go back to.
    struct Scope {
        std::size_t entries;
        std::size_t unchecked;
        std::size_t commands;
        std::size_t followers;
        bool defers;
    };

    /// Only the world's own thread state has scopes. Another's journal only settles what its loops wrote.
    Journal(LiveStore& live, ThreadState& thread);
    Journal(const Journal&) = delete;
    Journal& operator=(const Journal&) = delete;
    ~Journal();

    /// Scopes nest. Inside one that `defers`, constraints are not checked until it commits.
    TABULA_API Scope begin(bool defers = false);
    /// Rolls back instead if a constraint is broken. If the scope changes the state, local rows give way.
    TABULA_API Status commit(const Scope& scope);
    TABULA_API void roll_back(const Scope& scope);
    /// The point that it has reached inside a scope, for `undo_to`, which leaves the scope open.
    Scope here() const;
    void undo_to(const Scope& point);
    /// For an undo: whether it runs because a commit found a broken constraint.
    bool is_refusing() const { return refusing_; }

    /// Runs `body` in a scope, which is rolled back if it fails or throws.
    TABULA_API Status atomically(FunctionRef<Status()> body, bool defers = false);

    // Changes, within a scope. With `gives_back`, an undo moves the row back to where it came from.
    TABULA_API void insert(Table& table, std::uint32_t slot, void* row, bool gives_back);
    TABULA_API void replace(Table& table, std::uint32_t slot, void* row, bool gives_back);
    TABULA_API void remove(Table& table, std::uint32_t slot, Removal why = Removal::asked_for);
    /// Call `remember` before writing a row in place, and `written` after.
    TABULA_API void remember(Table& table, std::uint32_t slot, bool is_handed_out = false);
    TABULA_API void written(Table& table, std::uint32_t slot);
    /// Copies of the rows of different slots, side by side, for the caller to change. The table must allow
    /// copies, and keep these rows until `install_drafts`.
    std::byte* draft(Table& table, std::span<const std::uint32_t> slots);
    /// Puts the drafts that were made since the journal had this `size` in the place of their rows.
    void install_drafts(std::size_t since);
    std::size_t size() const { return entries_.size(); }
    /// Of the outermost scope so far.
    std::span<const JournalEntry> entries() const { return entries_; }
    /// For the hooks' sake, logs a row that is already in its table and its indexes.
    void appeared(Table& table, std::uint32_t slot);
    /// `before` is the slot's state from before the key was taken.
    void spawned(Entity entity, std::uint32_t before);
    /// The entity must have no rows left.
    void release(Entity entity);
    /// As `Keys::set_free_state`.
    void set_free_state(std::uint32_t slot, std::uint32_t state);
    TABULA_API void on_undo(std::function<void()> undo);
    void must_check(RowId row) { unchecked_.push_back(row); }
    /// The rows that wait for a scope's end to be checked, in the order of their changes.
    std::span<const RowId> unchecked() const { return unchecked_; }
    /// Takes those from `first` on off that list.
    void leave_unchecked(std::size_t first) { unchecked_.resize(first); }
    std::optional<Violation> check(std::span<const RowId> rows) { return checker_.check(rows); }
    /// For a reference that is new.
    Status check_table(Table& table, const Reference& reference);
    std::optional<Violation> check_without_locals(std::span<const RowId> rows);

    /// Notes that the innermost loop hands these rows to its callback, which may write them.
    void hand_to_loop(Rules& rules, RowOrPage rows);
    /// Notes that the callback is done with the rows that it has had so far.
    void take_back_from_loop();
    /// Brings up to date the indexes of tables that no loop holds any more. If that breaks a constraint,
    /// all their constrained columns get their old values back, or only the local ones if those alone are
    /// wrong.
    Status settle();

    /// While it is set, the slot of a key of the state that ends is retired, so that the key can come back.
    bool keeps_slots = false;
    /// While it is set, a reference to a unique column takes no action, on a delete or an update.
    bool skips_actions = false;
    /// For the checks at the end of each scope.
    Postponement postponement;

    std::size_t bytes() const { return memory_.bytes() + entries_.size() * sizeof(JournalEntry); }

private:
    /// What a constrained column held before a loop changed it.
    struct OldCell {
        Table* table;
        std::uint32_t slot;
        const Column* column;
        std::byte* value;
    };

    Entity entity_at(const Table& table, std::uint32_t slot) const;
    std::byte* stash(const Schema& schema, std::size_t rows = 1) {
        keeps_owning_rows_ = keeps_owning_rows_ || !schema.trivial;
        return memory_.allocate(rows * schema.size, schema.alignment);
    }
    /// Mends the indexes, and lists the row and those that referred to its old values to be checked.
    /// With `may_follow`, those take their ON UPDATE action when the scope commits.
    void sync(Rules& rules, std::uint32_t slot, bool may_follow = true);
    Status follow_updates(const Scope& scope);
    void exchange_drafts(const RowsDrafted& drafted);

    static void undo(const RowInserted& inserted);
    static void undo(const RowReplaced& replaced);
    static void undo(const RowRemoved& removed);
    void undo(const RowsDrafted& drafted);
    void undo(const KeyTaken& taken);
    void undo(const KeyReleased& released);
    void undo(const FreeStateSet& set);
    void undo(const OtherChange& change);

    Status check_scope(const Scope& scope);
    void mend_locals_later();
    /// Returns the violation for which it has put old cells back.
    std::optional<Violation> check_settled(std::span<const RowId> rows);
    Status settle_rows();
    void note_handed_out(Rules& rules);
    unsigned loop_depth() const;
    void keep_old_cells(Rules& rules, std::uint32_t slot);
    void put_back_old_cells(bool only_local);
    void end_outermost_scope();
    void forget();

    LiveStore& live_;
    ThreadState& thread_;
    Checker checker_;
    std::vector<JournalEntry> entries_;
    std::vector<std::function<void()>> undos_;
    std::vector<RowId> unchecked_;
    std::vector<Follower> followers_;
    Arena memory_;
    unsigned deferring_ = 0;
    bool refusing_ = false;
    /// Whether any row in `memory_` may need its destructor.
    bool keeps_owning_rows_ = false;

    std::vector<Rules*> handed_out_;
    std::vector<OldCell> old_cells_;
    Arena old_values_;
};

}  // namespace tabula::detail
