/// @file
/// Macros that describe C++ types to Tabula. Write them after the type, in its namespace or the global one.
#pragma once

#include <cstddef>

#include <tabula/detail/describe.hpp>

/// `TABULA_TABLE(Position, "position", x, y);` declares a table with at most one row for each entity.
/// Members that are not listed stay with their row, and are not queried, checksummed or saved.
#define TABULA_TABLE(Type, ...) TABULA_DETAIL_DECLARE(table, Type, __VA_ARGS__, )

/// `TABULA_SINGLETON(Clock, "clock", dt);` declares a table of one row that belongs to no entity.
#define TABULA_SINGLETON(Type, ...) TABULA_DETAIL_DECLARE(singleton, Type, __VA_ARGS__, )

/// `TABULA_STRUCT(Vec2, x, y);` lets rows hold the struct: a member `pos` gives the columns pos_x and pos_y.
#define TABULA_STRUCT(Type, ...) TABULA_DETAIL_DECLARE(structure, Type, "", __VA_ARGS__)

/// `TABULA_ENUM(Team, red, blue);` lets rows hold the enum, which is shown and saved by these names.
#define TABULA_ENUM(Type, ...)                                                                              \
    [[maybe_unused]] constexpr auto tabula_describe(::TabulaTag<Type>) {                                    \
        using TabulaSelf = Type;                                                                            \
        return ::tabula::detail::declare_enum(0 TABULA_DETAIL_EACH(TABULA_DETAIL_ENUMERATOR, __VA_ARGS__)); \
    }                                                                                                       \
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
