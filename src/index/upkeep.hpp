// Keeps a table's indexes right, however its rows are written.
//
// Each column that an index or a constraint reads is watched: it has a `Shadow`. Every write path ends in
// `sync`, which compares a row with its shadows and mends the indexes that differ. The journal calls that at
// once, or else when the loop that was given the row has ended.
//
// Until then a query may still use an index whose own columns the loop has left alone. `is_current` tells, by
// comparing each touched row once, and the rows that callbacks still hold each time.
#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include <tabula/detail/function_ref.hpp>

#include "catalog/schema.hpp"
#include "index/index.hpp"
#include "index/touched_rows.hpp"

namespace tabula::detail {

class IndexUpkeep {
public:
    IndexUpkeep(Table& table, Keys& keys, Allocator* allocator);

    std::span<const std::unique_ptr<Index>> indexes() const { return indexes_; }
    /// The new index has the table's rows at once.
    const Index& add(IndexSpec spec);
    void remove(const Index& index);

    /// A column keeps its shadow until each `watch` has had its `unwatch`.
    const Shadow& watch(const Column& column);
    void unwatch(const Column& column);
    /// The column must be watched.
    const Shadow& shadow_of(const Column& column) const { return *watched_[number_of(column)].shadow; }
    /// Whether the slot had a row when it was last synced. False if no column is watched.
    bool had_row(std::uint32_t slot) const { return !shadows_.empty() && shadows_[0]->cell(slot) != nullptr; }

    /// Brings one slot up to date, whether its row was added, changed or removed.
    void sync(std::uint32_t slot);
    /// The same for a caller that knows which.
    void add_row(std::uint32_t slot, const std::byte* row);
    void update_row(std::uint32_t slot, const std::byte* row);
    void remove_row(std::uint32_t slot);
    /// The same for all slots, when the table has been given other rows.
    TABULA_API void sync_all();

    /// Says that rows may have been written, and puts off looking until `each_changed`.
    void touch(RowOrPage rows);
    /// The same for rows that the callback of a loop may go on writing. `depth` is how deep that loop is
    /// nested.
    void hold(RowOrPage rows, unsigned depth);
    /// Says that the loops from this depth inwards are done with the rows that they held.
    void release(unsigned depth);
    bool is_touched() const { return touched_; }
    /// Whether the index has the values that the rows have now. Several threads may ask at once.
    /// A caller can skip the held rows if it has asked before, and their callback has not run since.
    bool is_current(const Index& index, bool skips_held = false) {
        return !touched_ || !is_behind(index, skips_held);
    }
    /// Calls `fn(slot)`, which must sync it, for each touched row that differs from its shadows. Rows that
    /// have only moved in a spatial index are nobody else's concern, so it may sync those itself.
    void each_changed(FunctionRef<void(std::uint32_t)> fn);

    Status check_integrity() const;
    /// Of the indexes and the shadows.
    std::size_t bytes() const;

private:
    struct Watched {
        std::unique_ptr<Shadow> shadow;
        std::size_t users = 0;
        /// How many of those are spatial indexes.
        std::size_t spatial_users = 0;
        /// Whether a touched row has been seen to differ.
        bool is_behind = false;
    };
    struct Hold {
        RowOrPage rows;
        unsigned depth;
    };
    /// Rows that may differ, but only in columns that nothing but a spatial index watches.
    struct Moves {
        std::uint32_t page;
        PageMask rows;
    };

    std::size_t number_of(const Column& column) const {
        return static_cast<std::size_t>(&column - table_.schema().columns.data());
    }
    void fill(Index& index) const;
    void each_changed_in_page(std::uint32_t page, FunctionRef<void(std::uint32_t)> fn);
    void sync_moves();
    bool is_only_spatial(const Shadow& shadow) const;
    void set_touched(bool touched);
    bool differs(std::uint32_t slot) const;
    bool is_behind(const Index& index, bool skips_held);
    /// Notes whether a watched column is behind in these rows.
    void compare_column(const Column& column, RowOrPage rows);

    Table& table_;
    Keys& keys_;
    Allocator* allocator_;
    /// For each of the table's columns.
    std::vector<Watched> watched_;
    std::vector<Shadow*> shadows_;
    std::vector<std::unique_ptr<Index>> indexes_;

    bool touched_ = false;
    /// Innermost last.
    std::vector<Hold> holds_;
    /// Those that `is_behind` has yet to compare, and those that it has.
    TouchedRows unseen_{table_};
    TouchedRows seen_{table_};
    std::mutex comparing_;
    /// What `each_changed` has found so far. Their number decides how the indexes learn of them.
    std::vector<Moves> moves_;
};

}  // namespace tabula::detail
