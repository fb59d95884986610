#include "base/thread.hpp"

#include <system_error>

namespace tabula::detail {

std::thread try_start_thread([[maybe_unused]] const std::function<void()>& fn) {
#if defined(__EMSCRIPTEN__) && !defined(__EMSCRIPTEN_PTHREADS__)
    return {};
#elif defined(__cpp_exceptions)
    try {
        return std::thread(fn);
    } catch (const std::system_error&) {
        return {};
    }
#else
    return std::thread(fn);
#endif
}

}  // namespace tabula::detail
