#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <tabula/builder.hpp>
#include <tabula/changes.hpp>
#include <tabula/commands.hpp>
#include <tabula/declare.hpp>
#include <tabula/delta.hpp>
#include <tabula/edit.hpp>
#include <tabula/handles.hpp>
#include <tabula/host.hpp>
#include <tabula/options.hpp>
#include <tabula/part.hpp>
#include <tabula/query.hpp>
#include <tabula/result.hpp>
#include <tabula/schema.hpp>
#include <tabula/snapshot.hpp>
#include <tabula/statement.hpp>
#include <tabula/writable_row.hpp>

namespace tabula {

class World;

namespace detail {
TABULA_API HotState& hot_state_of(const World& world);
}

/// A set of keys and the tables that hold their rows. Worlds share nothing. Apart from its own
/// systems and parallel loops, one thread at a time may use a world.
class World {
public:
    /// It starts with no entities, and with no table but that of `Inactive`.
    TABULA_API explicit World(WorldOptions options = {});
    World(const World&) = delete;
    World& operator=(const World&) = delete;
    /// Queries, schedules and all else that was made from `other` now belong to this world. `other` may then
    /// only be assigned to or destroyed. No loop or system of either world may be running.
    TABULA_API World(World&& other) noexcept;
    /// The same, after this world's own content has ended as in its destructor.
    TABULA_API World& operator=(World&& other) noexcept;
    TABULA_API ~World();

    // Tables

    /// Adds tables, singletons and events to the catalog, all or none. First use does the same, but SQL and
    /// `load` know only the tables that are defined. Fails if a name belongs to another table.
    template <class... Rows> Status define() {
        static_assert(((detail::TableRow<Rows> || detail::SingletonRow<Rows> || detail::Event<Rows>) && ...),
                      "Tabula: declare this type with TABULA_TABLE, TABULA_SINGLETON or TABULA_EVENT");
        const detail::RowType* types[] = {&detail::row_type<detail::RowOf<Rows>>...};
        return detail::define_types(*hot_, types);
    }
    /// Adds a table that has no C++ type. Its rows are reached by name, and through SQL.
    TABULA_API Status define(const TableSpec& spec);
    /// Removes a table and its rows. Queries made before then fail from now on.
    TABULA_API Status drop(std::string_view table);
    /// By name.
    TABULA_API std::vector<TableSpec> tables() const;
    /// A handle for any table, through which its cells are read and written with no further look-up.
    TABULA_API Result<TableHandle> table(std::string_view name);

    // Entities

    /// A new entity with these rows. On failure it gives null and reports the error.
    template <class... Rows> TABULA_INLINE Entity spawn(Rows... rows) {
        static_assert((detail::expect_table<Rows>() && ...));
        if (const Entity entity = spawn_inline(detail::recipe_key<Rows...>, rows...)) [[likely]]
            return entity;
        return spawn_or_null(detail::recipe_key<Rows...>, std::move(rows)...);
    }
    /// The same for the rows of a builder, which it empties.
    Entity spawn(Builder& builder) { return detail::or_null(try_spawn(builder)); }

    /// The same, for callers that handle the error themselves.
    template <class... Rows> Result<Entity> try_spawn(Rows... rows) {
        if (const Entity entity = spawn_inline(detail::recipe_key<Rows...>, rows...)) return entity;
        return spawn_checked(detail::recipe_key<Rows...>, Entity{}, rows...);
    }
    /// The same for the rows of a builder, which it empties.
    TABULA_API Result<Entity> try_spawn(Builder& builder);

