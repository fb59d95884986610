// A table, or a whole store, as it was at one moment.
#pragma once

#include <cstring>
#include <set>
#include <string_view>
#include <vector>

#include <tabula/detail/function_ref.hpp>

#include "storage/page_copy.hpp"
#include "storage/store.hpp"

namespace tabula::detail {

struct FrozenTable {
    /// Null if the table did not exist.
    SchemaPtr schema;
    /// In order.
    std::vector<std::shared_ptr<const PageCopy>> pages;

    std::size_t size() const {
        std::size_t rows = 0;
        for (const auto& copy : pages) rows += copy->page.count;
        return rows;
    }
    /// The entity's row, or null. A singleton's entity is null.
    TABULA_API const std::byte* find(Entity entity) const;
    /// Calls `fn(entity, row)` in slot order.
    template <class Fn> void each(Fn fn) const {
        for (const auto& copy : pages)
            copy->page.present.each([&](unsigned offset) { fn(copy->entity(offset), copy->row(offset)); });
    }
    /// Shows the rows in an empty table of the same layout, which must be cleared before this goes.
    void show_in(Table& table) const;
};

/// The pages of the state that have been used, in order.
using FrozenKeys = std::vector<std::shared_ptr<const KeyCopy>>;

struct FrozenStore {
    FrozenKeys keys;
    /// All but the transient ones, by name in lower case.
    std::vector<FrozenTable> tables;
    std::size_t size = 0;

    TABULA_API bool alive(Entity entity) const;
    /// Null if the page was never used.
    const std::shared_ptr<const KeyCopy>& key_page(std::uint32_t index) const;
    /// One more than the last page that has been used.
    std::uint32_t page_count() const { return keys.empty() ? 0 : keys.back()->page.index + 1; }
    /// Null if there is none.
    TABULA_API const FrozenTable* find(std::string_view name) const;
};

/// These copy only the pages that equal no living copy. `writing` says that a loop may still write them.
TABULA_API FrozenTable freeze(Store& store, Table& table, PageSpan pages, bool writing);
TABULA_API FrozenKeys freeze_keys(Store& store);
/// It has the state. With `only` it is for a query: it has just the tables with those names, in lower case,
/// with the rows of local entities, and no keys.
TABULA_API FrozenStore freeze(Store& store, bool writing, const std::set<std::string>* only = nullptr);

/// Whether the state's pages are known to equal those copies still. It is much quicker than freezing them.
TABULA_API bool is_unchanged(Table& table, const FrozenTable& frozen);
TABULA_API bool is_unchanged(Keys& keys, const FrozenKeys& frozen);

/// Whether a page's latest copy is this one.
template <class Copy>
bool is_same_copy(const std::weak_ptr<const Copy>& known, const std::shared_ptr<const Copy>& copy) {
    return !known.owner_before(copy) && !copy.owner_before(known);
}

/// Calls `fn(offset)`, in order, for each slot of a page whose generation is not the same in both lists.
template <class Fn> void each_other_generation(const std::uint32_t* a, const std::uint32_t* b, Fn fn) {
    constexpr unsigned run = 32;
    for (unsigned first = 0; first < page_slots && a != b; first += run) {
        if (std::memcmp(a + first, b + first, run * sizeof(*a)) == 0) continue;
        for (unsigned offset = first; offset < first + run; ++offset) {
            if (a[offset] != b[offset]) fn(offset);
        }
    }
}

/// Calls `fn(index, before, after)`, in order, for each page of keys that may differ. An unused page is null.
void each_different_key_page(const FrozenStore& before, const FrozenStore& after,
                             FunctionRef<void(std::uint32_t, const KeyCopy*, const KeyCopy*)> fn);

/// Calls `fn(entity, before, after)`, in slot order, for each row that may differ. An absent row is null.
void each_difference(const FrozenTable& before, const FrozenTable& after,
                     FunctionRef<void(Entity, const std::byte*, const std::byte*)> fn);

}  // namespace tabula::detail
