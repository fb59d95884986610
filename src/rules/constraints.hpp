// Whether rows keep their constraints. The indexes must be up to date with those rows.
#pragma once

#include <optional>
#include <span>

#include "expr/context.hpp"
#include "rules/rules.hpp"
#include "storage/slot_map.hpp"

namespace tabula::detail {

struct RowId {
    Table* table;
    std::uint32_t slot;
    bool operator==(const RowId&) const = default;

    bool is_local() const { return is_local_slot(slot); }
    /// Whether it is neither transient nor a local entity's.
    bool is_state() const { return !is_local() && !table->schema().is_transient(); }
};

struct Violation {
    /// Equal for two violations of one constraint or, if that is a unique index, of one value in it.
    struct Cause {
        std::uintptr_t constraint = 0;
        /// The digest of the value that is not unique.
        std::optional<std::uint64_t> duplicate = {};
        auto operator<=>(const Cause&) const = default;
    };

    RowId row;
    Error error;
    Cause cause = {};
    /// The row that would have to change or go to mend it, if that is known.
    std::optional<RowId> obstacle = {};
    /// The row's reference that finds no target, if that is what is wrong.
    const Reference* dangling = nullptr;
};

/// Where rows whose references find no target are listed, for the end of a transaction, instead of failing.
struct Postponement {
    /// Null if none may be.
    std::vector<RowId>* rows = nullptr;
    /// If not, only those of deferred references are.
    bool takes_all = false;
};

/// Holds what checking needs, so that a steady frame allocates nothing.
class Checker {
public:
    explicit Checker(const Keys& keys) : keys_(keys) {}

    /// The first row that breaks a constraint. Rows that no longer exist are passed over.
    std::optional<Violation> check(std::span<const RowId> rows);

    /// Whether `row` would keep the CHECKs in the place of one that is in the table.
    bool keeps_checks(const Rules& rules, RowId place, std::byte* row);

    Postponement postponement;

    /// These check every row of a table: against all its constraints, or against one that is new.
    Status check_table(Table& table);
    Status check_table(Table& table, const Check& check);
    Status check_table(Table& table, const Index& unique);
    Status check_table(Table& table, const Reference& reference);

private:
    /// Up to a batch of rows of one table.
    using Run = std::span<const RowId>;

    Status each_run(Table& table, FunctionRef<std::optional<Violation>(Run)> check_run);
    std::optional<Violation> check_run(const Rules& rules, Run rows);
    /// Prepares `check_condition`.
    void locate(Run rows);
    std::optional<Violation> check_condition(const Check& check, Run rows);
    std::optional<Violation> check_unique(const Index& index, RowId row) const;
    std::optional<Violation> check_reference(const Reference& reference, RowId id);
    std::optional<Violation> check_or_postpone(const Reference& reference, Run rows);
    bool is_in_ring(const Reference& reference, std::uint32_t slot);
    std::string place(const Table& table, std::uint32_t slot) const;

    const Keys& keys_;
    Context context_;
    std::vector<std::byte*> addresses_;
    std::vector<std::int64_t> ids_;
    /// For each slot, the walk up a hierarchy that last passed it, so that no row is walked twice.
    SlotMap<std::uint64_t> walks_;
    const Reference* walked_ = nullptr;
    std::uint64_t first_walk_ = 0;
    std::uint64_t last_walk_ = 0;
};

/// Whether any of a reference's columns is NULL in the row.
TABULA_API bool is_null_in(const Reference& reference, const std::byte* row);
/// The slot that a row's reference points at; nothing if it is NULL or dangles.
TABULA_API std::optional<std::uint32_t> target_of(const Keys& keys, const Reference& reference,
                                                  const std::byte* row);

/// For a reference in a nested column: a key there that is dead or, in a row that `is_state`, local. Null if
/// there is none.
Entity first_wrong_key(const Keys& keys, const Reference& reference, bool is_state, const std::byte* row);

/// Calls `fn(slot)` for each row that refers to the entity, in no particular order.
void each_referrer(const Reference& reference, Entity target, FunctionRef<void(std::uint32_t)> fn);
/// The same for the values with which a row of the target table was last indexed.
void each_referrer_of_row(const Reference& reference, std::uint32_t target,
                          FunctionRef<void(std::uint32_t)> fn);

/// The first row whose column equals the value now, found through an index if one can be used.
std::optional<std::uint32_t> first_equal(const Table& table, const Column& column, Datum value);

}  // namespace tabula::detail
