// How much of the stack is left. Only a web game needs to know, since it has 64 KiB unless it asks for more.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#if defined(__EMSCRIPTEN__)
#include <emscripten/stack.h>
#endif

#include "base/error.hpp"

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

/// How a web game gets all the room that the stated limits need.
inline constexpr const char* advice_for_larger_stack = "link with -sSTACK_SIZE=512KB";

/// For when there is no such room.
TABULA_NOINLINE inline Error too_deep_for_stack() {
    return fail(ErrorCode::limit, "it is nested too deep for the stack; {}", advice_for_larger_stack);
}

}  // namespace tabula::detail
