#pragma once

#include <memory>
#include <span>
#include <vector>

#include <tabula/detail/function_ref.hpp>

#include "catalog/schema.hpp"
#include "index/index.hpp"

namespace tabula::detail {

/// Keeps a table's indexes right, however its rows are written. It holds a shadow of the watched columns as
/// they were last indexed; comparing a row with its shadow tells what changed, and from what.
class Watch {
public:
    Watch(Table& table, Keys& keys, Allocator* allocator)
        : table_(table), keys_(keys), allocator_(allocator) {}

    std::span<const std::unique_ptr<Index>> indexes() const { return indexes_; }
    /// The new index is empty until `rebuild`.
    Index& add(IndexSpec spec);
    void remove(const Index& index);
    /// Makes the shadow and the indexes anew. The shadow also gets the columns in `checked`.
    void rebuild(std::span<const Column* const> checked);

    /// Where a watched column is in a shadow row.
    const Column& shadow_of(const Column& column) const {
        return *shadows_[static_cast<std::size_t>(&column - table_.schema().columns.data())];
    }
    /// A watched column's value as last indexed.
    Datum indexed(const Column& column, const std::byte* shadow_row) const {
        return read_raw(shadow_of(column), shadow_row);
    }
    /// Null if the slot had no row, or no column is watched.
    const std::byte* shadow_row(std::uint32_t slot) const {
        return shadow_ != nullptr ? shadow_->find(slot) : nullptr;
    }
    const Schema& shadow_schema() const { return shadow_->schema(); }
    /// Copies a watched column from a shadow row, or a copy of one, back to the table's row.
    void put_back(const Column& column, const std::byte* shadow_row, std::uint32_t slot);

    using Values = std::array<Datum, max_index_columns>;
    std::span<const Datum> indexed(const Index& index, const std::byte* shadow_row, Values& values) const;

    /// Brings one slot up to date, whether its row was added, changed or removed.
    void sync(std::uint32_t slot);

    /// These say that rows may have been written, and put off looking until `each_changed`.
    void touch_page(std::uint32_t page);
    void touch_row(std::uint32_t slot);
    bool is_touched() const { return touched_; }
    /// Calls `fn(slot)`, which must sync it, for each touched row that differs from its shadow.
    void each_changed(FunctionRef<void(std::uint32_t)> fn);

    Status check_integrity() const;
    std::size_t shadow_bytes() const { return shadow_ != nullptr ? shadow_->bytes() : 0; }

private:
    void set_touched(bool touched);
    bool differs(const std::byte* row, const std::byte* shadow_row) const;
    PageMask changed_in(std::uint32_t page) const;

    Table& table_;
    Keys& keys_;
    Allocator* allocator_;
    std::vector<std::unique_ptr<Index>> indexes_;
    std::vector<const Column*> watched_;
    /// For each of the table's columns, the shadow's, or null.
    std::vector<const Column*> shadows_;
    std::unique_ptr<Table> shadow_;
    std::unique_ptr<LooseRow> blank_;

    bool touched_ = false;
    PageSet touched_pages_;
    SlotList touched_rows_;
};

}  // namespace tabula::detail
