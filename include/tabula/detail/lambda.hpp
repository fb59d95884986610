// A lambda in `where` or `order_by`.
//
// Making a view allocates nothing, so the closure's bytes are copied into values of its own. A template that
// the core calls for each batch puts them together again. So a lambda is a step of the plan like any other,
// and needs no plan of its own.
#pragma once

#include <tabula/detail/view_spec.hpp>

namespace tabula::detail {

/// What a callback that only reads gets, in place of what `Arg` gives.
template <class Arg>
using ReadOnlyArg =
    std::conditional_t<std::is_pointer_v<typename Arg::Param>, ByPointer<const typename Arg::Row>,
                       ByReference<const typename Arg::Row>>;

template <class Args, class Indexes, class Sides> struct LambdaOver;

template <class... Args, std::size_t... I, std::size_t... S>
struct LambdaOver<Types<Args...>, std::index_sequence<I...>, std::index_sequence<S...>> {
    template <std::size_t> using Key = Entity;
    template <class Fn> using Takes = Callback<const Fn, Types<Key<S>...>, typename Args::ReadOnly...>;
    template <class Fn> static constexpr bool suits = Takes<Fn>::with_key || Takes<Fn>::without_key;

    /// The nodes are the runner, the words of the closure, and one that says whether it takes keys.
    template <class Fn, bool IsCondition> static void add_to(ViewSpec& spec, const Fn& fn) {
        constexpr bool fits = std::is_trivially_copy_constructible_v<Fn> &&
                              std::is_trivially_destructible_v<Fn> &&
                              sizeof(Fn) <= max_closure_words * sizeof(std::uint64_t);
        static_assert(fits,
                      "Tabula: a view holds a copy of its lambda in up to 128 plain bytes. Capture strings "
                      "and containers by reference");
        if constexpr (fits) {
            std::uint64_t words[1 + (sizeof(Fn) + 7) / 8] = {
                reinterpret_cast<std::uintptr_t>(&run<Fn, IsCondition>)};
            if constexpr (!std::is_empty_v<Fn>) std::memcpy(words + 1, std::addressof(fn), sizeof(Fn));
            for (const std::uint64_t word : words) spec.add(operand(static_cast<std::int64_t>(word)).nodes);
            const Node last = {
                Node::Kind::lambda, ValueType::null, 0, Takes<Fn>::with_key ? 1U : 0U, {nullptr}};
            spec.add({&last, 1});
        }
    }

private:
    template <class Fn, bool IsCondition> static bool run(const LambdaBatch& batch) {
        alignas(Fn) std::byte closure[sizeof(Fn)];
        std::memcpy(closure, batch.closure, sizeof(Fn));
        const Fn& fn = *std::launder(reinterpret_cast<const Fn*>(closure));
        const auto call = [&]([[maybe_unused]] std::size_t at) -> decltype(auto) {
            if constexpr (Takes<Fn>::with_key) {
                return fn(Entity::from_id(batch.keys[S][at])...,
                          ReadOnlyArg<Args>::from(batch.rows[I][at])...);
            } else {
                return fn(ReadOnlyArg<Args>::from(batch.rows[I][at])...);
            }
        };
        for (unsigned i = 0; i < batch.size; ++i) {
            const std::size_t at = batch.picked != nullptr ? batch.picked[i] : i;
            if constexpr (IsCondition) {
                batch.truths[i] = call(at) ? 1 : 0;
            } else {
                batch.give(i, value_node(call(at)));
            }
        }
        return IsCondition;
    }
};

template <unsigned Sides, class... Args>
LambdaOver<Types<Args...>, std::index_sequence_for<Args...>, std::make_index_sequence<Sides>> lambda_over(
    Types<Args...>);

/// Whatever is called, and is no column.
template <class T>
concept Lambda = !IsExpression<T> && !std::is_convertible_v<T, ColumnArg>;

}  // namespace tabula::detail
