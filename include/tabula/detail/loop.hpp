// A typed loop: the compiled core finds the rows a page at a time, and templates run the user's code on them.
#pragma once

#include <concepts>
#include <cstddef>
#include <span>
#include <type_traits>
#include <utility>

#include <tabula/detail/hot_state.hpp>

namespace tabula {

class Commands;
class LoopCommands;

/// A callback may return this, to end its loop early.
enum class Flow : bool { next, stop };

namespace detail {

inline constexpr unsigned max_terms = 32;
inline constexpr unsigned list_rows = 256;

/// For one table that a loop reads, the address of each row in the current step.
using RowList = std::byte* [list_rows];

/// Some of the pages of a parallel loop, which has already marked them as written.
using Share = std::span<const std::uint32_t>;

class Loop : LoopLock {
public:
    /// `lists` has one entry for each term that reads. Both arrays must outlive the loop.
    TABULA_API Loop(HotState& hot, const Term* terms, unsigned count, RowList* lists,
                    const Share* share = nullptr);

    /// Moves to the next step. In a flat step each list holds the address of offset 0 (null for an
    /// optional table with no rows here) and that of a full page to prefetch, or null. Its rows are those
    /// of the full words from `first_word()` to `end_word()`, and then those at `size()` offsets. In any
    /// other step each list holds `size()` rows.
    TABULA_API bool next();
    /// Moves to the next run of `size()` neighbouring rows; each list holds the address of the first.
    TABULA_API bool next_run();
    /// Moves to the next page that has a match, and hands out no rows.
    TABULA_API bool next_page();
    /// The keys of all the matches in that page. Returns how many there are.
    std::size_t list_page_entities(Entity* entities) const;
    /// Counts the matches that are left.
    TABULA_API std::size_t count();

    TABULA_INLINE std::uint32_t page() const { return join_.index(); }
    TABULA_INLINE bool flat() const { return flat_; }
    TABULA_INLINE unsigned first_word() const { return first_word_; }
    TABULA_INLINE unsigned end_word() const { return end_word_; }
    TABULA_INLINE const std::uint16_t* offsets() const { return offsets_; }
    TABULA_INLINE const KeyPage& keys() const { return *keys_; }
    TABULA_INLINE unsigned size() const { return size_; }
    /// The keys of a step that is not flat, or of a run.
    TABULA_API void list_entities(Entity* entities) const;
    /// The same for their offsets. Returns how many there are.
    std::size_t list_offsets(std::uint16_t* offsets) const;

    /// Call it after the last step.
    TABULA_INLINE Status finish() {
        if (!failed(refusal_)) [[likely]]
            return end_in_any_order();
        end_in_any_order();
        return std::move(refusal_);
    }

private:
    bool move_to_page();
    void note_writing(const Term& term, Page& page);
    bool list_page();
    void choose_prefetches();
    bool take_kept_offsets();
    void take_flat_step();
    void take_listed_step();

