// Compiler hints and the few bit operations that the inline paths share.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <string_view>

#if defined(_MSC_VER) && !defined(__clang__) && (!defined(_MSVC_TRADITIONAL) || _MSVC_TRADITIONAL)
#error "Tabula's macros need the standard preprocessor: compile with /Zc:preprocessor"
#endif

// Marks a function that is called from outside its library. No data is exported, so a game needs no
// dllimport, and is compiled in the same way for static libraries and for DLLs.
#if !defined(_WIN32)
#define TABULA_API __attribute__((visibility("default")))
#elif defined(TABULA_BUILDING_SHARED)
#define TABULA_API __declspec(dllexport)
#else
#define TABULA_API
#endif

#if defined(__GNUC__)
// Inlined even at -O0, which keeps a debug build's loops free of calls.
#define TABULA_INLINE [[gnu::always_inline]] inline
#define TABULA_NOINLINE [[gnu::noinline]]
// It writes nothing, so a call of it keeps nothing from being lifted out of a loop.
#define TABULA_PURE [[gnu::pure]]
#define TABULA_COLD [[gnu::cold, gnu::noinline]]
#else
#define TABULA_INLINE __forceinline
#define TABULA_NOINLINE __declspec(noinline)
#define TABULA_PURE
#define TABULA_COLD __declspec(noinline)
#endif

// At -O2 g++ vectorises a loop over rows only if it may check at run time that they do not overlap, as other
// compilers do by themselves. Before version 12 this attribute also dropped the caller's floating-point
// flags. `flatten` would inline all that the callback calls, which can take minutes.
#if defined(__GNUC__) && __GNUC__ >= 12 && !defined(__clang__) && defined(__OPTIMIZE__)
#define TABULA_PAGE_LOOP [[gnu::noinline, gnu::optimize("vect-cost-model=dynamic")]]
#define TABULA_UNROLL _Pragma("GCC unroll 4")
#else
#define TABULA_PAGE_LOOP TABULA_INLINE
#define TABULA_UNROLL
#endif

namespace tabula::detail {

/// Ends the program with a message. Only for a programmer's error and for exhausted memory.
[[noreturn]] TABULA_API void panic(std::string_view message);

/// std::popcount is a library call on plain x86-64.
TABULA_INLINE constexpr unsigned count_bits(std::uint64_t word) {
#if defined(__x86_64__) && !defined(__POPCNT__)
    word -= (word >> 1) & 0x5555555555555555U;
    word = (word & 0x3333333333333333U) + ((word >> 2) & 0x3333333333333333U);
    return static_cast<unsigned>((((word + (word >> 4)) & 0x0F0F0F0F0F0F0F0FU) * 0x0101010101010101U) >> 56);
#else
    return static_cast<unsigned>(std::popcount(word));
#endif
}

/// `word` must not be zero.
TABULA_INLINE constexpr unsigned lowest_bit(std::uint64_t word) {
#if defined(__GNUC__)
    return static_cast<unsigned>(__builtin_ctzll(word));
#else
    return static_cast<unsigned>(std::countr_zero(word));
#endif
}

/// Spares the caller a test of what is sure to hold.
TABULA_INLINE void assume([[maybe_unused]] bool holds) {
#if defined(__GNUC__)
    if (!holds) __builtin_unreachable();
#endif
}

/// Any address will do.
TABULA_INLINE void prefetch([[maybe_unused]] const void* address, [[maybe_unused]] std::size_t bytes_on = 0) {
#if defined(__GNUC__)
    __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(address) + bytes_on));
#endif
}

/// Folds `value` into `hash`. Checksums are made of this, so it never changes.
constexpr std::uint64_t mix(std::uint64_t hash, std::uint64_t value) {
    hash = (hash + value + 0x632BE59BD9B4E019U) * 0x9E3779B97F4A7C15U;
    return hash ^ (hash >> 29);
}

constexpr std::uint64_t mix(std::uint64_t hash, std::string_view text) {
    for (const char c : text) hash = mix(hash, static_cast<unsigned char>(c));
    return mix(hash, text.size());
}

/// Runs a function when it goes out of scope, unless dismissed first.
template <class Fn> class Finally {
public:
    explicit Finally(Fn fn) : fn_(fn) {}
    Finally(const Finally&) = delete;
    Finally& operator=(const Finally&) = delete;
    ~Finally() {
        if (armed_) fn_();
    }
    void dismiss() { armed_ = false; }

private:
    Fn fn_;
    bool armed_ = true;
};

}  // namespace tabula::detail