    /// A new entity that is this machine's own, such as a particle. It is in no checksum, snapshot, save,
    /// delta or edit, outlives a restore or a load, and has no effect on the keys that other entities get.
    template <class... Rows> TABULA_INLINE Entity spawn_local(Rows... rows) {
        if (const Entity entity = spawn_inline(detail::local_recipe_key<Rows...>, rows...)) [[likely]]
            return entity;
        return spawn_or_null(detail::local_recipe_key<Rows...>, std::move(rows)...);
    }
    /// The same, for callers that handle the error themselves.
    template <class... Rows> Result<Entity> try_spawn_local(Rows... rows) {
        if (const Entity entity = spawn_inline(detail::local_recipe_key<Rows...>, rows...)) return entity;
        return spawn_checked(detail::local_recipe_key<Rows...>, Entity{}, rows...);
    }

    /// Brings a given key to life, such as one that a server chose. Fails if its slot is taken or has
    /// already had this generation, or if it is a local key.
    template <class... Rows> Status spawn_at(Entity key, Rows... rows) {
        if (!key) return detail::null_key(*hot_);
        return spawn_checked(detail::recipe_key<Rows...>, key, rows...).status();
    }

    /// `count` entities, each with copies of these rows; all of them or none.
    template <class... Rows> Result<std::vector<Entity>> spawn_many(std::size_t count, const Rows&... rows) {
        if (Status room = detail::check_room(*hot_, count); detail::failed(room)) return room;
        std::vector<Entity> entities;
        entities.reserve(count);
        Status status = transaction([&]() -> Status {
            while (entities.size() < count) {
                Result<Entity> spawned = try_spawn(rows...);
                if (detail::failed(spawned)) return std::move(spawned).status();
                entities.push_back(*spawned);
            }
            return {};
        });
        if (detail::failed(status)) return status;
        return entities;
    }

    /// Spawns a copy of an entity, or of the prefab with this name, and of the entities that it owns. These
    /// rows are added to the copy, or replace its own. A copy of a local entity is local. On failure it gives
    /// null and reports the error.
    template <class Original, class... Rows> Entity clone(const Original& original, Rows... rows) {
        Builder builder;
        builder.from(original);
        (builder.add(std::move(rows)), ...);
        return spawn(builder);
    }

    /// Spawns an inactive entity that `clone` and `prefab` know by this name. A prefab that has the name
    /// keeps its key, and loses its old rows and the entities that it owned.
    TABULA_API Status define_prefab(std::string_view name, Builder& builder);
    /// Null if there is none.
    TABULA_API Entity prefab(std::string_view name) const;

    /// Removes the entity's rows and ends its key. A dead key is left alone, and is no error.
    TABULA_API Status destroy(Entity entity);
    /// Destroys every entity. Singletons stay.
    TABULA_API Status clear();

    /// False for null, and for a key that was destroyed or never given out.
    TABULA_INLINE bool alive(Entity entity) const { return hot_->keys->alive(entity); }
    /// The number of live entities, the local ones included.
    std::size_t size() const { return hot_->keys->size(); }
    /// Every live entity, in slot order.
    TABULA_API std::vector<Entity> entities() const;
    /// The names of the tables in which the entity has a row, sorted.
    TABULA_API std::vector<std::string> tables_of(Entity entity) const;

    // Rows

    /// The entity's row, or null if it has none or is dead.
    /// Valid until a row is next added to or removed from this table.
    template <class Row> TABULA_INLINE const Row* find(Entity entity) const {
        static_assert(detail::expect_table<Row>());
        detail::check_read(*hot_, detail::fingerprint<Row>);
        const detail::Page* page = page_with<Row>(entity);
        if (page == nullptr) return nullptr;
        const Row* row = detail::row_in<Row>(*page, detail::offset_of(entity.slot()));
        detail::assume(row != nullptr);
        return row;
    }
    /// Whether the entity is alive and has a row in this table.
    template <class Row> bool has(Entity entity) const { return find<Row>(entity) != nullptr; }

