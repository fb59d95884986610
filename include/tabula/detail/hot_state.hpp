// The part of a world that inline code touches, and the compiled functions that it falls back on.
#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include <tabula/condition.hpp>
#include <tabula/detail/describe.hpp>
#include <tabula/detail/function_ref.hpp>
#include <tabula/detail/hash_groups.hpp>
#include <tabula/detail/keys.hpp>
#include <tabula/detail/page_join.hpp>
#include <tabula/detail/type_map.hpp>
#include <tabula/hooks.hpp>
#include <tabula/result.hpp>

namespace tabula {
class World;
}

namespace tabula::detail {

class LoopLink;
class JobRunner;
struct Workspace;

/// What spawning a given list of row types needs, looked up once.
struct Recipe {
    Shape* shape = nullptr;
    std::vector<Table*> tables;
    /// Whether none of the tables has rules.
    bool plain = true;
    /// If so, moving the rows may throw.
    bool has_boxed_rows = false;
};

/// One thread's loops in a world. The world has one of its own, and so has each job.
struct ThreadState {
    /// The innermost loop or callback that holds rows, or null.
    LoopLink* loop_lock = nullptr;
    /// Whether a loop may have written columns that are indexed or constrained.
    bool unsettled = false;
    Workspace* workspace = nullptr;
};

struct HotState : ThreadState {
    Keys* keys = nullptr;
    Table* inactive = nullptr;
    /// Set while jobs may be running. The world's own thread state then waits inside a LoopLock.
    JobRunner* running_jobs = nullptr;
    /// How many transactions, statements and the like are open. While any is, every change is journalled.
    unsigned scopes = 0;
    /// Whether a hook is running, which must not change the world.
    bool in_hook = false;
    TypeMap<Table> tables;
    TypeMap<Recipe> recipes;
    /// The hash indexes on one integer column, by `column_key`.
    TypeMap<const HashGroups> integer_indexes;

    /// Whether a change needs no checks beyond those that the inline paths make.
    TABULA_INLINE bool unguarded() const { return loop_lock == nullptr && scopes == 0; }
    /// Whether the rows that the table has can be written without telling anyone, even inside a loop.
    TABULA_INLINE bool writes_freely(const Table& table) const {
        // One branch in place of three.
        return (reinterpret_cast<std::uintptr_t>(table.rules) | scopes |
                reinterpret_cast<std::uintptr_t>(running_jobs)) == 0;
    }
};

/// The world that has this state now, after any moves.
TABULA_API World& owner_of(HotState& hot);

TABULA_API ThreadState& state_of_job(HotState& hot);
/// The calling thread's.
TABULA_INLINE ThreadState& thread_state_of(HotState& hot) {
    return hot.running_jobs == nullptr ? hot : state_of_job(hot);
}

TABULA_API Status admit_to_job(HotState& hot, const Term* terms, unsigned count);
/// Fails if the calling thread runs a job that may not use these tables in this way.
TABULA_INLINE Status admit(HotState& hot, const Term* terms, unsigned count) {
    return hot.running_jobs == nullptr ? Status{} : admit_to_job(hot, terms, count);
}
/// The same for reading single rows, which is checked only in a debug build. An error goes to the handler.
TABULA_INLINE void check_read([[maybe_unused]] HotState& hot, [[maybe_unused]] std::uint64_t fingerprint) {
#ifndef NDEBUG
    if (hot.running_jobs == nullptr) return;
    const Term term = term_to_read(hot.tables.find(fingerprint));
    if (term.table != nullptr) admit_to_job(hot, &term, 1);
#endif
}

/// Updates the indexes and checks the constraints of tables that no loop holds any more.
TABULA_API Status settle(ThreadState& thread);
/// Call it, inside a LoopLock of the table, before handing out a writable row that is journalled or has
/// rules.
TABULA_API void hand_out_row(HotState& hot, Table& table, std::uint32_t slot);

TABULA_INLINE void before_write(HotState& hot, Table& table, Page& page, std::uint32_t slot) {
    table.mark_written(page, slot);
    if (table.rules != nullptr || hot.scopes != 0) hand_out_row(hot, table, slot);
}

/// A link in a thread's list of running loops. Adding rows to their tables, or removing rows, is refused.
class LoopLink {
public:
    LoopLink(const LoopLink&) = delete;
    LoopLink& operator=(const LoopLink&) = delete;

    const LoopLink* outer() const { return outer_; }
    /// One, and one more for each link around it that has ended before it.
    unsigned levels() const { return levels_; }
    std::span<const Term> terms() const { return {terms_, count_}; }

protected:
    TABULA_INLINE LoopLink(ThreadState& thread, const Term* terms, unsigned count)
        : thread_(thread), outer_(thread.loop_lock), terms_(terms), count_(count) {
        thread.loop_lock = this;
    }
    ~LoopLink() = default;
    TABULA_INLINE void unlink() { thread_.loop_lock = outer_; }
    /// For a link that is not the innermost.
    TABULA_COLD TABULA_API void unlink_early();

