// The part of a world that inline code touches, and the compiled functions that it falls back on.
#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include <tabula/condition.hpp>
#include <tabula/detail/describe.hpp>
#include <tabula/detail/hash_groups.hpp>
#include <tabula/detail/keys.hpp>
#include <tabula/detail/page_join.hpp>
#include <tabula/detail/type_map.hpp>
#include <tabula/result.hpp>

namespace tabula::detail {

class Reading;

/// What spawning a given list of row types needs, looked up once.
struct Recipe {
    Shape* shape = nullptr;
    std::vector<Table*> tables;
    /// Whether none of the tables has rules.
    bool plain = true;
};

struct Front {
    TypeMap<Table> tables;
    TypeMap<Recipe> recipes;
    /// The hash indexes on one integer column, by `column_key`.
    TypeMap<const HashGroups> integer_indexes;
    Keys* keys = nullptr;
    Table* inactive = nullptr;
    /// The innermost loop or callback that holds rows, or null.
    Reading* reading = nullptr;
    /// How many transactions, statements and the like are open. While any is, every change is journalled.
    unsigned scopes = 0;
    /// Whether a loop may have written columns that are indexed or constrained.
    bool unsettled = false;

    /// Whether a change needs no checks beyond those that the inline paths make.
    TABULA_INLINE bool unguarded() const { return reading == nullptr && scopes == 0; }
};

/// Updates the indexes and checks the constraints of tables that no loop holds any more.
Status settle(Front& front);
/// Call it, inside a Reading of the table, before handing out a writable row that is journalled or has rules.
void lend_row(Front& front, Table& table, std::uint32_t slot);

TABULA_INLINE void before_write(Front& front, Table& table, Page& page, std::uint32_t slot) {
    page.dirty = true;
    if (table.rules != nullptr || front.scopes != 0) lend_row(front, table, slot);
}

/// While it lives, adding rows to these tables or removing rows from them is refused.
class Reading {
public:
    TABULA_INLINE Reading(Front& front, const Term* terms, unsigned count)
        : front_(front), outer_(front.reading), terms_(terms), count_(count) {
        front.reading = this;
    }
    Reading(const Reading&) = delete;
    Reading& operator=(const Reading&) = delete;
    TABULA_INLINE ~Reading() {
        if (front_.reading == this) end();  // an error goes to the handler
    }

    TABULA_INLINE Status end() {
        front_.reading = outer_;
        return front_.unsettled ? settle(front_) : Status{};
    }

    const Reading* outer() const { return outer_; }
    std::span<const Term> terms() const { return {terms_, count_}; }

protected:
    Front& front_;

private:
    Reading* outer_;
    const Term* terms_;
    unsigned count_;
};

/// A row that the caller owns, and that the core may move from.
struct TypedRow {
    const RowType* type;
    void* row;
};

template <class Row> TABULA_INLINE TypedRow typed(Row& row) { return {&row_type<Row>, std::addressof(row)}; }

template <class... Rows> constexpr std::uint64_t make_recipe_key() {
    std::uint64_t key = 0;
    ((key = mix(key, fingerprint<Rows>)), ...);
    return key | (std::uint64_t{1} << 63);
}
template <class... Rows> inline constexpr std::uint64_t recipe_key = make_recipe_key<Rows...>();

/// The row in a cell, or a page, of the type's own table.
template <class Row> TABULA_INLINE Row* row_in(std::byte* cell) {
    if constexpr (is_boxed<Row>) {
        return *reinterpret_cast<Row**>(cell);
    } else {
        return reinterpret_cast<Row*>(cell);
    }
}

template <class Row> TABULA_INLINE Row* row_in(const Page& page, unsigned offset) {
    return row_in<Row>(page.cells + page.position(offset) * row_stride<Row>);
}

/// Adds a row that is not boxed to a slot that has none.
template <class Row> TABULA_INLINE void place(Table& table, std::uint32_t page, unsigned offset, Row& row) {
    [[maybe_unused]] void* cell = table.claim(page, offset, row_stride<Row>);
    if constexpr (!is_tag<Row>) ::new (cell) Row(std::move(row));
}

/// The key, or null with the error left unread.
inline Entity or_null(const Result<Entity>& spawned) { return failed(spawned) ? Entity{} : *spawned; }

// Each of these defines the tables that it names, if need be.
Status define_types(Front& front, std::span<const RowType* const> types);
/// If the table cannot be defined, reports why and gives a dropped one.
Table* table_for_query(Front& front, const RowType& type);
/// A null `key` asks for the next one.
Result<Entity> spawn_rows(Front& front, std::uint64_t recipe, std::span<const TypedRow> rows, Entity key);
Status set_row(Front& front, Entity entity, TypedRow row);
Status remove_row(Front& front, Entity entity, const RowType& type);
Status clear_rows(Front& front, const RowType& type);

enum class IndexRequest : std::uint8_t { hash, unique, ordered, spatial };
Status declare_index(Front& front, IndexRequest request, std::span<const Node> columns, double cell = 1);
Status declare_check(Front& front, std::span<const Node> condition);
Status declare_hook(Front& front, const RowType& type, bool on_insert,
                    std::function<void(Entity, const void*)> hook);
Entity look_up(Front& front, Node column, Node value);

/// Runs `body(context)` wholly or not at all, and checks constraints at its end.
Status transact(Front& front, Status (*body)(void*), void* context);
/// Fails at once if so many keys cannot exist.
Status check_room(Front& front, std::size_t count);
TABULA_COLD Status null_key(Front& front);
/// The error for a row that `update` did not find.
TABULA_COLD Status missing_row(Front& front, Entity entity, std::string_view table);
TABULA_COLD Status dropped_table(Front& front, const Table& table);

}  // namespace tabula::detail
