/// @file
/// Macros that describe C++ types to Tabula. Write them after the type, in its namespace or the global one.
#pragma once

#include <tabula/detail/macros.hpp>

/// `TABULA_TABLE(Position, "position", x, y);` declares a table with at most one row for each entity.
/// Members that are not listed stay with their row, and are not queried, checksummed or saved.
#define TABULA_TABLE(Type, ...) TABULA_DETAIL_DECLARE(listing, table, Type, __VA_ARGS__, )

/// `TABULA_SINGLETON(Clock, "clock", dt);` declares a table of one row that belongs to no entity.
#define TABULA_SINGLETON(Type, ...) TABULA_DETAIL_DECLARE(listing, singleton, Type, __VA_ARGS__, )

/// `TABULA_STRUCT(Vec2, x, y);` lets rows hold the struct: a member `pos` gives the columns pos_x and pos_y.
#define TABULA_STRUCT(Type, ...) TABULA_DETAIL_DECLARE(listing, structure, Type, "", __VA_ARGS__)

/// `TABULA_AUTO(Health, "health");` declares a table with every member of an aggregate, by its own name.
/// Exceptions may follow: `TABULA_NAMED`, `TABULA_OMIT` and `TABULA_WHOLE`.
#define TABULA_AUTO(Type, ...) TABULA_DETAIL_DECLARE(finding, table, Type, __VA_ARGS__, )

/// `TABULA_AUTO_SINGLETON(Clock, "clock");` is the same for a singleton.
#define TABULA_AUTO_SINGLETON(Type, ...) TABULA_DETAIL_DECLARE(finding, singleton, Type, __VA_ARGS__, )

/// `TABULA_AUTO_STRUCT(Vec2);` is the same for a struct that rows hold.
#define TABULA_AUTO_STRUCT(Type, ...) TABULA_DETAIL_DECLARE(finding, structure, Type, "", __VA_ARGS__)

/// `TABULA_EVENT(Hit, "hit");` declares an aggregate, in the same way, as an event that systems send to each
/// other.
#define TABULA_EVENT(Type, ...) TABULA_DETAIL_DECLARE(finding, event, Type, __VA_ARGS__, )

/// Among the members of a declaration, `TABULA_NAMED(entity, "target")` gives one another name.
#define TABULA_NAMED(member, name) (member, name, listed)

/// Among the members of a declaration, `TABULA_OMIT(cache)` says that one is meant to be left out.
#define TABULA_OMIT(member) (member, #member, omitted)

/// Among the members of a declaration, `TABULA_WHOLE(tiles)` makes a struct or an array one column.
#define TABULA_WHOLE(member) (member, #member, whole)

/// `TABULA_ENUM(Team, red, blue);` lets rows hold the enum, which is shown and saved by these names.
#define TABULA_ENUM(Type, ...) TABULA_DETAIL_ENUM(false, Type, __VA_ARGS__)

/// `TABULA_FLAGS(Effect, burning, wet);` is the same for an enum of bits, which is shown as 'burning|wet'.
#define TABULA_FLAGS(Type, ...) TABULA_DETAIL_ENUM(true, Type, __VA_ARGS__)

/// `TABULA_AS(Uuid, std::uint64_t, to_number, from_number);` lets rows hold any type, as one that Tabula
/// knows. The two functions convert. The second may return a std::optional, to refuse a value. Both must
/// depend on their argument alone, and may be called on any thread.
#define TABULA_AS(Type, Known, ...)                                   \
    [[maybe_unused]] constexpr auto tabula_adapt(::TabulaTag<Type>) { \
        return ::tabula::detail::adapt<Known>(#Type, __VA_ARGS__);    \
    }                                                                 \
    static_assert(true)

namespace tabula {

/// In place of a table's name, this gives it `Lifetime::content`: `TABULA_TABLE(Kind, content("kind"),
/// cost)`.
constexpr detail::TableName content(const char* name) { return {name, Lifetime::content}; }
/// The same for `Lifetime::transient`.
constexpr detail::TableName transient(const char* name) { return {name, Lifetime::transient}; }

/// The built-in tag. Typed queries skip its entities unless they name it or `IncludeInactive`.
struct Inactive {};
/// @cond
TABULA_TABLE(Inactive, "inactive");
/// @endcond

}  // namespace tabula
