// The iterators of range-for.
//
// An iterator holds only what each step needs, so that the compiler keeps it in registers. The loop behind
// it, with its lock, lies in a cursor that the thread keeps for the next time.
#pragma once

#include <iterator>
#include <tuple>

#include <tabula/detail/view_spec.hpp>

namespace tabula::detail {

struct LoopCursor;
struct ViewCursor;

/// Some matches in one page. There is at least one.
struct Stretch {
    const std::uint16_t* offsets;
    const std::uint16_t* end;
    const KeyPage* keys;
    /// For each table that is read: if it is flat the address of offset 0, and else that of each row.
    const RowList* lists;
    bool is_flat;
};

TABULA_API LoopCursor* open_cursor(HotState& hot, const Term* terms, unsigned count);
/// Null at the end. It is valid until the next call.
TABULA_API const Stretch* next_stretch(LoopCursor* cursor);
TABULA_API void close_cursor(LoopCursor* cursor);

/// Some matches of a view.
struct ViewStretch {
    unsigned size;
    const RowList* lists;
    const Keys* keys;
    /// For each side.
    const std::uint32_t* slots[max_sides];
};

TABULA_API ViewCursor* open_cursor(const ViewSpec& spec);
TABULA_API const ViewStretch* next_stretch(ViewCursor* cursor);
TABULA_API void close_cursor(ViewCursor* cursor);

/// Closes its cursor. It cannot be moved, so that it ends within the callback in which it was made.
template <class Cursor> class OpenCursor {
public:
    TABULA_INLINE explicit OpenCursor(Cursor* cursor) : cursor_(cursor) {}
    OpenCursor(const OpenCursor&) = delete;
    OpenCursor& operator=(const OpenCursor&) = delete;
    TABULA_INLINE ~OpenCursor() { close_cursor(cursor_); }

    TABULA_INLINE auto next() const { return next_stretch(cursor_); }

private:
    Cursor* cursor_;
};

template <class Args, class Indexes> class QueryIterator;

/// A row's address is a base plus its offset times its size. Where rows do not lie like that, each is a
/// stretch of its own with a base to suit, so the usual step has nothing to test but its end.
template <class... Args, std::size_t... I> class QueryIterator<Types<Args...>, std::index_sequence<I...>> {
public:
    using value_type = std::tuple<Entity, typename Args::Param...>;

    TABULA_INLINE QueryIterator(HotState& hot, const Term* terms, unsigned count)
        : cursor_(open_cursor(hot, terms, count)) {
        start_stretch();
    }

    TABULA_INLINE value_type operator*() const {
        const std::size_t offset = *offset_;
        return {stretch_->keys->entity(static_cast<unsigned>(offset)),
                Args::from(address<Args>(I, offset))...};
    }
    TABULA_INLINE QueryIterator& operator++() {
        if (++offset_ == end_) [[unlikely]]
            offset_ != stretch_->end ? take_listed_row() : start_stretch();
        return *this;
    }
    TABULA_INLINE bool operator==(std::default_sentinel_t /*end*/) const { return stretch_ == nullptr; }

private:
    template <class Arg>
    static constexpr std::size_t size_of = is_tag<typename Arg::Row> ? 0 : sizeof(typename Arg::Row);

    template <class Arg> TABULA_INLINE std::byte* address(std::size_t table, std::size_t offset) const {
        if (std::is_pointer_v<typename Arg::Param> && is_absent_[table]) return nullptr;
        return reinterpret_cast<std::byte*>(bases_[table] + offset * size_of<Arg>);
    }
    TABULA_INLINE void set_base(std::size_t table, const std::byte* row, std::size_t distance) {
        bases_[table] = reinterpret_cast<std::uintptr_t>(row) - distance;
        is_absent_[table] = row == nullptr;
    }

    TABULA_INLINE void start_stretch() {
        stretch_ = cursor_.next();
        if (stretch_ == nullptr) return;
        offset_ = stretch_->offsets;
        if (!stretch_->is_flat) return take_listed_row();
        end_ = stretch_->end;
        (set_base(I, stretch_->lists[I][0], 0), ...);
    }
    TABULA_INLINE void take_listed_row() {
        end_ = offset_ + 1;
        (set_base(I, stretch_->lists[I][offset_ - stretch_->offsets], *offset_ * size_of<Args>), ...);
    }

    OpenCursor<LoopCursor> cursor_;
    const Stretch* stretch_ = nullptr;
    const std::uint16_t* offset_ = nullptr;
    const std::uint16_t* end_ = nullptr;
    std::uintptr_t bases_[sizeof...(Args) + 1] = {};
    bool is_absent_[sizeof...(Args) + 1] = {};
};

template <class... Args>
QueryIterator<Types<Args...>, std::index_sequence_for<Args...>>* query_iterator_for(Types<Args...>);

template <class Args, class Indexes, class Sides> class ViewIterator;

template <class... Args, std::size_t... I, std::size_t... S>
class ViewIterator<Types<Args...>, std::index_sequence<I...>, std::index_sequence<S...>> {
    template <std::size_t> using Key = Entity;

public:
    using value_type = std::tuple<Key<S>..., typename Args::Param...>;

    TABULA_INLINE explicit ViewIterator(const ViewSpec& spec) : cursor_(open_cursor(spec)) {
        start_stretch();
    }

    TABULA_INLINE value_type operator*() const {
        return {key_at(*stretch_->keys, stretch_->slots[S][at_])..., Args::from(lists_[I][at_])...};
    }
    TABULA_INLINE ViewIterator& operator++() {
        if (++at_ == size_) [[unlikely]]
            start_stretch();
        return *this;
    }
    TABULA_INLINE bool operator==(std::default_sentinel_t /*end*/) const { return stretch_ == nullptr; }

private:
    TABULA_INLINE void start_stretch() {
        stretch_ = cursor_.next();
        if (stretch_ == nullptr) return;
        lists_ = stretch_->lists;
        size_ = stretch_->size;
        at_ = 0;
    }

    OpenCursor<ViewCursor> cursor_;
    const ViewStretch* stretch_ = nullptr;
    const RowList* lists_ = nullptr;
    std::size_t at_ = 0;
    std::size_t size_ = 0;
};

template <unsigned Sides, class... Args>
ViewIterator<Types<Args...>, std::index_sequence_for<Args...>, std::make_index_sequence<Sides>>*
    view_iterator_for(Types<Args...>);

}  // namespace tabula::detail