    /// Adds the row, or replaces the one that the entity has.
    template <detail::NotAName Row> TABULA_INLINE Status set(Entity entity, Row row) {
        static_assert(detail::expect_table<Row>());
        if constexpr (!detail::is_boxed<Row>) {
            detail::Table* table = hot_->tables.find(detail::fingerprint<Row>);
            if (table != nullptr && hot_->writes_freely(*table) && !hot_->in_hook) [[likely]] {
                const unsigned offset = detail::offset_of(entity.slot());
                if (detail::Page* page = table->page_with(entity)) {
                    detail::mark_written<Row>(*table, *page, entity.slot());
                    if constexpr (!detail::is_tag<Row>)
                        detail::assign_row(*detail::row_in<Row>(*page, offset), row);
                    return {};
                }
                if (hot_->loop_lock == nullptr && alive(entity)) {
                    detail::place(*table, detail::page_of(entity.slot()), offset, row);
                    return {};
                }
            }
        }
        return set_checked(entity, std::move(row));
    }

    /// Calls `fn(Row&)` on the entity's row. Fails if it has none.
    template <class Row, class Fn> TABULA_INLINE Status update(Entity entity, Fn fn) {
        static_assert(detail::expect_table<Row>());
        static_assert(std::is_invocable_v<Fn&, Row&>, "Tabula: the callback must take a Row&");
        detail::HotState& hot = *hot_;
        detail::Table* table = hot.tables.find(detail::fingerprint<Row>);
        detail::Page* page =
            table != nullptr && hot.writes_freely(*table) ? table->page_with(entity) : nullptr;
        if (page == nullptr) [[unlikely]]
            return update_checked<Row>(entity, std::move(fn));
        detail::mark_written<Row>(*table, *page, entity.slot());
        [[maybe_unused]] Row& row = *detail::row_in<Row>(*page, detail::offset_of(entity.slot()));
        const detail::Term term = detail::term_to_write(table);
        const detail::FreeWriteLock lock(hot, term);
        if constexpr (std::is_invocable_v<Fn&, Row&>) fn(row);
        return {};
    }

    /// The entity's row, to write without a callback: `if (auto health = world.write<Health>(orc)) health->hp
    /// -= 5;`
    template <class Row> TABULA_INLINE WritableRow<Row> write(Entity entity) {
        static_assert(detail::expect_table<Row>());
        detail::Table* table = hot_->tables.find(detail::fingerprint<Row>);
        return {*hot_, table, table != nullptr ? table->page_with(entity) : nullptr, entity.slot()};
    }

    /// Removing a row that a live entity lacks does nothing.
    template <class Row> TABULA_INLINE Status remove(Entity entity) {
        static_assert(detail::expect_table<Row>());
        detail::Table* table = hot_->tables.find(detail::fingerprint<Row>);
        detail::Page* page = table != nullptr ? table->page_with(entity) : nullptr;
        if (page == nullptr || table->rules != nullptr || !hot_->unguarded()) [[unlikely]] {
            return detail::remove_row(*hot_, entity, detail::row_type<Row>);
        }
        table->erase(*page, entity.slot());
        return {};
    }

    /// Removes every row of one table.
    template <class Row> Status clear() {
        static_assert(detail::expect_table<Row>());
        return detail::clear_rows(*hot_, detail::row_type<Row>);
    }

    // Singletons

    /// Null until the singleton is defined or, if it has no default constructor, set.
    /// Valid until the next load or restore.
    template <detail::SingletonRow Row> const Row* find() const {
        detail::check_read(*hot_, detail::fingerprint<Row>);
        const detail::Page* page = singleton_page<Row>();
        return page != nullptr ? detail::row_in<Row>(*page, 0) : nullptr;
    }
    /// Replaces the singleton's row.
    template <detail::SingletonRow Row> Status set(Row row) { return set_checked(Entity{}, std::move(row)); }
    /// Calls `fn(Row&)` on the singleton's row.
    template <detail::SingletonRow Row, class Fn> Status update(Fn fn) {
        static_assert(std::is_invocable_v<Fn&, Row&>, "Tabula: the callback must take a Row&");
        if (Status defined = define<Row>(); detail::failed(defined)) return defined;
        return update_checked<Row>(Entity{}, std::move(fn));
    }

