// Tables and columns that are named at run time, for scripts and mods.
//
// A handle is one pointer, which can be copied and kept until its world ends. It stands for a name: after a
// load or an ALTER TABLE it means whatever has that name then, and while nothing does, using it is an error.
#pragma once

#include <initializer_list>
#include <optional>
#include <span>
#include <vector>

#include <tabula/changes.hpp>
#include <tabula/detail/links.hpp>
#include <tabula/statement.hpp>

namespace tabula {

namespace detail {

/// Calls `fn` with the cell's value, unless that is NULL or there is no row. Reports an error if that returns
/// false. `as_number` spares it the making of an enum's name.
TABULA_API void read_linked(const ColumnLink& link, Entity entity, bool as_number,
                            FunctionRef<bool(const ResultCell&)> fn);
TABULA_API void read_linked(const ColumnLink& link, const Schema* schema, const void* row, bool as_number,
                            FunctionRef<bool(const ResultCell&)> fn);
TABULA_API Status write_linked(const ColumnLink& link, Entity entity, const Node& value);
TABULA_API Node value_node_of(const Value& value);

/// Whether every value of one type is a value of the other, as SQL would convert it.
template <class From, class To>
inline constexpr bool widens =
    std::is_same_v<From, To> || (std::is_same_v<To, double> && !std::is_same_v<From, bool>) ||
    (std::is_same_v<From, std::int32_t> && std::is_integral_v<To> && std::is_signed_v<To> &&
     sizeof(To) == 8) ||
    (std::is_same_v<From, std::int64_t> && std::is_integral_v<To> && std::is_signed_v<To> && sizeof(To) == 8);

/// Calls `fn(Number{})` with the C++ type of the commonest columns. Returns what that does, or false.
template <class Fn> TABULA_INLINE bool as_common_number(ColumnType type, Fn fn) {
    return type == ColumnType::float32   ? fn(float{})
           : type == ColumnType::int32   ? fn(std::int32_t{})
           : type == ColumnType::float64 ? fn(double{})
                                         : type == ColumnType::int64 && fn(std::int64_t{});
}

}  // namespace detail

/// A row as a change feed saw it. It is valid during the callback. Its cells are read with
/// `ColumnHandle::get`.
class SeenRow {
public:
    /// False before an insert, and after a delete.
    explicit operator bool() const { return row_ != nullptr; }

private:
    friend class ColumnHandle;
    friend class TableChanges;
    SeenRow(const detail::Schema* schema, const void* row) : schema_(schema), row_(row) {}

    const detail::Schema* schema_;
    const void* row_;
};

/// Reads and writes the cells of one column. For numbers, entities and enums that takes no look-up and no
/// allocation. With a singleton, pass a null entity.
class ColumnHandle {
public:
    /// The cell as a bool, a number, an Entity, an enum, a std::string, `Bytes` or a `Value`. It is empty if
    /// the entity has no row, or the cell is NULL. It is also empty, and the error is reported, if the value
    /// does not fit `T`.
    template <class T> TABULA_INLINE std::optional<T> get(Entity entity) const {
        if constexpr (std::is_arithmetic_v<T>) {
            // One return: g++ passes an optional that has two sources through memory, which stalls.
            T value{};
            const bool is_read = load_number(entity, value) || convert(value, entity);
            return is_read ? std::optional<T>(value) : std::nullopt;
        } else {
            return converted<T>(entity);
        }
    }
    /// The same in a row of a change feed.
    template <class T> std::optional<T> get(SeenRow row) const { return converted<T>(row.schema_, row.row_); }

    /// Calls `fn(std::string_view)` with a text, a blob, an enum's name or a nested column's JSON, without a
    /// copy of the first three. Returns false where `get` would be empty.
    template <class Fn> bool read_text(Entity entity, Fn fn) const {
        bool is_shown = false;
        detail::read_linked(*link_, entity, false, [&](const detail::ResultCell& cell) {
            std::string_view text;
            is_shown = detail::read_argument(cell, text);
            if (is_shown) fn(text);
            return is_shown;
        });
        return is_shown;
    }

    /// Stores any of the values that `get` gives, a text, or std::nullopt. It fails if the entity has no row,
    /// if the value does not fit or if it would break a constraint, and the cell is then unchanged. But in a
    /// loop over its table or a transaction, constraints are checked only at the end of that.
    template <class T> TABULA_INLINE Status set(Entity entity, const T& value) const {
        if constexpr (std::is_arithmetic_v<T>) {
            const detail::HotState& hot = *link_->hot;
            std::byte* const cell =
                hot.writes_freely(*link_->table) && !hot.in_hook ? cell_of(entity, true) : nullptr;
            const auto store = [&]<class Number>(Number number) {
                if (!fits<Number>(value)) return false;
                number = static_cast<Number>(value);
                std::memcpy(cell, &number, sizeof(number));
                return true;
            };
            if (cell != nullptr && detail::as_common_number(link_->number, store)) [[likely]]
                return {};
        }
        if constexpr (std::is_same_v<T, Value>) {
            return detail::write_linked(*link_, entity, detail::value_node_of(value));
        } else {
            return detail::write_linked(*link_, entity, detail::value_node(value));
        }
    }

    /// Its declaration.
    TABULA_API Result<ColumnSpec> spec() const;

private:
    friend class TableHandle;
    explicit ColumnHandle(const detail::ColumnLink& link) : link_(&link) {}

