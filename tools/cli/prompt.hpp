#pragma once

#include <atomic>

#include "options.hpp"

namespace cli {

/// For `SqlLimits::cancel`. While the prompt runs, Ctrl-C sets it.
const std::atomic<bool>& interrupted();

/// For a console that `run_console` will run.
tabula::ConsoleOptions console_options(const SqlOptions& options);

/// Runs -c, or else standard input. On a terminal that is a prompt, with editing, history and completion.
void run_console(tabula::Console& console, const SqlOptions& options);

}  // namespace cli
