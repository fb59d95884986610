#pragma once

#include <atomic>

#include <tabula/console.hpp>

namespace cli {

/// For `SqlLimits::cancel`. While the prompt runs, Ctrl-C sets it.
const std::atomic<bool>& interrupted();

/// Reads lines from the terminal, with editing, history and completion, until Ctrl-D or ".quit".
void run_prompt(tabula::Console& console);

}  // namespace cli
