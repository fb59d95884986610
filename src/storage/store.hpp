#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include <tabula/detail/function_ref.hpp>
#include <tabula/detail/keys.hpp>
#include <tabula/detail/table.hpp>

#include "catalog/schema.hpp"
#include "catalog/views.hpp"

namespace tabula::detail {

struct FrozenTable;

inline constexpr std::size_t max_tables = 4096;

/// A world's data: its keys, and its tables and views by name.
class Store {
public:
    Store(Allocator* allocator, std::uint32_t max_pages)
        : keys(allocator, max_pages), allocator_(allocator) {}
    Store(const Store&) = delete;
    Store& operator=(const Store&) = delete;
    TABULA_API ~Store();

    Keys keys;
    Views views;
    /// Held while a table is frozen, which systems that overlap may ask for at the same time.
    std::mutex freezing;

    /// By name in lower case.
    const std::map<std::string, std::unique_ptr<Table>>& tables() const { return tables_; }
    /// Null if there is none.
    TABULA_API Table* find(std::string_view name) const;
    /// The error suggests a near name.
    TABULA_API Result<Table*> table(std::string_view name) const;

    /// A singleton starts with a row of defaults, if it has them.
    TABULA_API Result<Table*> add(SchemaPtr schema);
    /// Adds a table that shows frozen rows.
    TABULA_API void borrow(const FrozenTable& frozen);
    /// The table must have no rows, unless it is a singleton. It can come back until it is freed.
    TABULA_API void drop(Table& table);
    void undrop(Table& table);
    /// Frees the dropped tables that are not `needed`. A C++ table leaves an empty shell, since a query may
    /// name it.
    TABULA_API void free_dropped(FunctionRef<bool(const Table&)> needed);
    bool has_dropped() const { return !dropped_.empty(); }

    /// The shape of an entity with rows in these tables. Transient tables do not count, so that a machine
    /// without them gives out the same keys, unless the entity is local.
    TABULA_API Shape& shape(std::span<Table* const> tables, KeyRange range = KeyRange::state);

    /// Takes the keys of `staged` and the rows of its tables, each of which must have a namesake here with
    /// the same schema. Tables without a namesake there must be singletons, or have no rows of the state.
    /// Local entities stay where they are.
    TABULA_API void adopt(Store& staged);

    Allocator* allocator() const { return allocator_; }
    /// Goes up whenever a plan that names tables may be out of date.
    std::uint64_t version() const { return version_; }
    void outdate_plans() { ++version_; }

private:
    std::map<std::string, std::unique_ptr<Table>> tables_;
    std::vector<std::unique_ptr<Table>> dropped_;
    std::vector<std::unique_ptr<Table>> shells_;
    Allocator* allocator_;
    std::uint64_t version_ = 0;
};

/// A singleton's row sits where this slot's would.
inline constexpr std::uint32_t singleton_slot = 0;
/// Where a table has the entity's row. A singleton's entity is null.
inline std::uint32_t slot_of_row(Entity entity) { return entity ? entity.slot() : singleton_slot; }

/// Some of the pages, by their numbers.
struct PageSpan {
    std::uint32_t first;
    std::uint32_t end;
};
inline constexpr PageSpan all_pages = {0, no_page};
inline constexpr PageSpan state_pages = {0, first_local_page};
inline constexpr PageSpan local_pages = {first_local_page, no_page};

/// Calls `fn(index, page)` for each page of a table, in order.
template <class Fn> void each_page(const Table& table, PageSpan pages, Fn fn) {
    for (std::uint32_t index = table.occupied().next(pages.first); index < pages.end;
         index = table.occupied().next(index + 1)) {
        fn(index, *table.page(index));
    }
}
template <class Fn> void each_page(const Table& table, Fn fn) { each_page(table, all_pages, fn); }

/// Calls `fn(slot, row)` for each row of a table, in order.
template <class Fn> void each_row(const Table& table, PageSpan pages, Fn fn) {
    each_page(table, pages, [&](std::uint32_t index, const Page& page) {
        page.present.each([&](unsigned offset) { fn(index * page_slots + offset, table.row(page, offset)); });
    });
}
template <class Fn> void each_row(const Table& table, Fn fn) { each_row(table, all_pages, fn); }

inline void list_slots(const Table& table, SlotList& slots) {
    each_row(table, [&](std::uint32_t slot, const std::byte*) { slots.push_back(slot); });
}

}  // namespace tabula::detail
