// Queries with conditions, orders and joins.
#pragma once

#include <cstddef>
#include <string>
#include <utility>

#include <tabula/condition.hpp>
#include <tabula/detail/cursor.hpp>
#include <tabula/totals.hpp>

namespace tabula {

/// The left column refers to the right row: it holds the entity or, if it was declared with
/// `World::reference`, the target's unique value.
inline detail::JoinOn on(detail::ColumnArg reference) {
    return {detail::Clause::on_reference, 1, {reference.node}};
}
/// The right column refers to the left row.
inline detail::JoinOn referring(detail::ColumnArg reference) {
    return {detail::Clause::on_referrers, 1, {reference.node}};
}
/// The columns are equal.
inline detail::JoinOn on(detail::ColumnArg left, detail::ColumnArg right) {
    return {detail::Clause::on_equal, 2, {left.node, right.node}};
}

/// The points are at most `radius` apart, which is a number or a column of either side.
template <class Radius> detail::JoinOn in_range(const Point& left, const Point& right, const Radius& radius) {
    detail::JoinOn made{
        detail::Clause::on_distance,
        7,
        {left.axes[0], left.axes[1], left.axes[2], right.axes[0], right.axes[1], right.axes[2]}};
    if constexpr (std::is_arithmetic_v<Radius>) {
        made.operands[6] = detail::value_node(radius);
    } else {
        made.operands[6] = detail::ColumnArg(radius);
    }
    return made;
}

/// Of the right points that are in range, the `count` nearest: nearest first, and then by slot. An entity is
/// not its own nearest. `radius` is a number or a column of the left side.
template <class Radius>
detail::JoinOn nearest_in_range(const Point& left, const Point& right, const Radius& radius,
                                std::size_t count = 1) {
    detail::JoinOn made = in_range(left, right, radius);
    made.clause = detail::Clause::on_nearest;
    made.operands[made.size++] = detail::value_node(static_cast<double>(count));
    return made;
}

template <class Args, unsigned Sides> class View;

namespace detail {

template <class... Args> Types<ByPointer<typename Args::Row>...> as_pointers(Types<Args...>);

/// The arguments of a join: `All`, which remember that they are those of `Left` and then those of the query
/// `Right`.
template <class Left, class Right, class All> struct JoinedArgs : All {};

/// What queries and views have in common. Each refinement gives a new view, and applies to the rows that
/// the ones before it give.
template <class Self, class ArgList, unsigned Sides> class Refinable : public Totals<Self, ArgList> {
    using Same = View<ArgList, Sides>;
    template <class Right, class Given = Right>
    using Joined = View<JoinedArgs<ArgList, Right, decltype(ArgList{} + Given{})>, Sides + 1>;

public:
    /// The keys of the matches, in their order.
    std::vector<Entity> entities() const {
        static_assert(Sides == 1,
                      "Tabula: a match of a join has several entities, so collect them in each()");
        std::vector<Entity> keys;
        [&]<class... Args>(Types<Args...>) {
            static_cast<const Self&>(*this).each_read_only(
                [&](Entity entity, typename Args::ReadOnly...) { keys.push_back(entity); });
        }(ArgList{});
        return keys;
    }

    /// The rows for which the condition is true.
    template <std::size_t N> Same where(const Expression<N>& condition) const {
        return with(condition.nodes, Clause::where);
    }

    /// The same for a lambda that takes what a callback of `each` does, with the rows as const. It uses no
    /// index, and must only read: it is asked in any order, before the first callback.
    template <Lambda Fn> Same where(Fn condition) const {
        return with_lambda<true>(condition, Clause::where);
    }

    /// From the lowest key up. A second order breaks the ties of the first, and slot order breaks the rest.
    /// NULL is the lowest.
    template <std::size_t N> Same order_by(const Expression<N>& key) const {
        return with(key.nodes, Clause::ascending);
    }
    /// The same from the highest down.
    template <std::size_t N> Same order_by_descending(const Expression<N>& key) const {
        return with(key.nodes, Clause::descending);
    }
    /// The same for a plain column.
    Same order_by(ColumnArg key) const { return with({&key.node, 1}, Clause::ascending); }
    /// The same for a plain column, from the highest down.
    Same order_by_descending(ColumnArg key) const { return with({&key.node, 1}, Clause::descending); }
    /// The same for the key that such a lambda gives: a number, an enum, an entity, a text or an optional of
    /// one.
    template <Lambda Fn> Same order_by(Fn key) const { return with_lambda<false>(key, Clause::ascending); }
    /// The same from the highest down.
    template <Lambda Fn> Same order_by_descending(Fn key) const {
        return with_lambda<false>(key, Clause::descending);
    }
    /// The first `count` rows.
    Same limit(std::size_t count) const { return with(operand(count).nodes, Clause::limit); }

    /// The rows that are at most `radius` from the centre.
    Same within(const Point& point, Place centre, double radius) const {
        return around(Clause::within, point, centre, radius);
    }
    /// The rows from `low` to `high` along every axis, edges included.
    Same within_box(const Point& point, Place low, Place high) const {
        return around(Clause::box, point, low, high.x, high.y, high.z);
    }
    /// The `count` nearest within `range`, nearest first and then by slot.
    Same nearest(const Point& point, Place centre, double range, std::size_t count = 1) const {
        return around(Clause::nearest, point, centre, range, static_cast<double>(count));
    }

    /// The rows that have this entity in `parent`, a column that holds each entity's parent.
    Same children_of(ColumnArg parent, Entity entity) const {
        return where(Expression<1>{{parent.node}} == entity);
    }
    /// The entity's ancestors, from its parent up.
    Same ancestors_of(ColumnArg parent, Entity entity) const {
        const Node operands[] = {parent.node, value_node(entity)};
        return with(operands, Clause::ancestors);
    }
    /// By depth, so that every entity comes after its parent.
    Same parents_first(ColumnArg parent) const { return with({&parent.node, 1}, Clause::parents_first); }

    /// Each row with each of its matches in `right`, which come in slot order unless the nearest are asked
    /// for. `right` is a query, perhaps with `where` and `within`.
    template <class Other, class Theirs>
    Joined<Theirs> join(const Refinable<Other, Theirs, 1>& right, const JoinOn& how) const {
        return Joined<Theirs>([&] { return joined(right.spec(), how, false); });
    }
    /// The same, but a row with no match comes once. The callback gets the right rows as pointers.
    template <class Other, class Theirs>
    auto left_join(const Refinable<Other, Theirs, 1>& right, const JoinOn& how) const {
        return Joined<Theirs, decltype(as_pointers(Theirs{}))>(
            [&] { return joined(right.spec(), how, true); });
    }

    /// The first match's key (of a join, the first query's), or null.
    Entity first() const { return first_match(spec()); }
    /// Whether anything matches.
    bool exists() const { return static_cast<bool>(first()); }

    /// The plan, with a line for each step, as SQL's EXPLAIN gives it. For a view that cannot run, the error.
    std::string explain() const { return detail::explain(spec(), false); }
    /// The same as EXPLAIN ANALYZE: it finds the matches, and adds the way, the rows and the time of each
    /// step.
    std::string explain_analyze() const { return detail::explain(spec(), true); }

private:
    template <class, class, unsigned> friend class Refinable;

    ViewSpec spec() const { return static_cast<const Self&>(*this).view_spec(); }

    Same with(std::span<const Node> operands, Clause clause) const {
        Same refined([&] { return spec(); });
        refined.spec_.add(operands, clause);
        return refined;
    }
    template <bool IsCondition, class Fn> Same with_lambda(const Fn& fn, Clause clause) const {
        using Over = decltype(lambda_over<Sides>(ArgList{}));
        static_assert(Over::template suits<Fn>,
                      "Tabula: the lambda must take one Entity for each joined query or none, then the rows "
                      "in order as const, and not be mutable");
        Same refined([&] { return spec(); });
        if constexpr (Over::template suits<Fn>) Over::template add_to<Fn, IsCondition>(refined.spec_, fn);
        refined.spec_.add(clause);
        return refined;
    }
    template <class... Numbers>
    TABULA_INLINE Same around(Clause clause, const Point& point, Place place, Numbers... more) const {
        Same refined([&] { return spec(); });
        refined.spec_.add(clause, point.axes[0], point.axes[1], point.axes[2], value_node(place.x),
                          value_node(place.y), value_node(place.z), value_node(more)...);
        return refined;
    }
    ViewSpec joined(const ViewSpec& right, const JoinOn& how, bool left_join) const {
        static_assert(Sides < max_sides, "Tabula: a join has at most 8 queries");
        ViewSpec both = spec();
        both.join(right, left_join);
        both.add({how.operands, how.size}, how.clause);
        return both;
    }
};

template <class Args, class Indexes, class Sides> struct ViewVisitor;

template <class... Args, std::size_t... I, std::size_t... S>
struct ViewVisitor<Types<Args...>, std::index_sequence<I...>, std::index_sequence<S...>> {
    template <std::size_t> using Key = Entity;
    template <class Fn> using Each = Callback<Fn, Types<Key<S>...>, typename Args::Param...>;

