#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include <tabula/builder.hpp>
#include <tabula/detail/event_queue.hpp>

namespace tabula {

namespace detail {
class CommandQueue;
class Team;
}  // namespace detail

/// A world's queue of changes, for use inside loops. They take effect in the order given, when `apply` is
/// called or, in a schedule, when the system that took the queue returns.
class Commands {
public:
    Commands(const Commands&) = delete;
    Commands& operator=(const Commands&) = delete;

    /// The key is real and alive at once, and its rows arrive when the commands are applied. It is null,
    /// and the error is reported, if no key is left. It is also null in a hook that hears of a restore or a
    /// load, whose commands reach only transient tables and local entities.
    template <class... Rows> Entity spawn(Rows... rows) {
        static_assert((detail::expect_table<Rows>() && ...));
        const detail::TypedRow list[] = {detail::typed(rows)..., {}};
        return push_spawn(detail::recipe_key<Rows...>, {list, sizeof...(Rows)});
    }
    /// The same for the rows of a builder, which it empties.
    TABULA_API Entity spawn(Builder& builder);
    /// The same for a local entity. A hook that hears of a restore or a load may do this.
    template <class... Rows> Entity spawn_local(Rows... rows) {
        static_assert((detail::expect_table<Rows>() && ...));
        const detail::TypedRow list[] = {detail::typed(rows)..., {}};
        return push_spawn(detail::local_recipe_key<Rows...>, {list, sizeof...(Rows)});
    }
    /// Like `World::clone`. The original is copied as it is now.
    template <class Original, class... Rows> Entity clone(const Original& original, Rows... rows) {
        Builder builder;
        builder.from(original);
        (builder.add(std::move(rows)), ...);
        return spawn(builder);
    }

    /// Does nothing if the entity is dead by then.
    TABULA_API void destroy(Entity entity);

    /// Queues `World::set`.
    template <detail::NotAName Row> void set(Entity entity, Row row) {
        if constexpr (detail::expect_table<Row>()) push_set(entity, detail::typed(row));
    }
    /// Queues `World::remove`.
    template <class Row> void remove(Entity entity) {
        if constexpr (detail::expect_table<Row>()) push_remove(entity, detail::row_type<Row>);
    }

    /// Queues `World::set` by name. A mistake in a name or a value is reported at once, and nothing is
    /// queued.
    TABULA_API void set(Entity entity, std::string_view table, std::span<const Cell> cells = {});
    /// The same, for cells in braces.
    void set(Entity entity, std::string_view table, std::initializer_list<Cell> cells) {
        set(entity, table, std::span(cells));
    }
    /// Queues `World::remove` by name.
    TABULA_API void remove(Entity entity, std::string_view table);

    /// Applies the queue, and what hooks add to it meanwhile, until it is empty. A command that fails is
    /// skipped and the rest go on; the error then says how many failed and why the first did. Inside a loop
    /// it is refused, and the commands wait. If a transaction around it is undone, they wait again.
    TABULA_API Status apply();

    /// Commands that are waiting.
    TABULA_API std::size_t size() const;
    /// Commands that have failed since the world was made.
    TABULA_API std::size_t skipped() const;

private:
    friend class detail::CommandQueue;
    friend class LoopCommands;
    explicit Commands(detail::CommandQueue& queue) : queue_(queue) {}

    TABULA_API Entity push_spawn(std::uint64_t recipe, std::span<const detail::TypedRow> rows);
    TABULA_API void push_set(Entity entity, detail::TypedRow row);
    TABULA_API void push_remove(Entity entity, const detail::RowType& type);

    detail::CommandQueue& queue_;
};

/// What a parallel loop has in place of `Commands`. They join that queue when the loop ends, in the order of
/// the rows that gave them, and only then does a spawn take its key.
class LoopCommands {
public:
    LoopCommands(const LoopCommands&) = delete;
    LoopCommands& operator=(const LoopCommands&) = delete;
    TABULA_API ~LoopCommands();

    /// Like `Commands::spawn`, but there is no key yet to return.
    template <class... Rows> void spawn(Rows... rows) {
        static_assert((detail::expect_table<Rows>() && ...));
        const detail::TypedRow list[] = {detail::typed(rows)..., {}};
        push(Kind::spawn, {}, {list, sizeof...(Rows)}, detail::recipe_key<Rows...>);
    }
    /// The same for a local entity.
    template <class... Rows> void spawn_local(Rows... rows) {
        static_assert((detail::expect_table<Rows>() && ...));
        const detail::TypedRow list[] = {detail::typed(rows)..., {}};
        push(Kind::spawn, {}, {list, sizeof...(Rows)}, detail::local_recipe_key<Rows...>);
    }
    /// Like `Commands::destroy`.
    void destroy(Entity entity) { push(Kind::destroy, entity, {}); }
    /// Like `Commands::set`.
    template <class Row> void set(Entity entity, Row row) {
        static_assert(detail::expect_table<Row>());
        const detail::TypedRow given = detail::typed(row);
        push(Kind::set, entity, {&given, 1});
    }
    /// Like `Commands::remove`.
    template <class Row> void remove(Entity entity) {
        static_assert(detail::expect_table<Row>());
        const detail::TypedRow given = {&detail::row_type<Row>, nullptr};
        push(Kind::remove, entity, {&given, 1});
    }
    /// Like `World::send`. The event is sent when the loop ends.
    template <class Event> void send(Event event) {
        push_event(detail::event_type<Event>, detail::typed(event));
    }

private:
    friend class detail::Team;
    enum class Kind : std::uint8_t { spawn, destroy, set, remove, send };

    TABULA_API LoopCommands();
    TABULA_API void push(Kind kind, Entity entity, std::span<const detail::TypedRow> rows,
                         std::uint64_t recipe = 0);
    TABULA_API void push_event(const detail::EventType& type, detail::TypedRow event);
    TABULA_API std::size_t size() const;
    TABULA_API void pass_on(std::size_t first, std::size_t last, Commands& commands);
    TABULA_API void clear();

    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace tabula
