#pragma once

#include <atomic>
#include <csignal>

#include "options.hpp"

namespace cli {

/// For `SqlLimits::cancel`. While the prompt runs, Ctrl-C sets it.
const std::atomic<bool>& interrupted();

/// While it lives, Ctrl-C only sets `interrupted()`. At its end, a Ctrl-C that came has its usual effect.
class DeferredInterrupt {
public:
    DeferredInterrupt();
    DeferredInterrupt(const DeferredInterrupt&) = delete;
    DeferredInterrupt& operator=(const DeferredInterrupt&) = delete;
    ~DeferredInterrupt();

    /// Whether that effect is to end the program.
    bool ends_program() const { return usual_.sa_handler == SIG_DFL; }

private:
    struct sigaction usual_ = {};
};

/// For a console that `run_console` will run.
tabula::ConsoleOptions console_options(const SqlOptions& options);

/// Runs -c, or else standard input. On a terminal that is a prompt, with editing, history and completion.
void run_console(tabula::Console& console, const SqlOptions& options);

}  // namespace cli