    ThreadState& thread_;

private:
    LoopLink* outer_;
    const Term* terms_;
    unsigned count_;
    unsigned levels_ = 1;
};

/// It holds any tables, on any thread, and at its end settles what was written to them.
class LoopLock : public LoopLink {
public:
    TABULA_INLINE LoopLock(HotState& hot, const Term* terms, unsigned count)
        : LoopLink(thread_state_of(hot), terms, count), hot_(hot) {}
    TABULA_INLINE ~LoopLock() {
        if (thread_.loop_lock == this) end();  // an error goes to the handler
    }

    TABULA_INLINE Status end() {
        unlink();
        return thread_.unsettled ? settle(thread_) : Status{};
    }
    /// The same for a lock that the game holds as an object, and so may end before a later one.
    TABULA_INLINE Status end_in_any_order() {
        if (thread_.loop_lock == this) [[likely]]
            return end();
        unlink_early();
        return thread_.unsettled ? settle(thread_) : Status{};
    }

protected:
    HotState& hot_;
};

/// It holds one table that is written freely. Around a callback that calls nothing, it compiles to nothing.
class FreeWriteLock : LoopLink {
public:
    TABULA_INLINE FreeWriteLock(HotState& hot, const Term& term) : LoopLink(hot, &term, 1) {}
    TABULA_INLINE ~FreeWriteLock() { unlink(); }
};

/// A row that the caller owns, and that the core may move from.
struct TypedRow {
    const RowType* type;
    void* row;
};

template <class Row> TABULA_INLINE TypedRow typed(Row& row) { return {&row_type<Row>, std::addressof(row)}; }

/// Set in the key of a recipe for local entities.
inline constexpr std::uint64_t local_recipe = std::uint64_t{1} << 62;
constexpr KeyRange range_of_recipe(std::uint64_t key) {
    return (key & local_recipe) != 0 ? KeyRange::local : KeyRange::state;
}

template <class... Rows> constexpr std::uint64_t make_recipe_key() {
    std::uint64_t key = 0;
    ((key = mix(key, fingerprint<Rows>)), ...);
    return (key & ~local_recipe) | (std::uint64_t{1} << 63);
}
template <class... Rows> inline constexpr std::uint64_t recipe_key = make_recipe_key<Rows...>();
template <class... Rows> inline constexpr std::uint64_t local_recipe_key = recipe_key<Rows...> | local_recipe;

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

/// `Table::mark_written`, with no test for a type whose table has no clock.
template <class Row>
TABULA_INLINE void mark_written([[maybe_unused]] Table& table, Page& page,
                                [[maybe_unused]] std::uint32_t slot) {
    if constexpr (is_worth_reusing<Row>()) {
        table.mark_written(page, slot);
    } else {
        page.mark_written();
    }
}

/// Adds a row that is not boxed to a slot that has none.
template <class Row> TABULA_INLINE void place(Table& table, std::uint32_t page, unsigned offset, Row& row) {
    if constexpr (is_worth_reusing<Row>()) {
        table.insert(page * page_slots + offset, std::addressof(row));
    } else {
        [[maybe_unused]] void* cell = table.claim(page, offset, row_stride<Row>);
        if constexpr (!is_tag<Row>) ::new (cell) Row(std::move(row));
    }
}

/// The key, or null with the error left unread.
inline Entity or_null(const Result<Entity>& spawned) { return failed(spawned) ? Entity{} : *spawned; }

// Each of these defines the tables that it names, if need be.
TABULA_API Status define_types(HotState& hot, std::span<const RowType* const> types);
/// If the table cannot be defined, reports why and gives a dropped one.
TABULA_API Table* table_for_query(HotState& hot, const RowType& type);
/// A null `key` asks for the next one.
TABULA_API Result<Entity> spawn_rows(HotState& hot, std::uint64_t recipe, std::span<const TypedRow> rows,
                                     Entity key);
TABULA_API Status set_row(HotState& hot, Entity entity, TypedRow row);
TABULA_API Status remove_row(HotState& hot, Entity entity, const RowType& type);
TABULA_API Status clear_rows(HotState& hot, const RowType& type);

enum class IndexRequest : std::uint8_t { hash, unique, ordered, spatial };
TABULA_API Status declare_index(HotState& hot, IndexRequest request, std::span<const Node> columns,
                                double cell = 1);
TABULA_API Status declare_check(HotState& hot, std::span<const Node> condition);
/// `connection` may be null.
TABULA_API Status declare_hook(HotState& hot, const RowType& type, HookKind kind, HookFunction hook,
                               HookConnection* connection);
TABULA_API Entity look_up(HotState& hot, Node column, Node value);

/// Runs `body` wholly or not at all, and checks constraints at its end.
TABULA_API Status transact(HotState& hot, FunctionRef<Status()> body);
/// Fails at once if so many keys cannot exist.
TABULA_API Status check_room(HotState& hot, std::size_t count);
TABULA_COLD TABULA_API Status null_key(HotState& hot);
/// The error for a row that `update` did not find.
TABULA_COLD TABULA_API Status missing_row(HotState& hot, Entity entity, std::string_view table);
TABULA_COLD TABULA_API Status dropped_table(HotState& hot, const Table& table);

}  // namespace tabula::detail
