// How much of the stack is left. A web game has only 64 KiB unless it asks for more, and can tell.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#if defined(__EMSCRIPTEN__)
#include <emscripten/stack.h>
#endif

namespace tabula::detail {

/// The bytes that a recursion may still take, with room after it for the calls that do not recurse.
/// Elsewhere the stated limits are enough.
inline std::size_t stack_room() {
#if defined(__EMSCRIPTEN__)
    constexpr std::size_t spare = std::size_t{16} << 10;
    return std::max(emscripten_stack_get_free(), spare) - spare;
#else
    return SIZE_MAX;
#endif
}

}  // namespace tabula::detail
