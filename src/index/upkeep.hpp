// Keeps a table's indexes right, however its rows are written.
//
// Each column that an index or a constraint reads is watched: it has a `Shadow`. Every write path ends in
// `sync`, which compares a row with its shadows and mends the indexes that differ. The journal calls that at
// once, or else when the loop that was given the row has ended.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include <tabula/detail/function_ref.hpp>

#include "catalog/schema.hpp"
#include "index/index.hpp"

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
    /// The same for all slots, when the table has been given other rows.
    TABULA_API void sync_all();

    /// These say that rows may have been written, and put off looking until `each_changed`.
    void touch_page(std::uint32_t page);
    void touch_row(std::uint32_t slot);
    bool is_touched() const { return touched_; }
    /// Calls `fn(slot)`, which must sync it, for each touched row that differs from its shadows.
    void each_changed(FunctionRef<void(std::uint32_t)> fn);

    Status check_integrity() const;
    /// Of the indexes and the shadows.
    std::size_t bytes() const;

private:
    struct Watched {
        std::unique_ptr<Shadow> shadow;
        std::size_t users = 0;
    };

    std::size_t number_of(const Column& column) const {
        return static_cast<std::size_t>(&column - table_.schema().columns.data());
    }
    void fill(Index& index) const;
    void set_touched(bool touched);
    bool differs(std::uint32_t slot) const;

    Table& table_;
    Keys& keys_;
    Allocator* allocator_;
    /// For each of the table's columns.
    std::vector<Watched> watched_;
    std::vector<Shadow*> shadows_;
    std::vector<std::unique_ptr<Index>> indexes_;

    bool touched_ = false;
    PageSet touched_pages_;
    SlotList touched_rows_;
};

}  // namespace tabula::detail