    template <class Fn> static Status each(const ViewSpec& spec, Fn& fn) {
        RowList lists[sizeof...(Args) + 1];
        ViewLoop loop(spec, lists);
        loop.find_matches();
        return visit(loop, lists, fn);
    }

    template <class Fn> TABULA_INLINE static Status visit(ViewLoop& loop, const RowList* lists, Fn& fn) {
        while (loop.next() && call_back(fn, loop, lists)) {
        }
        return loop.finish();
    }

    template <class Fn>
    TABULA_INLINE static bool call_back(Fn& fn, const ViewLoop& loop, [[maybe_unused]] const RowList* lists) {
        constexpr bool with_key = Each<Fn>::with_key;
        alignas(Entity)
            std::byte storage[with_key ? sizeof...(S) * list_rows * sizeof(Entity) : sizeof(Entity)];
        auto* entities = reinterpret_cast<Entity*>(storage);
        if constexpr (with_key) (loop.list_entities(S, entities + S * list_rows), ...);
        if constexpr (sizeof...(S) == 1 && !(is_boxed<std::remove_const_t<typename Args::Row>> || ...)) {
            if (loop.flat_slots() != nullptr)
                return call_back_flat(fn, loop, entities,
                                      reinterpret_cast<typename Args::Row*>(lists[I][0])...);
        }
        return call_back_listed(fn, loop, entities, lists);
    }

