// Help for the few hot loops that compilers do not vectorise by themselves.
#pragma once

#include <array>
#include <cstddef>

#include <tabula/detail/config.hpp>

#if defined(__SSE2__) || defined(_M_X64)
#define TABULA_SSE2
#include <emmintrin.h>
#endif

namespace tabula::detail {

/// Calls `fn(i)` for each i below `count`. At -O2 g++ unrolls and vectorises only loops of a constant length.
/// No call may read what another writes through a pointer.
template <class Fn> TABULA_INLINE void in_blocks(std::size_t count, Fn fn) {
    constexpr std::size_t block = 16;
    std::size_t first = 0;
    for (; first + block <= count; first += block) {
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC ivdep
#pragma GCC unroll 4
#endif
        for (std::size_t i = 0; i < block; ++i) fn(first + i);
    }
    for (std::size_t i = 0; i < count % block; ++i) fn(first + i);
}

/// Calls `fn(position)` for each bit that is set, from the lowest up.
template <class Fn> TABULA_INLINE void each_bit(std::uint64_t bits, Fn fn) {
    for (; bits != 0; bits &= bits - 1) fn(lowest_bit(bits));
}

template <class T> struct Four {
    std::array<T, 4> lanes;

    static Four of(T a, T b, T c, T d) { return {{a, b, c, d}}; }
    static Four all(T value) { return of(value, value, value, value); }
    static Four at(const T* first) { return of(first[0], first[1], first[2], first[3]); }

    Four operator+(Four other) const {
        return with(other, [](T a, T b) { return a + b; });
    }
    Four operator-(Four other) const {
        return with(other, [](T a, T b) { return a - b; });
    }
    Four operator*(Four other) const {
        return with(other, [](T a, T b) { return a * b; });
    }
    /// A bit for each lane.
    unsigned at_most(Four other) const {
        unsigned bits = 0;
        for (std::size_t i = 0; i < 4; ++i) bits |= (lanes[i] <= other.lanes[i] ? 1U : 0U) << i;
        return bits;
    }

private:
    template <class Fn> Four with(Four b, Fn fn) const {
        return of(fn(lanes[0], b.lanes[0]), fn(lanes[1], b.lanes[1]), fn(lanes[2], b.lanes[2]),
                  fn(lanes[3], b.lanes[3]));
    }
};

#ifdef TABULA_SSE2
template <> struct Four<float> {
    __m128 lanes;

    static Four of(float a, float b, float c, float d) { return {_mm_setr_ps(a, b, c, d)}; }
    static Four all(float value) { return {_mm_set1_ps(value)}; }
    static Four at(const float* first) { return {_mm_loadu_ps(first)}; }

    Four operator+(Four other) const { return {_mm_add_ps(lanes, other.lanes)}; }
    Four operator-(Four other) const { return {_mm_sub_ps(lanes, other.lanes)}; }
    Four operator*(Four other) const { return {_mm_mul_ps(lanes, other.lanes)}; }
    unsigned at_most(Four other) const {
        return static_cast<unsigned>(_mm_movemask_ps(_mm_cmple_ps(lanes, other.lanes)));
    }
};
#endif

}  // namespace tabula::detail
