// Which rows have a given key somewhere inside a nested column. A reference in such a column needs it.
#pragma once

#include <set>

#include <tabula/detail/table.hpp>

#include "catalog/column.hpp"

namespace tabula::detail {

class HeldKeys {
public:
    HeldKeys(const Column& column, Allocator* allocator)
        : column_(column), pairs_(HostAllocator<Pair>(allocator)) {}

    /// Either cell is null if the slot has no row then.
    void change(std::uint32_t slot, const std::byte* old_cell, const std::byte* new_cell);
    void clear() { pairs_.clear(); }

    bool holds(Entity key) const;
    /// Calls `fn(slot)` for each row that holds the key.
    void each_holder(Entity key, FunctionRef<void(std::uint32_t)> fn) const;

    bool is_intact(const Table& table) const;
    /// A node of the tree is taken to have four words beside its pair.
    std::size_t bytes() const { return pairs_.size() * (sizeof(Pair) + 4 * sizeof(void*)); }

private:
    using Pair = std::pair<Entity, std::uint32_t>;

    /// In order, and each once.
    void list_keys(const std::byte* cell, std::vector<Entity>& keys) const;

    const Column& column_;
    std::set<Pair, std::less<>, HostAllocator<Pair>> pairs_;
    /// Kept for their memory.
    std::vector<Entity> old_keys_;
    std::vector<Entity> new_keys_;
};

}  // namespace tabula::detail
