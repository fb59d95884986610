// Lets a kernel use the wider vectors of the processor that it finds itself on.
//
// The library is built for any x86-64, and such a kernel a second time for those with AVX2. That build has no
// fused multiply-add, so both give the same bits. MinGW does not align the stack for it.
#pragma once

#include <tabula/detail/config.hpp>

#if defined(__GNUC__) && defined(__x86_64__) && !defined(_WIN32) && !defined(TABULA_NO_AVX2)
#define TABULA_AVX2 [[gnu::target("avx2,bmi,bmi2,popcnt")]]
#endif

namespace tabula::detail {

#ifdef TABULA_AVX2
TABULA_INLINE bool has_avx2() {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
}

template <class Kernel> TABULA_AVX2 [[gnu::flatten]] auto with_avx2(const Kernel& kernel) { return kernel(); }
#endif

/// Returns `kernel()`. All that it calls is inlined into it, so it should call little.
template <class Kernel> TABULA_INLINE auto with_wide_vectors(const Kernel& kernel) {
#ifdef TABULA_AVX2
    if (has_avx2()) return with_avx2(kernel);
#endif
    return kernel();
}

}  // namespace tabula::detail
