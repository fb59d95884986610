#include <fmt/format.h>

#include "commands.hpp"
#include "inputs.hpp"
#include "prompt.hpp"

namespace cli {
namespace {

using tabula::Status;

struct SqlCommand {
    int run() {
        if (const int status = options.save ? inputs.refuse_output(*options.save) : 0) return status;
        world.set_sql_limits({.seconds = seconds, .cancel = &interrupted()});
        if (!inputs.read_into(world)) return exit_failed;
        tabula::Console console(world, console_options(options));
        console.add_command(".save FILE", "Save the world", [&](std::string_view file) {
            Status allowed = inputs.check_output(file);
            return allowed ? inputs.save_as(world, std::string(file)) : std::move(allowed);
        });
        run_console(console, options);
        const bool saved = !options.save || succeeded(inputs.save_as(world, *options.save));
        return finish(saved && console.failures() == 0);
    }

    Inputs inputs;
    SqlOptions options;
    double seconds = tabula::SqlLimits().seconds;
    tabula::World world;
};

}  // namespace

int run_sql_on(const std::string& file, const SqlOptions& options) {
    SqlCommand command;
    command.inputs.files = {file};
    command.options = options;
    return command.run();
}

Command sql_command(CLI::App& app) {
    auto command = std::make_shared<SqlCommand>();
    app.add_option("input", command->inputs.files,
                   "A save, a recording, any SQLite file, a CSV file or a .sql script")
        ->type_name("FILE");
    command->options.add_to(app);
    command->inputs.add_options_to(app);
    command->inputs.add_merge_options_to(app);
    app.add_option("--time-limit", command->seconds, "Seconds that a statement may take")
        ->check(CLI::PositiveNumber)
        ->capture_default_str();
    return [command] { return command->run(); };
}

}  // namespace cli
