// Integer arithmetic that says when it overflows. `result` is meaningful only if it does not.
#pragma once

#include <cstdint>

namespace tabula::detail {

inline bool add_overflows(std::int64_t a, std::int64_t b, std::int64_t& result) {
    result = static_cast<std::int64_t>(static_cast<std::uint64_t>(a) + static_cast<std::uint64_t>(b));
    return ((a ^ result) & (b ^ result)) < 0;
}

inline bool subtract_overflows(std::int64_t a, std::int64_t b, std::int64_t& result) {
    result = static_cast<std::int64_t>(static_cast<std::uint64_t>(a) - static_cast<std::uint64_t>(b));
    return ((a ^ b) & (a ^ result)) < 0;
}

inline bool multiply_overflows(std::int64_t a, std::int64_t b, std::int64_t& result) {
#if defined(__GNUC__)
    return __builtin_mul_overflow(a, b, &result);
#else
    if (a == -1) return subtract_overflows(0, b, result);
    result = static_cast<std::int64_t>(static_cast<std::uint64_t>(a) * static_cast<std::uint64_t>(b));
    return a != 0 && result / a != b;
#endif
}

}  // namespace tabula::detail
