// The slots have two ranges: the state's from zero, and those of local entities from 2^31.
//
// Whatever is kept for each page is so kept in two arrays. Finding a page of the state costs no more than
// with one, since the other is looked at only after a miss.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include <tabula/detail/config.hpp>

namespace tabula::detail {

enum class KeyRange : std::uint8_t { state, local };

/// Its indexes run from zero and from `FirstLocal`. An element that was never set is `T{}`.
template <class T, std::uint32_t FirstLocal> class TwoRangeArray {
public:
    TwoRangeArray() = default;
    TwoRangeArray(const TwoRangeArray&) = delete;
    TwoRangeArray& operator=(const TwoRangeArray&) = delete;
    ~TwoRangeArray() { clear(); }

    /// For elements that are cheap to copy.
    TABULA_INLINE T get(std::uint32_t index) const {
        if (index < state_size_) [[likely]]
            return state_[index];
        return index - FirstLocal < local_size_ ? local_[index - FirstLocal] : T{};
    }
    /// Null if there is no room for the element yet.
    TABULA_INLINE T* find(std::uint32_t index) const {
        if (index < state_size_) [[likely]]
            return state_ + index;
        return index - FirstLocal < local_size_ ? local_ + (index - FirstLocal) : nullptr;
    }
    /// It makes room, which may move the other elements.
    T& operator[](std::uint32_t index) {
        if (T* const found = find(index)) return *found;
        return index < FirstLocal ? grow(state_, state_size_, index)
                                  : grow(local_, local_size_, index - FirstLocal);
    }

    /// The first index from `from` on that has room, or 2^32 - 1.
    std::uint32_t next_with_room(std::uint32_t from) const {
        if (find(from) != nullptr) return from;
        return from < FirstLocal && local_size_ != 0 ? FirstLocal : 0xFFFFFFFF;
    }
    std::size_t bytes() const { return (std::size_t{state_size_} + local_size_) * sizeof(T); }

    /// Frees its memory.
    void clear() {
        delete[] std::exchange(state_, nullptr);
        delete[] std::exchange(local_, nullptr);
        state_size_ = local_size_ = 0;
    }
    void swap_state(TwoRangeArray& other) noexcept {
        std::swap(state_, other.state_);
        std::swap(state_size_, other.state_size_);
    }

private:
    TABULA_NOINLINE static T& grow(T*& elements, std::uint32_t& size, std::uint32_t index) {
        const std::uint32_t doubled = 2 * size < FirstLocal ? 2 * size : FirstLocal;
        const std::uint32_t new_size = index < doubled ? doubled : index + 1;
        T* const grown = new T[new_size]();
        for (std::uint32_t i = 0; i < size; ++i) grown[i] = std::move(elements[i]);
        delete[] std::exchange(elements, grown);
        size = new_size;
        return elements[index];
    }

    // Plain pointers, because a debug build would call the functions of anything else.
    T* state_ = nullptr;
    std::uint32_t state_size_ = 0;
    std::uint32_t local_size_ = 0;
    T* local_ = nullptr;
};

}  // namespace tabula::detail
