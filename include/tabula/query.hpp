#pragma once

#include <cstddef>
#include <optional>
#include <tuple>
#include <type_traits>

#include <tabula/declare.hpp>
#include <tabula/detail/loop.hpp>
#include <tabula/view.hpp>

namespace tabula {

/// The entity must have this row; the callback does not get it.
template <class Row> struct With {};
/// The entity must not have this row.
template <class Row> struct Without {};
/// The callback gets a pointer, which is null if the entity has no such row.
template <class Row> struct Optional {};
/// Matches entities whether or not they are `Inactive`.
struct IncludeInactive {};

namespace detail {

template <class T, Role R, class Arg> struct TermBase {
    using Row = std::remove_const_t<T>;
    using Args = std::conditional_t<std::is_void_v<Arg>, Types<>, Types<Arg>>;
    static constexpr Role role = R;
    static constexpr bool reads = !std::is_void_v<Arg>;
    static constexpr bool writes = reads && !std::is_const_v<T> && !is_tag<Row>;
};

template <class T>
struct TermOf
    : TermBase<T, Role::required, std::conditional_t<is_tag<std::remove_const_t<T>>, void, ByReference<T>>> {
};
template <class T> struct TermOf<With<T>> : TermBase<T, Role::required, void> {};
template <class T> struct TermOf<Without<T>> : TermBase<T, Role::excluded, void> {};
template <class T> struct TermOf<Optional<T>> : TermBase<T, Role::optional, ByPointer<T>> {};
template <> struct TermOf<IncludeInactive> : TermBase<Inactive, Role::optional, void> {};

template <class Row, class... Rows>
inline constexpr unsigned occurrences = (0U + ... + std::is_same_v<Row, Rows>);
template <class... Rows> inline constexpr bool all_different = ((occurrences<Rows, Rows...> == 1) && ...);

template <class... Terms> using ArgsOf = decltype((Types<>{} + ... + typename TermOf<Terms>::Args{}));

template <class... Args> std::tuple<typename Args::ReadOnly...> read_only_tuple(Types<Args...>);

}  // namespace detail

/// A join of tables on the key. `Query<Position, const Velocity, Without<Frozen>>` writes positions and
/// reads velocities. A tag filters and is not passed to callbacks. Rows come in slot order.
///
/// `where`, `order_by`, `join` and the other refinements are in view.hpp, and `sum`, `minimum` and `maximum`
/// in totals.hpp.
///
/// A query is a small handle: make it with `World::query`, or take it as a parameter of a system, and keep
/// it or not as you like. It must not outlive its world.
template <class... Terms>
class Query : public detail::Refinable<Query<Terms...>, detail::ArgsOf<Terms...>, 1> {
    static_assert((detail::expect_table<typename detail::TermOf<Terms>::Row>() && ...));
    static_assert(((detail::TermOf<Terms>::role == detail::Role::required) || ...),
                  "Tabula: a query needs at least one required table");
    static_assert(detail::all_different<typename detail::TermOf<Terms>::Row...>,
                  "Tabula: a query names each table once");
    static_assert(sizeof...(Terms) < detail::max_terms, "Tabula: a query joins at most 31 tables");

    using Args = detail::ArgsOf<Terms...>;
    using Visitor = decltype(detail::visitor_for(Args{}));

public:
    /// The rows of one match, read-only: references, and pointers for optional tables.
    using Rows = decltype(detail::read_only_tuple(Args{}));

    /// Calls `fn([Entity,] rows...)` for each match. It may return a `Flow`.
    /// Inside it, add and remove rows of this query's tables through `Commands`.
    template <class Fn> Status each(Fn fn) const {
        constexpr bool valid = Visitor::template Each<Fn>::valid;
        static_assert(valid,
                      "Tabula: the callback must take an optional Entity and then the query's rows in order "
                      "(Row& for Row, const Row& for const Row, a pointer for Optional<Row>, nothing for "
                      "tags, With and Without), and return void or Flow");
        if constexpr (valid) {
            return Visitor::each(*hot_, terms_, term_count, fn);
        } else {
            return {};
        }
    }

    /// The same, with the pages split among the world's threads. `fn` must be safe to call from several at
    /// once. It may write only the rows that it is given, and read no other row of those tables.
    template <class Fn> Status each_parallel(const Fn& fn) const {
        constexpr bool valid = Visitor::template suits_parallel<Fn>;
        static_assert(valid,
                      "Tabula: the callback must take the same parameters as a callback of each(), return "
                      "void, and not be mutable");
        return detail::split_loop(
            *hot_, terms_, nullptr, [&]([[maybe_unused]] detail::Share share, LoopCommands&) {
                if constexpr (valid) Visitor::template each<const Fn>(*hot_, terms_, term_count, fn, &share);
            });
    }
    /// The same for `fn(LoopCommands&, [Entity,] rows...)`.
    template <class Fn> Status each_parallel(Commands& commands, const Fn& fn) const {
        constexpr bool valid = Visitor::template suits_parallel<Fn, LoopCommands&>;
        static_assert(valid,
                      "Tabula: the callback must take LoopCommands& and then the same parameters as a "
                      "callback of each(), return void, and not be mutable");
        return detail::split_loop(
            *hot_, terms_, &commands, [&]([[maybe_unused]] detail::Share share, LoopCommands& own) {
                [[maybe_unused]] auto bound = [&](auto&&... rows) -> decltype(fn(own, rows...)) {
                    fn(own, rows...);
                };
                if constexpr (valid) Visitor::each(*hot_, terms_, term_count, bound, &share);
            });
    }

