// Sums, minima and maxima over the matches of a query or a view, and over those of each left row of a join.
#pragma once

#include <optional>

#include <tabula/detail/lambda.hpp>

namespace tabula {
namespace detail {

template <class T> struct Plain {
    using Type = T;
};
template <class T> struct Plain<std::optional<T>> {
    using Type = T;
};

/// Numbers are summed in 64 bits, and any other type as itself.
template <class T>
using SumOf =
    std::conditional_t<std::is_floating_point_v<T>, double,
                       std::conditional_t<!std::is_integral_v<T>, T,
                                          std::conditional_t<std::is_unsigned_v<T> && sizeof(T) == 8,
                                                             std::uint64_t, std::int64_t>>>;

template <class T> const T* address_of_row(const T& row) { return std::addressof(row); }
template <class T> const T* address_of_row(const T* row) { return row; }

/// What queries, views and groups have in common. `Self::each_read_only(fn)` calls `fn(rows...)` for each
/// match.
///
/// `of` is a member, as in `&Item::weight`, or a lambda that takes the rows as const. An absent row, an empty
/// optional and a NaN are passed over.
template <class Self, class ArgList> class Totals {
public:
    /// In the order of the matches. Integers are summed in 64 bits and wrap around, and reals as doubles.
    template <class Of> auto sum(Of of) const {
        using Total = SumOf<ValueOf<Of>>;
        Total total{};
        each_value(of, [&](const auto& value) {
            if constexpr (std::is_integral_v<Total>) {
                total =
                    static_cast<Total>(static_cast<std::uint64_t>(total) + static_cast<std::uint64_t>(value));
            } else {
                total += static_cast<Total>(value);
            }
        });
        return total;
    }
    /// An optional, which is empty if there is no value.
    template <class Of> auto minimum(Of of) const {
        std::optional<ValueOf<Of>> least;
        each_value(of, [&](const auto& value) {
            if (!least || value < *least) least = value;
        });
        return least;
    }
    /// The same for the highest value.
    template <class Of> auto maximum(Of of) const {
        std::optional<ValueOf<Of>> most;
        each_value(of, [&](const auto& value) {
            if (!most || *most < value) most = value;
        });
        return most;
    }

private:
    template <class Member, class Row, class... Args> static Member result_of(Member Row::*, Types<Args...>);
    template <Lambda Of, class... Args>
    static std::invoke_result_t<Of&, typename Args::ReadOnly...> result_of(Of, Types<Args...>);
    /// For anything else, so that it gives only the error in `each_value`.
    static int result_of(...);
    template <class Of>
    using ValueOf =
        typename Plain<std::remove_cvref_t<decltype(result_of(std::declval<Of>(), ArgList{}))>>::Type;

    template <class T, class Take> static void give(const T& value, Take& take) {
        if constexpr (is_optional<T>) {
            if (value) give(*value, take);
        } else if constexpr (std::is_floating_point_v<T>) {
            if (value == value) take(value);  // NOLINT(misc-redundant-expression): false for a NaN
        } else {
            take(value);
        }
    }

    /// As with a column in a condition, a member is that of the last row that has it.
    template <class Member, class Row, class Take, class... Rows>
    static void give_member(Member Row::* member, Take& take, const Rows*... rows) {
        static_assert((std::is_base_of_v<Row, Rows> || ...),
                      "Tabula: this member belongs to none of the rows");
        const Row* found = nullptr;
        const auto consider = [&]<class Other>([[maybe_unused]] const Other* row) {
            if constexpr (std::is_base_of_v<Row, Other>) found = row;
        };
        (consider(rows), ...);
        if (found != nullptr) give(found->*member, take);
    }

    template <class Of, class Take> void each_value(Of& of, Take take) const {
        [&]<class... Args>(Types<Args...>) {
            static_cast<const Self&>(*this).each_read_only([&](typename Args::ReadOnly... rows) {
                if constexpr (std::is_member_object_pointer_v<Of>) {
                    give_member(of, take, address_of_row(rows)...);
                } else if constexpr (std::is_invocable_v<Of&, typename Args::ReadOnly...>) {
                    give(of(rows...), take);
                } else {
                    static_assert(
                        sizeof(Of) == 0,
                        "Tabula: a total is of a member, as in &Item::weight, or of a lambda that takes "
                        "the rows as const, and no Entity");
                }
            });
        }(ArgList{});
    }
};

template <class Args, unsigned Sides> struct GroupVisitor;

}  // namespace detail

/// The matches that one left row has in a join, as `View::each_group` gives them. Their rows are read-only,
/// and are those of the right query alone. It is valid during the callback. Use `auto` for its type.
template <class Args> class JoinedGroup : public detail::Totals<JoinedGroup<Args>, Args> {
public:
    /// It is 0 where a left join found nothing.
    std::size_t count() const { return slots_.size(); }

    /// Calls `fn([Entity,] rows...)` for each match. It may return a `Flow`.
    template <class Fn> void each(Fn fn) const {
        using Visitor = decltype(detail::visitor_for(decltype(read_only(Args{})){}));
        static_assert(Visitor::template Each<Fn>::valid,
                      "Tabula: the callback must take an optional Entity and then the right query's rows as "
                      "const, and return void or Flow");
        for (const std::uint32_t slot : slots_) {
            std::byte* rows[Visitor::list_count];
            const Entity entity = keys_.entity(slot);
            detail::find_rows(terms_.data(), static_cast<unsigned>(terms_.size()), entity, rows);
            if (!Visitor::one(fn, entity, rows)) return;
        }
    }

private:
    friend class detail::Totals<JoinedGroup, Args>;
    template <class, unsigned> friend struct detail::GroupVisitor;

    JoinedGroup(const detail::Keys& keys, std::span<const detail::Term> terms,
                std::span<const std::uint32_t> slots)
        : keys_(keys), terms_(terms), slots_(slots) {}

    template <class... Each>
    static detail::Types<detail::ReadOnlyArg<Each>...> read_only(detail::Types<Each...>);
    template <class Fn> void each_read_only(Fn fn) const { each(fn); }

    const detail::Keys& keys_;
    std::span<const detail::Term> terms_;
    std::span<const std::uint32_t> slots_;
};

}  // namespace tabula
