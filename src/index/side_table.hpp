// One small value for each of some slots. It is laid out as a table is, and so stays small if they are few.
#pragma once

#include <tabula/detail/table.hpp>

#include "catalog/schema.hpp"
#include "storage/store.hpp"

namespace tabula::detail {

template <class Cell> class SideTable {
    static_assert(std::is_trivially_copyable_v<Cell> && sizeof(Cell) % 4 == 0 && alignof(Cell) <= 4);

public:
    SideTable(Keys& keys, Allocator* allocator) : cells_(schema_of_words(), keys, allocator) {}

    /// Null if no slot of the page has a value.
    const Page* page(std::uint32_t index) const { return cells_.page(index); }
    /// Calls `fn(index, page)` for the others, in order.
    template <class Fn> void each_page(Fn fn) const { detail::each_page(cells_, fn); }
    /// The offset must have a value.
    static Cell& at(const Page& page, unsigned offset) {
        return reinterpret_cast<Cell*>(page.cells)[page.position(offset)];
    }
    /// The slot must have a value.
    Cell& operator[](std::uint32_t slot) const { return at(*page(page_of(slot)), offset_of(slot)); }

    /// The slot must have none. This and `erase` may move the other values of its page.
    void add(std::uint32_t slot, Cell value) {
        ::new (cells_.claim(page_of(slot), offset_of(slot), sizeof(Cell))) Cell(value);
    }
    void erase(std::uint32_t slot) { cells_.vacate(*cells_.page(page_of(slot)), slot); }
    void clear() { cells_.clear(); }

    std::size_t size() const { return cells_.size(); }
    std::size_t bytes() const { return cells_.bytes(); }

private:
    static SchemaPtr schema_of_words() {
        std::vector<ColumnSpec> words;
        while (words.size() != sizeof(Cell) / 4)
            words.push_back({"word" + std::to_string(words.size()), ColumnType::uint32});
        return make_side_schema(std::move(words));
    }

    Table cells_;
};

}  // namespace tabula::detail