    // In functions of their own, so that no call nearby drives the callback's sums out of their registers.

    template <class Fn>
    TABULA_PAGE_LOOP static bool call_back_listed(Fn& fn, const ViewLoop& loop,
                                                  [[maybe_unused]] Entity* entities,
                                                  [[maybe_unused]] const RowList* lists) {
        constexpr bool with_key = Each<Fn>::with_key;
        for (std::size_t i = 0, size = loop.size(); i < size; ++i) {
            TABULA_DETAIL_CALL(entities[S * list_rows + i]..., Args::from(lists[I][i])...)
        }
        return true;
    }

    template <class Fn>
    TABULA_PAGE_LOOP static bool call_back_flat(Fn& fn, const ViewLoop& loop,
                                                [[maybe_unused]] Entity* entities,
                                                typename Args::Row*... rows) {
        constexpr bool with_key = Each<Fn>::with_key;
        [[maybe_unused]] const std::uint32_t* const slots = loop.flat_slots();
        for (std::size_t i = 0, size = loop.size(); i < size; ++i) {
            TABULA_DETAIL_CALL(entities[i], Args::at(rows, offset_of(slots[i]))...)
        }
        return true;
    }
};

template <unsigned Sides, class... Args>
ViewVisitor<Types<Args...>, std::index_sequence_for<Args...>, std::make_index_sequence<Sides>>
    view_visitor_for(Types<Args...>);

/// @cond
/// Hands out the left rows of a join as a view of their own would, each with its group.
template <class Left, class Right, class All, unsigned Sides>
struct GroupVisitor<JoinedArgs<Left, Right, All>, Sides> {
    using Visitor = decltype(view_visitor_for<Sides - 1>(Left{}));
    using Group = JoinedGroup<Right>;

