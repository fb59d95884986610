// The scope that SQL keeps open between statements: for BEGIN, for savepoints, and for rows that have come
// before the rows that they refer to.
//
// A world at rest keeps every reference. So a script's row that has no target yet holds a scope open by
// itself, until the target comes or the script ends.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "rules/live_store.hpp"

namespace tabula::detail {

/// Where statements come from.
struct SqlInput {
    /// For what is passed over. Null unless a console is reading, and such a thing is then an error.
    std::vector<std::string>* notes = nullptr;
    /// Whether it is a file, which has an end at which to check its references.
    bool is_script = false;
    std::size_t line = 0;
};

class SqlTransaction {
public:
    SqlTransaction(LiveStore& live, const SqlInput& input) : live_(live), input_(input) {}

    bool is_open() const { return scope_.has_value(); }
    /// Whether BEGIN or SAVEPOINT has opened it.
    bool was_begun() const { return !marks_.empty(); }

    TABULA_API Status begin();
    /// If a deferred reference is broken, it fails and stays open.
    TABULA_API Status commit();
    Status roll_back();
    Status add_savepoint(std::string name);
    Status release(std::string_view savepoint);
    Status roll_back_to(std::string_view savepoint);
    /// Undoes whatever is open.
    TABULA_API void abandon();

    /// Runs a statement that changes rows or tables.
    Status run(FunctionRef<Status()> change);
    /// Checks the rows that wait for their targets, unless a transaction was begun. If any has none, the
    /// statements from the first such row on are undone.
    Status stop_waiting();

    /// PRAGMA foreign_keys = OFF
    bool references_are_off = false;
    /// PRAGMA defer_foreign_keys, until the transaction ends.
    bool defers_references = false;

private:
    struct Mark {
        /// Empty for BEGIN.
        std::optional<std::string> savepoint;
        Journal::Scope point;
        std::size_t postponed;
    };

    Status check_may_step() const;
    void add_mark(std::optional<std::string> savepoint);
    Result<std::size_t> find_mark(std::string_view savepoint) const;
    void undo_to(const Mark& mark);
    void open();
    Journal::Scope take_scope();
    /// For one that was not begun: commits as soon as no row waits.
    Status close_if_complete();
    /// With foreign keys off, a reference that is broken is dropped, as the import of a SQLite file would.
    Status check_postponed();

    LiveStore& live_;
    const SqlInput& input_;
    std::optional<Journal::Scope> scope_;
    std::vector<Mark> marks_;
    std::vector<RowId> postponed_;
    /// How many of those have found their targets.
    std::size_t complete_ = 0;
    /// Of the statement that opened the scope.
    std::size_t first_line_ = 0;
};

}  // namespace tabula::detail
