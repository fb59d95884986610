#pragma once

#include <functional>
#include <thread>

#include <tabula/detail/config.hpp>

namespace tabula::detail {

/// Runs a copy of `fn` on a new thread. If the platform has no threads, or none to spare, the result is not
/// joinable and `fn` has not run. Without exceptions, `std::thread` ends the program if there is none to
/// spare.
TABULA_API std::thread try_start_thread(const std::function<void()>& fn);

}  // namespace tabula::detail