    /// The singleton's row, to write without a callback.
    template <detail::SingletonRow Row> WritableRow<Row> write() {
        define<Row>();
        return {*hot_, hot_->tables.find(detail::fingerprint<Row>), singleton_page<Row>(), 0};
    }

    // Events

    /// Adds an event to the queue of its type, for each `EventReader` to receive. A hook may do this too.
    template <class Event> Status send(Event event) {
        static_assert(detail::Event<Event>,
                      "Tabula: this type is not an event. Declare it with TABULA_EVENT");
        if constexpr (detail::Event<Event>) {
            return detail::send_event(*hot_, detail::event_type<Event>, std::addressof(event));
        } else {
            return {};
        }
    }

    // Rows by name, for any table. With a singleton, pass a null entity.

    /// The row's values in column order; `not_found` if the table or the row is missing.
    TABULA_API Result<std::vector<Value>> find(Entity entity, std::string_view table) const;
    /// Changes the named columns, after adding a row of defaults if the entity has none.
    TABULA_API Status set(Entity entity, std::string_view table, std::span<const Cell> cells = {});
    /// The same, for cells in braces.
    Status set(Entity entity, std::string_view table, std::initializer_list<Cell> cells) {
        return set(entity, table, std::span(cells));
    }
    /// Removes the entity's row from the table with this name.
    TABULA_API Status remove(Entity entity, std::string_view table);

    // Indexes and constraints. Each can be added to a full table, and a constraint that its rows break is
    // refused. A column is `&Row::member` or a `col(...)`; a member that is a struct or an array stands for
    // all of its columns.

    /// A hash index, for equality on all of its columns. It is named like "health_team".
    template <class... Columns> Status index(detail::ColumnArg first, Columns... more) {
        return add_index(detail::IndexRequest::hash, first, more...);
    }
    /// For ranges and the order of its first column, or of a later one where those before it are given.
    /// "health_hp_ordered".
    template <class... Columns> Status ordered_index(detail::ColumnArg first, Columns... more) {
        return add_index(detail::IndexRequest::ordered, first, more...);
    }
    /// A hash index in which no two rows may agree. "item_id_unique".
    template <class... Columns> Status unique(detail::ColumnArg first, Columns... more) {
        return add_index(detail::IndexRequest::unique, first, more...);
    }
    /// A grid whose cells should be about as wide as the usual search. "position_x_y_spatial".
    Status spatial_index(const Point& point, double cell_size) {
        return detail::declare_index(*hot_, detail::IndexRequest::spatial, point.axes, cell_size);
    }
    /// Fails if a constraint needs the index.
    TABULA_API Status drop_index(std::string_view name);

    /// No row may make the condition false. For NOT NULL, write `!is_null(col(...))`.
    template <std::size_t N> Status check(const Expression<N>& condition) {
        return detail::declare_check(*hot_, condition.nodes);
    }

    /// An Entity column must be null or alive. So must each of an array of them, and each in a nested column.
    /// With `OnDelete::destroy_entity` the target owns the row's entity, and with any other action nobody
    /// owns.
    TABULA_API Status reference(detail::ColumnArg column, OnDelete on_delete);
    /// The same, and it says who owns whom.
    TABULA_API Status reference(detail::ColumnArg column, OnDelete on_delete, OwningEnd owner);
    /// A column must be NULL or hold a value of `target`, which is made unique.
    TABULA_API Status reference(detail::ColumnArg column, detail::ColumnArg target, OnDelete on_delete);
    /// A reference to a unique column that may also hold a value which no row has. It keeps its value while
    /// its target is away, and holds again when that returns.
    TABULA_API Status waiting_reference(detail::ColumnArg column, detail::ColumnArg target);
    /// The same, with an action for when the target goes by any other way than `unload`. It cannot refuse.
    TABULA_API Status waiting_reference(detail::ColumnArg column, detail::ColumnArg target,
                                        OnDelete on_delete);
    /// A reference to an entity that may form no ring.
    TABULA_API Status hierarchy(detail::ColumnArg parent, OnDelete on_delete);
    /// The same, and it says who owns whom.
    TABULA_API Status hierarchy(detail::ColumnArg parent, OnDelete on_delete, OwningEnd owner);
    /// All that the entity owns, and all that those own, with each after its owner. These are what `clone`
    /// copies.
    TABULA_API std::vector<Entity> owned_by(Entity owner) const;