    TABULA_INLINE std::byte* cell_of(Entity entity, bool to_write) const {
        detail::Page* const page = link_->table->page_with(entity);
        if (page == nullptr) return nullptr;
        if (to_write) page->mark_written();
        return link_->table->row(*page, detail::offset_of(entity.slot())) + link_->offset;
    }

    /// False where the core must read it.
    template <class T> TABULA_INLINE bool load_number(Entity entity, T& value) const {
        const std::byte* const cell = link_->hot->running_jobs == nullptr ? cell_of(entity, false) : nullptr;
        const auto load = [&]<class Number>(Number number) {
            if constexpr (detail::widens<Number, T>) {
                std::memcpy(&number, cell, sizeof(number));
                value = static_cast<T>(number);
            }
            return detail::widens<Number, T>;
        };
        return cell != nullptr && detail::as_common_number(link_->number, load);
    }
    template <class T> TABULA_INLINE bool convert(T& value, Entity entity) const {
        const std::optional<T> read = converted<T>(entity);
        value = read.value_or(T{});
        return read.has_value();
    }

    /// False where the core must judge.
    template <class Number, class T> TABULA_INLINE static bool fits([[maybe_unused]] T value) {
        if constexpr (detail::widens<T, Number>) {
            return true;
        } else if constexpr (std::is_same_v<Number, float> && std::is_same_v<T, double>) {
            return value >= -0x1p127 && value <= 0x1p127;
        } else if constexpr (std::is_integral_v<Number> && detail::widens<std::int64_t, T> &&
                             std::is_integral_v<T>) {
            return static_cast<Number>(value) == value;
        } else {
            return false;
        }
    }

    template <class T, class... Where> TABULA_NOINLINE std::optional<T> converted(Where... where) const {
        static_assert(!std::is_same_v<T, std::string_view>,
                      "Tabula: use read_text() for a text without a copy");
        std::optional<T> value;
        detail::read_linked(*link_, where..., std::is_arithmetic_v<T>, [&](const detail::ResultCell& cell) {
            if (!detail::read_argument(cell, value.emplace())) value.reset();
            return value.has_value();
        });
        return value;
    }

    const detail::ColumnLink* link_;
};

/// Tells how a table differs from when it last looked, as `Changes<Row>` does. It must not outlive its world.
class TableChanges {
public:
    /// Calls `fn(Entity, SeenRow before, SeenRow after)` in slot order. If the table has other columns than
    /// at the last look, every row that is still there counts as changed.
    template <class Fn> void each(Fn fn) {
        reader_.read([&](Entity entity, const void* before, const void* after) {
            fn(entity, SeenRow(reader_.schema_before(), before), SeenRow(reader_.schema_after(), after));
        });
    }
    /// Counts the changes so far as seen.
    void skip() { reader_.skip(); }

private:
    friend class TableHandle;
    explicit TableChanges(const detail::TableLink& link) : reader_(link) {}

    detail::ChangeReader reader_;
};

/// A table, as `World::table` gives it. Its rows are added and removed with `World::set` and `World::remove`,
/// or with `Commands`.
class TableHandle {
public:
    /// The name by which it was first asked for.
    const std::string& name() const { return link_->name; }
    /// How many rows it has.
    std::size_t size() const { return link_->table->size(); }
    /// Whether the entity is alive and has a row in it. A singleton's row is that of the null entity.
    bool contains(Entity entity) const {
        return link_->is_singleton ? !entity && size() != 0 : link_->table->page_with(entity) != nullptr;
    }

    /// Fails if it has no such column.
    TABULA_API Result<ColumnHandle> column(std::string_view name) const;
    /// A new feed, whose first look gives every row as inserted. A transient table has none.
    TABULA_API Result<TableChanges> changes() const;

private:
    friend class World;
    friend class TableQuery;
    explicit TableHandle(const detail::TableLink& link) : link_(&link) {}

    const detail::TableLink* link_;
};

/// The entities that have a row in each of some tables, and none in others. Like a typed query, it skips
/// those that are `Inactive` unless it names that table. Make it once, and keep it.
class TableQuery {
public:
    /// `with` must not be empty. There are at most 31 tables, all of one world and none a singleton.
    explicit TableQuery(std::vector<TableHandle> with, std::vector<TableHandle> without = {})
        : with_(std::move(with)), without_(std::move(without)) {
        if (with_.empty()) detail::panic("a TableQuery needs a table");
    }

    /// Calls `fn(Entity)` for each match, in slot order. It may return a `Flow`. Inside it, cells can be read
    /// and written through handles, and rows of these tables are added and removed through `Commands`.
    template <class Fn> Status each(Fn fn) const {
        return each_run([&](std::span<const Entity> entities) {
            for (const Entity entity : entities) {
                TABULA_DETAIL_CALL_WITH(entity)
            }
            return true;
        });
    }
    /// How many entities match.
    TABULA_API std::size_t count() const;

private:
    /// Stops when `fn` returns false.
    TABULA_API Status each_run(detail::FunctionRef<bool(std::span<const Entity>)> fn) const;
    /// `terms` has room for `max_terms`. Gives how many there are.
    Result<unsigned> list_terms(detail::Term* terms) const;

    std::vector<TableHandle> with_;
    std::vector<TableHandle> without_;
};

}  // namespace tabula