    /// Calls `fn([span<const Entity>,] span<Row>...)` for each run of matches that lie side by side in
    /// memory, for hand-written SIMD. A run has at most 1,024 rows.
    template <class Fn> Status each_run(Fn fn) const {
        static_assert(!Visitor::any_boxed && !Visitor::any_optional,
                      "Tabula: runs cannot hold optional rows, rows of 256 bytes or more, or rows whose move "
                      "can throw");
        constexpr bool valid = Visitor::template EachRun<Fn>::valid;
        static_assert(valid,
                      "Tabula: the callback must take an optional std::span<const Entity> and then a "
                      "std::span of each of the query's rows in order, and return void or Flow");
        if constexpr (valid) {
            return Visitor::each_run(*hot_, terms_, term_count, fn);
        } else {
            return {};
        }
    }

    /// For `for (auto [entity, position, velocity] : query)`. It is a loop like `each`, until the iterator
    /// ends. An error goes to `WorldOptions::on_error`.
    TABULA_INLINE auto begin() const {
        return std::remove_pointer_t<decltype(detail::query_iterator_for(Args{}))>(*hot_, terms_, term_count);
    }
    /// What the iterator equals after the last match.
    std::default_sentinel_t end() const { return {}; }

    /// How many entities match. It reads no row.
    std::size_t count() const { return detail::Loop(*hot_, terms_, term_count, nullptr).count(); }

    /// Whether the entity is alive and matches.
    bool contains(Entity entity) const { return detail::matches(terms_, term_count, entity); }

    /// The entity's rows if it matches. They are valid as long as those of `World::find`.
    std::optional<Rows> get(Entity entity) const {
        (detail::check_read(*hot_, detail::TermOf<Terms>::reads
                                       ? detail::fingerprint<typename detail::TermOf<Terms>::Row>
                                       : detail::fingerprint<Inactive>),
         ...);
        if (!contains(entity)) return std::nullopt;
        std::byte* rows[Visitor::list_count];
        detail::find_rows(terms_, term_count, entity, rows);
        std::optional<Rows> found;
        auto keep = [&](auto&&... row) { found.emplace(row...); };
        Visitor::one(keep, entity, rows);
        return found;
    }

    /// Calls `fn` as `each` would, for one entity. Fails if that entity does not match.
    template <class Fn> Status update(Entity entity, Fn fn) const {
        constexpr bool valid = Visitor::template Each<Fn>::valid;
        static_assert(valid, "Tabula: the callback must take the same parameters as a callback of each()");
        if (!contains(entity)) return detail::missing_row(*hot_, entity, "this query");
        if (Status allowed = detail::admit(*hot_, terms_, term_count); detail::failed(allowed))
            return allowed;
        detail::LoopLock lock(*hot_, terms_, term_count);
        for (const detail::Term& term : terms_) {
            detail::Page* page = term.writes ? term.table->page_with(entity) : nullptr;
            if (page != nullptr) detail::before_write(*hot_, *term.table, *page, entity.slot());
        }
        std::byte* rows[Visitor::list_count];
        detail::find_rows(terms_, term_count, entity, rows);
        if constexpr (valid) Visitor::one(fn, entity, rows);
        return lock.end();
    }

private:
    friend class World;
    template <class, class, unsigned> friend class detail::Refinable;

    friend class detail::Totals<Query, Args>;

    detail::ViewSpec view_spec() const { return {*hot_, terms_}; }
    template <class Fn> void each_read_only(Fn fn) const {
        Query reader = *this;
        for (detail::Term& term : reader.terms_) term.writes = false;
        reader.each(fn);
    }

    static constexpr bool skips_inactive =
        detail::occurrences<Inactive, typename detail::TermOf<Terms>::Row...> == 0;
    static constexpr unsigned term_count = sizeof...(Terms) + (skips_inactive ? 1 : 0);

    template <class Traits> TABULA_INLINE static detail::Term make_term(detail::HotState& hot) {
        using Row = typename Traits::Row;
        detail::Table* table = hot.tables.find(detail::fingerprint<Row>);
        if (table == nullptr) table = detail::table_for_query(hot, detail::row_type<Row>);
        return {table, Traits::role, Traits::reads, Traits::writes, false};
    }

    explicit Query(detail::HotState& hot) : hot_(&hot), terms_{make_term<detail::TermOf<Terms>>(hot)...} {
        if constexpr (skips_inactive)
            terms_[term_count - 1] = {hot.inactive, detail::Role::excluded, false, false, false};
    }

    detail::HotState* hot_;
    detail::Term terms_[term_count];
};

}  // namespace tabula
