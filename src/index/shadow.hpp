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
    /// The cells of one page, or null if it had no row.
    const Page* page(std::uint32_t index) const { return cells_.page(index); }
    /// The slot must have had a row. An enum gives its number.
    Datum value(std::uint32_t slot, Arena& text) const { return column_.ops->read(cell(slot), text); }
    /// How that value compares with another.
    int order(std::uint32_t slot, Datum other) const {
        Arena text;
        return compare(value(slot, text), other);
    }
    /// Whether the slot's row, which it had before too, holds something else now.
    bool differs(std::uint32_t slot, const std::byte* row) const {
        return !column_.ops->same(row + column_.offset, cell(slot));
    }
    /// Whether a few rows from across a page all differ. It is then likely quicker to take it that all do.
    bool seems_all_changed(std::uint32_t page) const;
    /// Adds to `changed` each row of a page that `differs`.
    void find_changes(std::uint32_t page, PageMask& changed) const;

    /// For a slot that had no row.
    void add(std::uint32_t slot, const std::byte* row) {
        if (cells_.boxed()) return add_boxed(slot, row);
        column_.ops->copy(cells_.claim(page_of(slot), offset_of(slot), cells_.stride()),
                          row + column_.offset);
    }
    /// These are for slots that had one.
    void update(std::uint32_t slot, const std::byte* row) {
        column_.ops->assign(cells_.find(slot), row + column_.offset);
    }
    /// The page's other rows must not differ.
    void update(std::uint32_t page, const PageMask& rows);
    void erase(std::uint32_t slot) { cells_.erase(*cells_.page(page_of(slot)), slot); }
    /// Starts again from the values that the table has now.
    void copy_all();

    std::size_t size() const { return cells_.size(); }
    std::size_t bytes() const { return cells_.bytes(); }

private:
    void add_boxed(std::uint32_t slot, const std::byte* row);
    /// Calls `fn(Bits{})` with the unsigned type of a cell's size, if both pages are direct and cells are
    /// only their bytes. Returns whether it did.
    template <class Fn> bool as_bits(const Page& rows, const Page& copies, Fn fn) const;

    const Table& table_;
    const Column& column_;
    /// Each of its rows is one cell.
    Table cells_;
};

}  // namespace tabula::detail
