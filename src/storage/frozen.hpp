// A table, or a whole store, as it was at one moment.
#pragma once

#include <algorithm>
#include <set>
#include <string_view>
#include <vector>

#include <tabula/detail/function_ref.hpp>

#include "storage/page_copy.hpp"
#include "storage/store.hpp"

namespace tabula::detail {

/// In the order of their pages.
template <class Copy> using Copies = std::vector<std::shared_ptr<const Copy>>;

inline std::uint32_t index_of(const PageCopy& copy) { return copy.index; }
inline std::uint32_t index_of(const KeyCopy& copy) { return copy.page.index; }

/// The first copy whose page is not before that one.
template <class List> auto find_page(List& copies, std::uint32_t index) {
    return std::ranges::lower_bound(copies, index, {}, [](const auto& copy) { return index_of(*copy); });
}

struct FrozenTable {
    /// Null if the table did not exist.
    SchemaPtr schema;
    Copies<PageCopy> pages;

    std::size_t size() const {
        std::size_t rows = 0;
        for (const auto& copy : pages) rows += copy->page.count;
        return rows;
    }
    /// The entity's row, or null. A singleton's entity is null.
    TABULA_API const std::byte* find(Entity entity) const;
    /// Calls `fn(entity, row)` in slot order.
    template <class Fn> void each(Fn fn) const {
        for (const auto& copy : pages) copy->each(fn);
    }
    /// Shows the rows in an empty table of the same layout, which must be cleared before this goes.
    void show_in(Table& table) const;
};

/// The pages of the state that have been used.
using FrozenKeys = Copies<KeyCopy>;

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
/// It has the state. With `only` it is for a query: it has just the tables with those names, in lower case,
/// with the rows of local entities, and no keys.
TABULA_API FrozenStore freeze(Store& store, bool writing, const std::set<std::string>* only = nullptr);

/// How a list of copies has changed at one page.
template <class Copy> struct CopyChange {
    std::uint32_t index() const { return index_of(before != nullptr ? *before : *after); }

    /// Null if the page is new.
    std::shared_ptr<const Copy> before;
    /// Null if the page has gone.
    std::shared_ptr<const Copy> after;
};
template <class Copy> using OnCopyChange = FunctionRef<void(CopyChange<Copy>&&)>;

/// These bring earlier copies of the state up to date, and do not touch those that still hold. If copying a
/// row throws, `copies` has just the changes that `changed` has heard of.
TABULA_API void refreeze(Store& store, Table& table, bool writing, Copies<PageCopy>& copies,
                         OnCopyChange<PageCopy> changed);
TABULA_API void refreeze_keys(Store& store, FrozenKeys& copies, OnCopyChange<KeyCopy> changed);

/// Whether a page's latest copy is this one.
template <class Copy>
bool is_same_copy(const std::weak_ptr<const Copy>& known, const std::shared_ptr<const Copy>& copy) {
    return !known.owner_before(copy) && !copy.owner_before(known);
}

}  // namespace tabula::detail