    /// The entity with this value, or null. Of several, the first in slot order. It sees inactive entities.
    template <class T> TABULA_INLINE Entity lookup(detail::ColumnArg column, const T& value) const {
        detail::check_read(*hot_, column.node.table->fingerprint);
        if constexpr (std::is_integral_v<T>) {
            const detail::HashGroups* index = hot_->integer_indexes.find(detail::column_key(
                column.node.table->fingerprint, column.node.extent, column.node.member_size));
            if (index != nullptr && !index->behind && detail::value_node(value).type == ValueType::integer)
                [[likely]] {
                const detail::HashGroup& group =
                    index->find(detail::hash_integer(static_cast<std::uint64_t>(value)));
                if (group.members >= 0) [[likely]]
                    return std::bit_cast<Entity>(group.members);
            }
        }
        if constexpr (detail::AdaptedByGame<T>) {
            return lookup(column, static_cast<detail::KnownAs<T>>(std::invoke(detail::adapter<T>.to, value)));
        } else {
            return detail::look_up(*hot_, column.node, detail::value_node(value));
        }
    }

    // Hooks. One runs when a change is final, whatever made it. It may read the world, send events and queue
    // commands, but not change the world. With a `connection` it lasts as long as that, and else as the
    // world. It may take a `World&` first, which unlike a captured one is right after the world is moved.

    /// Calls `hook(Entity, const Row&)` for each row that has been added.
    template <class Row, class Fn> Status on_insert(Fn hook, HookConnection* connection = nullptr) {
        return add_hook<Row, detail::HookKind::insert>(std::move(hook), connection);
    }
    /// The same for a row that has been removed.
    template <class Row, class Fn> Status on_remove(Fn hook, HookConnection* connection = nullptr) {
        return add_hook<Row, detail::HookKind::remove>(std::move(hook), connection);
    }
    /// Calls `hook(Entity, const Row& before, const Row& after)` for each row that has been replaced. That is
    /// every change to a row but a write through a C++ reference, as a loop, `update` and `write` give.
    template <class Row, class Fn> Status on_replace(Fn hook, HookConnection* connection = nullptr) {
        return add_hook<Row, detail::HookKind::replace, Row>(std::move(hook), connection);
    }
    /// Calls `hook(Entity, const Row&, const LastRows&)` for each entity that was destroyed with such a row,
    /// before any `on_remove` hears of its rows. Its other rows are read from the last argument.
    template <class Row, class Fn> Status on_destroy(Fn hook, HookConnection* connection = nullptr) {
        return add_hook<Row, detail::HookKind::destroy, LastRows>(std::move(hook), connection);
    }

    /// Runs `fn()`, which returns void or a Status, and checks constraints only at its end. If that check
    /// fails, or `fn` fails or throws, all that it did is undone.
    template <class Fn> Status transaction(Fn fn) {
        return detail::transact(*hot_, [&] { return detail::status_of(fn); });
    }

    // Queries

    /// A join of these tables on the key. Making one reads no row.
    template <class... Terms> Query<Terms...> query() { return Query<Terms...>(*hot_); }
    /// The same on a const world, where it can only read.
    template <class... Terms> Query<Terms...> query() const {
        static_assert(!(detail::TermOf<Terms>::writes || ...),
                      "Tabula: on a const World, write each table of a query as const Row");
        return Query<Terms...>(*hot_);
    }
    /// The world's one queue of changes.
    TABULA_API Commands& commands();

