// Each of these adds a subcommand of `tabula`, and returns what runs it and gives the exit status.
#pragma once

#include <functional>

#include "options.hpp"

namespace cli {

using Command = std::function<int()>;

Command sql_command(CLI::App& app);
Command attach_command(CLI::App& app);
Command inspect_command(CLI::App& app);
Command diff_command(CLI::App& app);
Command gen_command(CLI::App& app);

/// Does what `tabula sql FILE` does.
int run_sql_on(const std::string& file, const SqlOptions& options);

}  // namespace cli
