#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>
#include <tuple>

#include <tabula/detail/loop.hpp>
#include <tabula/options.hpp>
#include <tabula/value.hpp>

namespace tabula {

namespace detail {

class Prepared;

struct ResultCell {
    std::uint64_t bits;
    std::uint32_t size;
    ValueType type;
};

/// Returns one of these, or else the index of a cell that does not fit.
using RowCallback = int (*)(void* context);
inline constexpr int row_taken = -1;
inline constexpr int row_was_last = -2;

/// Converts as storing in a column of that type would. False if the value does not fit.
TABULA_API bool read_argument(const ResultCell& cell, ColumnType type, void* out);

/// False if the text names no value of the enum.
TABULA_API bool read_enumerator(const EnumList& enumerators, std::string_view name, std::int64_t& out);

template <class T> bool read_argument(const ResultCell& cell, T& out) {
    if constexpr (is_optional<T>) {
        return cell.type == ValueType::null || read_argument(cell, out.emplace());
    } else if constexpr (std::is_same_v<T, std::string_view>) {
        if (cell.type >= ValueType::text)
            out = {std::bit_cast<const char*>(static_cast<std::uintptr_t>(cell.bits)), cell.size};
        return cell.type >= ValueType::text;
    } else if constexpr (std::is_enum_v<T>) {
        std::string_view name;
        if (!read_argument(cell, name))
            return read_argument(cell, plain_column<T>().value_or(ColumnType::any), &out);
        std::int64_t number = 0;
        if (!read_enumerator(member_type<T>.enumerators, name, number)) return false;
        out = static_cast<T>(number);
        return true;
    } else {
        static_assert(
            plain_column<T>().has_value() || std::is_same_v<T, Value>,
            "Tabula: each of the callback's parameters must be a column type, std::string_view or Value");
        return read_argument(cell, plain_column<T>().value_or(ColumnType::any), &out);
    }
}

template <class R, class... Ps> std::tuple<std::remove_cvref_t<Ps>...> arguments_of(R (*)(Ps...));
template <class R, class C, class... Ps> std::tuple<std::remove_cvref_t<Ps>...> arguments_of(R (C::*)(Ps...));
template <class R, class C, class... Ps>
std::tuple<std::remove_cvref_t<Ps>...> arguments_of(R (C::*)(Ps...) const);
template <class Fn> auto arguments_of(const Fn&) -> decltype(arguments_of(&Fn::operator()));

}  // namespace detail

/// SQL that is parsed and planned once, and planned again by itself when the schema or the tables' sizes
/// change. It must not outlive its world.
class Statement {
public:
    /// `other` may then only be assigned to or destroyed.
    TABULA_API Statement(Statement&& other) noexcept;
    /// The same.
    TABULA_API Statement& operator=(Statement&& other) noexcept;
    TABULA_API ~Statement();

    /// Runs it, and keeps all its rows. Each `?` in it takes the next of `parameters`.
    TABULA_API Result<ResultSet> run(std::span<const Value> parameters = {});
    /// The same, for parameters in braces.
    Result<ResultSet> run(std::initializer_list<Value> parameters) { return run(std::span(parameters)); }

    /// Calls `fn` for each row, with one parameter for each column. A NULL needs an optional, an Entity or
    /// a Value, and a value that does not fit is an error. `fn` may return a `Flow`, and is inside a loop.
    template <class Fn> Status each(std::span<const Value> parameters, Fn fn) {
        using Arguments = decltype(detail::arguments_of(fn));
        return each_row<Arguments>(parameters, fn, std::make_index_sequence<std::tuple_size_v<Arguments>>{});
    }
    /// The same, for parameters in braces.
    template <class Fn> Status each(std::initializer_list<Value> parameters, Fn fn) {
        return each(std::span(parameters), std::move(fn));
    }

private:
    friend class World;
    TABULA_API explicit Statement(std::unique_ptr<detail::Prepared> prepared);

    template <class Arguments, class Fn, std::size_t... I>
    Status each_row(std::span<const Value> parameters, Fn& fn, std::index_sequence<I...>) {
        detail::ResultCell cells[sizeof...(I) + 1];
        auto take = [&] {
            Arguments arguments;
            int misfit = 0;
            if (!((detail::read_argument(cells[I], std::get<I>(arguments)) && ++misfit != 0) && ...))
                return misfit;
            if constexpr (std::is_void_v<decltype(fn(std::get<I>(arguments)...))>) {
                return fn(std::get<I>(arguments)...), detail::row_taken;
            } else {
                return fn(std::get<I>(arguments)...) == Flow::stop ? detail::row_was_last : detail::row_taken;
            }
        };
        return visit(
            parameters, {cells, sizeof...(I)},
            [](void* context) { return (*static_cast<decltype(take)*>(context))(); }, &take);
    }
    TABULA_API Status visit(std::span<const Value> parameters, std::span<detail::ResultCell> cells,
                            detail::RowCallback callback, void* context);

    std::unique_ptr<detail::Prepared> prepared_;
};

}  // namespace tabula