    /// Runs one SQL statement. Each `?` in it takes the next of `parameters`.
    TABULA_API Result<ResultSet> sql(std::string_view statement, std::span<const Value> parameters = {});
    /// The same, for parameters in braces.
    Result<ResultSet> sql(std::string_view statement, std::initializer_list<Value> parameters) {
        return sql(statement, std::span(parameters));
    }

    /// For SQL that runs again and again.
    TABULA_API Result<Statement> prepare(std::string_view statement);

    /// Lets SQL call `body` with so many arguments. It may read the world, and must not change it.
    TABULA_API Status function(std::string_view name, unsigned arguments,
                               std::function<Value(std::span<const Value>)> body);
    /// For every later statement of `sql` and `prepare`.
    TABULA_API void set_sql_limits(const SqlLimits& limits);

    // Parts of the world

    /// A copy of the state rows of the entities and of all that they own, which any world can merge. Local
    /// entities are left out. It fails if an entity is dead, or its spawn still waits in the commands.
    TABULA_API Result<WorldPart> copy_part(std::span<const Entity> entities) const;
    /// Spawns the part's entities with new keys, all of them or none. The keys in their rows follow.
    TABULA_API Result<MergeReport> merge(const WorldPart& part, const MergeOptions& options = {});
    /// Destroys the entities and all that they own, all of them or none. References that wait for them keep
    /// their values. Dead ones are passed over, and it fails if one has a row of a content table.
    TABULA_API Status unload(std::span<const Entity> entities);

    // The whole world

    /// A hash of the keys, the page shapes and the columns of every state table. It costs in proportion
    /// to the pages written since the last call.
    TABULA_API std::uint64_t checksum();
    /// Copies the pages written since the last snapshot that still exists, and shares the rest.
    TABULA_API Snapshot snapshot() const;
    /// Makes every key, and every table that is not transient, what it was, and drops waiting commands. Local
    /// entities stay, and the commands for them are applied. Fails inside a loop or transaction, and if a
    /// table or a constraint has changed since.
    TABULA_API Status restore(const Snapshot& snapshot);
    /// Takes the state that a delta from `make_delta` ends on. It fails, and changes nothing, if the world
    /// does not have the checksum that it starts from, if its tables differ, or if the bytes are damaged.
    TABULA_API Status apply_delta(std::span<const std::byte> delta);
    /// Runs `fn()` as `transaction` does, applies the commands that it and its hooks queue, and gives all
    /// that changed as an edit that can be undone. It fails inside a loop or a transaction.
    template <class Fn> Result<Edit> edit(Fn fn) {
        return record_action([&] { return detail::status_of(fn); });
    }
    /// The world's last few frames. It keeps none until `History::record` is called.
    TABULA_API History& history();
    /// Goes up by one with each load and restore, and with a delta or an undo that brings keys back. Keys
    /// from an earlier timeline may come alive again.
    TABULA_API std::uint64_t timeline() const;
    /// Verifies every internal structure. It is slow, and meant for tests.
    TABULA_API Status check_integrity() const;

private:
    friend detail::HotState& detail::hot_state_of(const World& world);

    template <class... Columns> Status add_index(detail::IndexRequest request, Columns... columns) {
        const detail::Node nodes[] = {detail::ColumnArg(columns).node...};
        return detail::declare_index(*hot_, request, nodes);
    }
    TABULA_API Result<Edit> record_action(detail::FunctionRef<Status()> action);
    template <class Row, detail::HookKind Kind, class... Other, class Fn>
    Status add_hook(Fn hook, HookConnection* connection) {
        static_assert(detail::expect_table<Row>());
        auto call = [hook = std::move(hook), hot = hot_](Entity entity, const void* row,
                                                         [[maybe_unused]] const void* other) mutable {
            if constexpr (std::is_invocable_v<Fn&, Entity, const Row&, const Other&...>) {
                static_cast<void>(hot);
                hook(entity, *static_cast<const Row*>(row), *static_cast<const Other*>(other)...);
            } else {
                hook(detail::owner_of(*hot), entity, *static_cast<const Row*>(row),
                     *static_cast<const Other*>(other)...);
            }
        };
        return detail::declare_hook(*hot_, detail::row_type<Row>, Kind, std::move(call), connection);
    }