    RowList* lists_;
    Status refusal_;
    /// Null unless it runs a share.
    const std::uint32_t* next_shared_;
    const std::uint32_t* last_shared_;
    const KeyPage* keys_ = nullptr;
    unsigned size_ = 0;
    unsigned first_word_ = 0;
    unsigned end_word_ = 0;
    bool flat_ = false;
    /// A bit for each term that reads.
    std::uint32_t reading_ = 0;
    PageJoin join_;
    /// The offsets of the current step, unless it is flat.
    PageMask step_;
    Page* pages_[max_terms];
    const std::uint16_t* offsets_ = nullptr;
    std::uint16_t own_offsets_[page_slots + offsets_slack];
};

/// Cuts a loop into shares, runs them as jobs, and passes their commands on to `commands`.
TABULA_API Status split_loop(HotState& hot, std::span<const Term> terms, Commands* commands,
                             FunctionRef<void(Share, LoopCommands&)> run_share);

/// How a callback gets a required row.
template <class T> struct ByReference {
    using Row = T;
    using Param = T&;
    using ReadOnly = const T&;
    TABULA_INLINE static T& at(T* rows, std::size_t i) { return rows[i]; }
    TABULA_INLINE static T& from(std::byte* row) { return *reinterpret_cast<T*>(row); }
};

/// How a callback gets an optional row.
template <class T> struct ByPointer {
    using Row = T;
    using Param = T*;
    using ReadOnly = const T*;
    TABULA_INLINE static T* at(T* rows, std::size_t i) {
        return rows == nullptr || is_tag<T> ? rows : rows + i;
    }
    TABULA_INLINE static T* from(std::byte* row) { return reinterpret_cast<T*>(row); }
};

/// Calls a callback that may or may not take the key first, and may or may not return a Flow.
template <class Fn, class KeyList, class... Params> struct Callback;
template <class Fn, class... Keys, class... Params> struct Callback<Fn, Types<Keys...>, Params...> {
    static constexpr bool without_key = std::is_invocable_v<Fn&, Params...>;
    static constexpr bool with_key =
        std::conjunction_v<std::bool_constant<!without_key>, std::is_invocable<Fn&, Keys..., Params...>>;

    static constexpr bool returns_flow_or_nothing() {
        if constexpr (without_key || with_key) {
            using Returned =
                typename std::conditional_t<with_key, std::invoke_result<Fn&, Keys..., Params...>,
                                            std::invoke_result<Fn&, Params...>>::type;
            return std::is_void_v<Returned> || std::is_same_v<Returned, Flow>;
        } else {
            return false;
        }
    }
    static constexpr bool valid = returns_flow_or_nothing();
};

// Calls `fn` and returns false from the enclosing function if it asks to stop. This is a macro because
// every layer of functions, even inlined ones, doubles the cost of a loop in a debug build.
#define TABULA_DETAIL_CALL_WITH(...)                           \
    if constexpr (std::is_void_v<decltype(fn(__VA_ARGS__))>) { \
        fn(__VA_ARGS__);                                       \
    } else if (fn(__VA_ARGS__) == Flow::stop) {                \
        return false;                                          \
    }
#define TABULA_DETAIL_CALL(key, rows)      \
    if constexpr (with_key) {              \
        TABULA_DETAIL_CALL_WITH(key, rows) \
    } else {                               \
        TABULA_DETAIL_CALL_WITH(rows)      \
    }

/// The hardware prefetcher loses the trail at each page's end, so a loop fetches the next page as it goes.
template <class Row>
TABULA_INLINE void prefetch_block([[maybe_unused]] const std::byte* cells,
                                  [[maybe_unused]] std::size_t word) {
#if defined(__OPTIMIZE__)
    constexpr std::size_t line = 64;
    if constexpr (row_stride<Row> <= 32) {
        if (cells == nullptr) return;
#pragma GCC unroll 32
        for (std::size_t i = 0; i < row_stride<Row>; ++i)
            prefetch(cells + (word * row_stride<Row> + i) * line);
    }
#endif
}

template <class Args, class Indexes> struct Visitor;

/// The user's side of a loop, for callbacks that take `Args`.
template <class... Args, std::size_t... I> struct Visitor<Types<Args...>, std::index_sequence<I...>> {
    template <class Fn> using Each = Callback<Fn, Types<Entity>, typename Args::Param...>;
    template <class Fn, class... First>
    static constexpr bool suits_parallel =
        requires(const Fn& fn, First... first, typename Args::Param... rows) {
            { fn(first..., rows...) } -> std::same_as<void>;
        } || requires(const Fn& fn, First... first, Entity entity, typename Args::Param... rows) {
            { fn(first..., entity, rows...) } -> std::same_as<void>;
        };
    template <class Fn>
    using EachRun = Callback<Fn, Types<std::span<const Entity>>, std::span<typename Args::Row>...>;
    static constexpr bool any_boxed = (is_boxed<std::remove_const_t<typename Args::Row>> || ...);
    static constexpr bool any_optional = (std::is_pointer_v<typename Args::Param> || ...);
    static constexpr std::size_t list_count = sizeof...(Args) > 0 ? sizeof...(Args) : 1;

    template <class Fn>
    TABULA_INLINE static Status each(HotState& hot, const Term* terms, unsigned count, Fn& fn,
                                     const Share* share = nullptr) {
        RowList lists[list_count];
        Loop loop(hot, terms, count, lists, share);
        while (loop.next()) {
            if (!any_boxed && loop.flat()) {
                if (!flat(fn, loop, lists, reinterpret_cast<typename Args::Row*>(lists[I][0])...)) break;
            } else if (!listed(fn, loop, lists)) {
                break;
            }
        }
        return loop.finish();
    }

    template <class Fn> static Status each_run(HotState& hot, const Term* terms, unsigned count, Fn& fn) {
        RowList lists[list_count];
        Loop loop(hot, terms, count, lists);
        while (loop.next_run() && run(fn, loop, lists)) {
        }
        return loop.finish();
    }

    template <class Fn> TABULA_INLINE static bool one(Fn& fn, Entity entity, std::byte* const* rows) {
        constexpr bool with_key = Each<Fn>::with_key;
        TABULA_DETAIL_CALL(entity, Args::from(rows[I])...)
        return true;
    }

private:
    template <class Fn>
    TABULA_PAGE_LOOP static bool flat(Fn& fn, const Loop& loop, [[maybe_unused]] const RowList* lists,
                                      typename Args::Row*... rows) {
        constexpr bool with_key = Each<Fn>::with_key;
        const KeyPage& keys = loop.keys();
        for (std::size_t word = loop.first_word(), end = loop.end_word(); word != end; ++word) {
            (prefetch_block<std::remove_const_t<typename Args::Row>>(lists[I][1], word), ...);
            TABULA_UNROLL
            for (std::size_t i = word * 64, left = 64; left != 0; ++i, --left) {
                TABULA_DETAIL_CALL(keys.entity(static_cast<unsigned>(i)), Args::at(rows, i)...)
            }
        }
        const std::uint16_t* const end = loop.offsets() + loop.size();
        TABULA_UNROLL
        for (const std::uint16_t* offset = loop.offsets(); offset != end; ++offset) {
            const std::size_t i = *offset;
            TABULA_DETAIL_CALL(keys.entity(static_cast<unsigned>(i)), Args::at(rows, i)...)
        }
        return true;
    }

    template <class Fn> TABULA_INLINE static bool listed(Fn& fn, const Loop& loop, const RowList* lists) {
        constexpr bool with_key = Each<Fn>::with_key;
        alignas(Entity) std::byte storage[with_key ? list_rows * sizeof(Entity) : sizeof(Entity)];
        auto* entities = reinterpret_cast<Entity*>(storage);
        if constexpr (with_key) loop.list_entities(entities);
        for (std::size_t i = 0, size = loop.size(); i < size; ++i) {
            TABULA_DETAIL_CALL(entities[i], Args::from(lists[I][i])...)
        }
        return true;
    }

    template <class Fn> static bool run(Fn& fn, const Loop& loop, const RowList* lists) {
        constexpr bool with_key = EachRun<Fn>::with_key;
        alignas(Entity) std::byte storage[with_key ? page_slots * sizeof(Entity) : sizeof(Entity)];
        auto* entities = reinterpret_cast<Entity*>(storage);
        if constexpr (with_key) loop.list_entities(entities);
        TABULA_DETAIL_CALL(std::span<const Entity>(entities, loop.size()),
                           std::span(&Args::from(lists[I][0]), loop.size())...)
        return true;
    }
};

template <class... Args>
Visitor<Types<Args...>, std::index_sequence_for<Args...>> visitor_for(Types<Args...>);

}  // namespace detail
}  // namespace tabula
