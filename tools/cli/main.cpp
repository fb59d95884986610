#include <csignal>
#include <map>

#include "commands.hpp"

int main(int argc, char** argv) {
    std::signal(SIGXFSZ, SIG_IGN);  // so that a limit on file size is an error like a full disk
    CLI::App app("Queries saved games and other data with Tabula's SQL.", "tabula");
    app.set_version_flag("--version", TABULA_VERSION);
    app.require_subcommand(1);
    std::map<const CLI::App*, cli::Command> commands;
    const auto add = [&](const char* name, const char* help, cli::Command (*make)(CLI::App&)) {
        CLI::App* command = app.add_subcommand(name, help);
        commands[command] = make(*command);
    };
    add("sql", "Read the inputs into one world, and run SQL from -c or standard input", cli::sql_command);
    add("attach", "The same console, on a running game", cli::attach_command);
    add("inspect", "Serve the inspector for the inputs", cli::inspect_command);
    add("diff", "List the cells in which two saves differ, or find where two recordings part",
        cli::diff_command);
    add("gen", "Write the C++ header for a .sql schema", cli::gen_command);
    if (const std::optional<int> status = cli::parse(app, argc, argv)) return *status;
    return commands.at(app.get_subcommands().front())();
}