    template <class Fn> struct WithGroup {
        template <class... Given>
        auto operator()(Given&&... given) -> std::invoke_result_t<Fn&, Given..., const Group&> {
            const Group group(keys, terms, loop.group(next++));
            return fn(std::forward<Given>(given)..., group);
        }

        Fn& fn;
        const ViewLoop& loop;
        const Keys& keys;
        std::span<const Term> terms;
        std::size_t next = 0;
    };
    template <class Fn> static constexpr bool suits = Visitor::template Each<WithGroup<Fn>>::valid;

    template <class Fn> static Status each(const ViewSpec& spec, Fn& fn) {
        RowList lists[count_of(Left{}) + 1];
        ViewLoop loop(spec, lists);
        loop.find_matches();
        loop.gather_groups();
        WithGroup<Fn> with_group{fn, loop, *spec.hot_state().keys, loop.group_terms()};
        return Visitor::visit(loop, lists, with_group);
    }

private:
    template <class... Args> static constexpr std::size_t count_of(Types<Args...> /*args*/) {
        return sizeof...(Args);
    }
};
/// @endcond

}  // namespace detail

/// A refined query. Making one allocates nothing and reads nothing, so write it where it is used: the
/// world keeps its plan. Use `auto` for its type.
template <class Args, unsigned Sides> class View : public detail::Refinable<View<Args, Sides>, Args, Sides> {
public:
    /// Calls `fn([Entity...,] rows...)` for each match: the rows of each joined query in turn, after one key
    /// for each query or none. The matches are fixed before the first call.
    template <class Fn> Status each(Fn fn) const {
        using Visitor = decltype(detail::view_visitor_for<Sides>(Args{}));
        constexpr bool valid = Visitor::template Each<Fn>::valid;
        static_assert(
            valid,
            "Tabula: the callback must take one Entity for each joined query or none, then each query's "
            "rows in order (pointers after a left join), and return void or Flow");
        if constexpr (valid) {
            return Visitor::each(spec_, fn);
        } else {
            return {};
        }
    }

    /// For a join. Calls `fn([Entity...,] left rows..., group)` once for each left row that has a match, or
    /// for every one after a left join. `group` is a `JoinedGroup`, with that row's matches in the last query
    /// that was joined.
    template <class Fn> Status each_group(Fn fn) const {
        static_assert(Sides > 1, "Tabula: each_group is for a join");
        constexpr bool valid = detail::GroupVisitor<Args, Sides>::template suits<Fn>;
        static_assert(
            valid,
            "Tabula: the callback must take one Entity for each left query or none, then the left rows, then "
            "const auto& for the group, and return void or Flow");
        if constexpr (valid) {
            return detail::GroupVisitor<Args, Sides>::each(spec_, fn);
        } else {
            return {};
        }
    }

    /// For `for (auto [key, other_key, row, other_row] : view)`: a key for each joined query, and then the
    /// rows. It is a loop like `each`, until the iterator ends. An error goes to `WorldOptions::on_error`.
    TABULA_INLINE auto begin() const {
        return std::remove_pointer_t<decltype(detail::view_iterator_for<Sides>(Args{}))>(spec_);
    }
    /// What the iterator equals after the last match.
    std::default_sentinel_t end() const { return {}; }

    /// How many matches there are.
    std::size_t count() const { return detail::ViewLoop(spec_, nullptr).find_matches(); }

private:
    friend class detail::Totals<View, Args>;
    template <class, class, unsigned> friend class detail::Refinable;

    /// A function makes the spec in its place, which spares a copy.
    template <class Make>
        requires std::is_invocable_v<Make&>
    explicit View(Make make_spec) : spec_(make_spec()) {}
    const detail::ViewSpec& view_spec() const { return spec_; }
    template <class Fn> void each_read_only(Fn fn) const {
        View reader = *this;
        reader.spec_.make_read_only();
        reader.each(fn);
    }

    detail::ViewSpec spec_;
};

}  // namespace tabula
