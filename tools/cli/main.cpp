#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>

#include "options.hpp"
#include "prompt.hpp"

namespace {

namespace fs = std::filesystem;
using tabula::Error;
using tabula::ErrorCode;
using tabula::Status;

tabula::Result<std::string> read_script(const std::string& path) {
    constexpr std::uintmax_t largest = std::uintmax_t{1} << 30;
    std::error_code error;
    const std::uintmax_t size = fs::file_size(path, error);
    if (error) return Error{ErrorCode::io, fmt::format("cannot read {}: {}", path, error.message())};
    if (size > largest)
        return Error{ErrorCode::limit,
                     fmt::format("cannot read {}: a script has at most {} bytes", path, largest)};
    std::string text(size, '\0');
    if (!std::ifstream(path, std::ios::binary).read(text.data(), static_cast<std::streamsize>(size))) {
        return Error{ErrorCode::io, fmt::format("cannot read {}", path)};
    }
    if (text.find('\0') == std::string::npos) return text;
    return Error{ErrorCode::invalid,
                 fmt::format("cannot read {}: it holds NUL bytes, as UTF-16 does; save it as UTF-8", path)};
}

bool is_script(const std::string& path) {
    return CLI::detail::to_lower(fs::path(path).extension().string()) == ".sql";
}

class SqlCommand {
public:
    SqlCommand(std::vector<std::string> inputs, const cli::SqlOptions& options)
        : inputs_(std::move(inputs)), options_(options) {}

    int run(double seconds) {
        if (options_.save && !cli::succeeded(check_not_an_input(*options_.save))) return cli::exit_wrong_call;
        world_.set_sql_limits({.seconds = seconds, .cancel = &cli::interrupted()});
        if (!read_inputs()) return cli::exit_failed;

        const bool interactive = !options_.sql && isatty(STDIN_FILENO) != 0 && isatty(STDOUT_FILENO) != 0;
        tabula::ConsoleOptions shown = options_.console();
        shown.max_rows = interactive ? 200 : 0;
        tabula::Console console(world_, shown);
        console.add_command(".read FILE", "Run a script",
                            [&](std::string_view file) { return run_script(console, std::string(file)); });
        console.add_command(".save FILE", "Save the world", [&](std::string_view file) {
            Status allowed = check_not_an_input(file);
            return allowed ? tabula::save(world_, file) : std::move(allowed);
        });
        if (interactive) {
            cli::run_prompt(console);
        } else {
            options_.sql ? console.feed(*options_.sql) : read_standard_input(console);
            console.finish();
        }
        const bool saved = !options_.save || cli::succeeded(tabula::save(world_, *options_.save));
        return cli::finish(saved && console.failures() == 0);
    }

private:
    Status check_not_an_input(std::string_view file) const {
        if (file.empty()) return Error{ErrorCode::invalid, "the save needs a file name"};
        for (const std::string& input : inputs_) {
            std::error_code ignored;
            if (fs::equivalent(input, file, ignored))
                return Error{ErrorCode::invalid,
                             fmt::format("saving to {} would overwrite an input; choose another name", file)};
        }
        return {};
    }

    Status run_script(tabula::Console& console, const std::string& path) {
        constexpr int deepest = 16;
        if (depth_ == deepest)
            return Error{ErrorCode::limit, fmt::format("scripts read each other more than {} deep", deepest)};
        tabula::Result<std::string> script = read_script(path);
        if (!script) return std::move(script).status();
        ++depth_;
        console.run_script(*script, path);
        --depth_;
        return {};
    }

    /// A save sets the world's keys, so it is read first wherever it is listed.
    bool read_inputs() {
        std::vector<std::string> saves;
        std::vector<std::string> others;
        for (const std::string& input : inputs_) {
            const tabula::Result<bool> is_save = is_script(input) ? false : tabula::is_save(input);
            if (!is_save) return cli::succeeded(Status(is_save.error()));
            (*is_save ? saves : others).push_back(input);
        }
        if (saves.size() > 1) {
            cli::complain(
                fmt::format("{} and {} are both saves, and a world holds only one", saves[0], saves[1]));
            return false;
        }
        if (!saves.empty() && !cli::succeeded(tabula::load(world_, saves[0]))) return false;
        tabula::Console quiet(world_, {.errors = options_.console().errors});
        return std::ranges::all_of(others, [&](const std::string& input) {
            return is_script(input) ? cli::succeeded(run_script(quiet, input)) && quiet.failures() == 0
                                    : cli::succeeded(tabula::import_file(world_, input));
        });
    }

    static void read_standard_input(tabula::Console& console) {
        std::array<char, 1 << 16> buffer;
        for (ssize_t size = 0; (size = read(STDIN_FILENO, buffer.data(), buffer.size())) > 0;)
            console.feed({buffer.data(), static_cast<std::size_t>(size)});
    }

    std::vector<std::string> inputs_;
    const cli::SqlOptions& options_;
    tabula::World world_;
    int depth_ = 0;
};

}  // namespace

int main(int argc, char** argv) {
    CLI::App app("Queries saved games and other data with Tabula's SQL.", "tabula");
    app.require_subcommand(1);
    CLI::App* sql =
        app.add_subcommand("sql", "Read the inputs into one world, and run SQL from -c or standard input");
    std::vector<std::string> inputs;
    cli::SqlOptions options;
    double seconds = tabula::SqlLimits().seconds;
    sql->add_option("input", inputs, "A save, any SQLite file, or a .sql script")->type_name("FILE");
    options.add_to(*sql);
    sql->add_option("--time-limit", seconds, "Seconds that a statement may take")
        ->check(CLI::PositiveNumber)
        ->capture_default_str();
    if (const std::optional<int> status = cli::parse(app, argc, argv)) return *status;
    return SqlCommand(inputs, options).run(seconds);
}