    template <class Row> TABULA_INLINE detail::Page* page_with(Entity entity) const {
        const detail::Table* table = hot_->tables.find(detail::fingerprint<Row>);
        return table != nullptr ? table->page_with(entity) : nullptr;
    }
    template <class Row> detail::Page* singleton_page() const {
        const detail::Table* table = hot_->tables.find(detail::fingerprint<Row>);
        return table != nullptr ? table->page(0) : nullptr;
    }

    /// Null if the spawn needs the core's checks.
    template <class... Rows>
    TABULA_INLINE Entity spawn_inline([[maybe_unused]] std::uint64_t recipe_key,
                                      [[maybe_unused]] Rows&... rows) {
        static_assert((detail::expect_table<Rows>() && ...));
        if constexpr (!(detail::is_boxed<Rows> || ...)) {
            const detail::Recipe* recipe = hot_->recipes.find(recipe_key);
            if (recipe != nullptr && recipe->plain && recipe->shape->open != nullptr && hot_->unguarded())
                [[likely]] {
                detail::KeyPage& keys = *recipe->shape->open;
                [[maybe_unused]] const std::uint32_t page = keys.index;
                [[maybe_unused]] const unsigned offset = keys.lowest_free;
                const Entity entity = hot_->keys->take(keys);
                [[maybe_unused]] detail::Table* const* table = recipe->tables.data();
                (detail::place(**table++, page, offset, rows), ...);
                return entity;
            }
        }
        return {};
    }
    template <class... Rows>
    Result<Entity> spawn_checked(std::uint64_t recipe_key, Entity key, Rows&... rows) {
        static_assert((detail::expect_table<Rows>() && ...));
        static_assert(detail::all_different<Rows...>, "Tabula: an entity has at most one row in a table");
        const detail::TypedRow list[] = {detail::typed(rows)..., {}};
        return detail::spawn_rows(*hot_, recipe_key, {list, sizeof...(Rows)}, key);
    }
    // These take copies, so that the fast paths can keep their rows in registers.
    template <class... Rows> Entity spawn_or_null(std::uint64_t recipe_key, Rows... rows) {
        return detail::or_null(spawn_checked(recipe_key, Entity{}, rows...));
    }
    template <class Row> Status set_checked(Entity entity, Row row) {
        return detail::set_row(*hot_, entity, detail::typed(row));
    }

    template <class Row, class Fn> TABULA_NOINLINE Status update_checked(Entity entity, Fn fn) {
        detail::Page* page = detail::SingletonRow<Row> ? singleton_page<Row>() : page_with<Row>(entity);
        if (page == nullptr) return detail::missing_row(*hot_, entity, detail::declaration<Row>.name.text);
        const detail::Term term = detail::term_to_write(hot_->tables.find(detail::fingerprint<Row>));
        if (Status allowed = detail::admit(*hot_, &term, 1); detail::failed(allowed)) return allowed;
        const std::uint32_t slot = entity ? entity.slot() : 0;
        detail::LoopLock lock(*hot_, &term, 1);
        detail::before_write(*hot_, *term.table, *page, slot);
        if constexpr (std::is_invocable_v<Fn&, Row&>)
            fn(*detail::row_in<Row>(*page, detail::offset_of(slot)));
        return lock.end();
    }

    detail::HotState* hot_;
};

}  // namespace tabula
