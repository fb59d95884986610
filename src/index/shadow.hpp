// A copy of one column, as its indexes and constraints last saw it.
//
// A loop writes rows through plain references, so nothing hears of a write when it happens. Comparing a row
// with its shadows afterwards tells what changed, and from what.
#pragma once

#include <tabula/detail/table.hpp>

#include "catalog/column.hpp"

namespace tabula::detail {

class Shadow {
public:
    /// It starts with the values that the table has now.
    Shadow(const Table& table, const Column& column, Keys& keys, Allocator* allocator);

    const Column& column() const { return column_; }

    /// Null if the slot had no row.
    const std::byte* cell(std::uint32_t slot) const { return cells_.find(slot); }
    /// The slot must have had a row. An enum gives its number.
    Datum value(std::uint32_t slot) const { return column_.ops->read(cell(slot)); }
    /// Whether the slot's row, which it had before too, holds something else now.
    bool differs(std::uint32_t slot, const std::byte* row) const {
        return !column_.ops->same(row + column_.offset, cell(slot));
    }
    /// Adds to `changed` each row of a page that `differs`.
    void find_changes(std::uint32_t page, PageMask& changed) const;

    /// Takes the value of the slot's row, or forgets the slot if `row` is null.
    void copy(std::uint32_t slot, const std::byte* row);
    /// Starts again from the values that the table has now.
    void copy_all();

    std::size_t size() const { return cells_.size(); }
    std::size_t bytes() const { return cells_.bytes(); }

private:
    const Table& table_;
    const Column& column_;
    /// Each of its rows is one cell.
    Table cells_;
};

}  // namespace tabula::detail
