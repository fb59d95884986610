// Rows that may have been written since their indexes last saw them.
#pragma once

#include <tabula/detail/table.hpp>

#include "base/memory.hpp"

namespace tabula::detail {

/// One row, or every row of a page.
struct RowOrPage {
    static RowOrPage row(std::uint32_t slot) { return {slot, false}; }
    static RowOrPage page(std::uint32_t index) { return {index * page_slots, true}; }

    std::uint32_t first_slot;
    bool is_page;
};

class TouchedRows {
public:
    explicit TouchedRows(const Table& table) : table_(table) {}

    void add(RowOrPage rows) {
        // Past a point it is cheaper to compare whole pages.
        if (rows.is_page || rows_.size() > table_.size() / 32 + 16) {
            pages_.insert(page_of(rows.first_slot));
        } else {
            rows_.push_back(rows.first_slot);
        }
    }

    /// Calls `fn(RowOrPage)` for all that was added, and forgets it.
    template <class Fn> void drain(Fn fn) {
        for (std::uint32_t page = pages_.next(0); page != no_page; page = pages_.next(page)) {
            pages_.erase(page);
            fn(RowOrPage::page(page));
        }
        for (const std::uint32_t slot : rows_) fn(RowOrPage::row(slot));
        rows_.clear();
    }

private:
    const Table& table_;
    PageSet pages_;
    SlotList rows_;
};

}  // namespace tabula::detail
