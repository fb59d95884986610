#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <filesystem>

#include "options.hpp"

namespace {

/// A save sets the world's keys, so it is read first wherever it is listed.
bool read_inputs(tabula::World& world, const std::vector<std::string>& inputs) {
    std::vector<std::string> saves;
    std::vector<std::string> others;
    for (const std::string& input : inputs) {
        const tabula::Result<bool> is_save = tabula::is_save(input);
        if (!is_save) return cli::succeeded(tabula::Status(is_save.error()));
        (*is_save ? saves : others).push_back(input);
    }
    if (saves.size() > 1) {
        cli::complain(
            fmt::format("{} and {} are both saves, and a world holds only one", saves[0], saves[1]));
        return false;
    }
    if (!saves.empty() && !cli::succeeded(tabula::load(world, saves[0]))) return false;
    return std::ranges::all_of(
        others, [&](const std::string& input) { return cli::succeeded(tabula::import_file(world, input)); });
}

void read_standard_input(tabula::Console& console) {
    const bool prompts = isatty(STDIN_FILENO) != 0;
    std::array<char, 1 << 16> buffer;
    for (;;) {
        if (prompts) fmt::print(stderr, "{}", console.waiting() ? "   ...> " : "tabula> ");
        const ssize_t size = read(STDIN_FILENO, buffer.data(), buffer.size());
        if (size <= 0) return;
        console.feed({buffer.data(), static_cast<std::size_t>(size)});
    }
}

int run_sql(const std::vector<std::string>& inputs, const cli::SqlOptions& options) {
    for (const std::string& input : inputs) {
        std::error_code ignored;
        if (options.save && std::filesystem::equivalent(input, *options.save, ignored)) {
            cli::complain(fmt::format("--save {} would overwrite an input; choose another name", input));
            return cli::exit_wrong_call;
        }
    }
    tabula::World world;
    if (!read_inputs(world, inputs)) return cli::exit_failed;
    tabula::Console console(world, options.console());
    options.sql ? console.feed(*options.sql) : read_standard_input(console);
    console.finish();
    const bool saved = !options.save || cli::succeeded(tabula::save(world, *options.save));
    return cli::finish(saved && console.failures() == 0);
}

}  // namespace

int main(int argc, char** argv) {
    CLI::App app("Queries saved games and other data with Tabula's SQL.", "tabula");
    app.require_subcommand(1);
    CLI::App* sql =
        app.add_subcommand("sql", "Read the inputs into one world, and run SQL from -c or standard input");
    std::vector<std::string> inputs;
    cli::SqlOptions options;
    sql->add_option("input", inputs, "A save, or any SQLite file")->type_name("FILE");
    options.add_to(*sql);
    if (const std::optional<int> status = cli::parse(app, argc, argv)) return *status;
    return run_sql(inputs, options);
}
