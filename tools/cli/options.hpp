// What the command-line programs have in common.
#pragma once

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <optional>
#include <string>

#include <tabula/console.hpp>
#include <tabula/remote.hpp>
#include <tabula/sqlite.hpp>

namespace cli {

inline constexpr int exit_failed = 1;
inline constexpr int exit_wrong_call = 2;

template <class... Args>
tabula::Error fail(tabula::ErrorCode code, fmt::format_string<Args...> message, Args&&... args) {
    return {code, fmt::format(message, std::forward<Args>(args)...)};
}

/// As --format spells it.
std::string name_of(tabula::Format format);

/// -c, --format and --save.
struct SqlOptions {
    std::optional<std::string> sql;
    tabula::Format format = tabula::Format::table;
    std::optional<std::string> save;

    void add_to(CLI::App& app, bool can_save = true);
    void add_format_to(CLI::App& app);
    /// Results go to standard output, errors to standard error.
    tabula::ConsoleOptions console() const;
};

/// The exit status, if the program should end here.
std::optional<int> parse(CLI::App& app, int argc, char** argv);

/// These print an error or notes to standard error, and return whether all went well.
bool succeeded(const tabula::Status& status);
bool succeeded(const tabula::Result<tabula::Report>& result, std::string_view file);
void complain(std::string_view message);
void remark(std::string_view message);

/// On a terminal, it shows how far a long job has come.
tabula::Progress show_progress(std::string job);
/// These show progress too.
bool load(tabula::World& world, const std::string& file, tabula::Metadata& metadata);
tabula::Status save(const tabula::World& world, const std::string& file, const tabula::Metadata& metadata);

/// Starts a server and prints its URL, or else the error.
std::optional<tabula::Server> listen(tabula::World& world, tabula::ServerOptions options);

/// While it lives, the first SIGINT, SIGTERM or SIGHUP only asks the program to stop. A second ends it.
class StopRequest {
public:
    StopRequest();
    StopRequest(const StopRequest&) = delete;
    StopRequest& operator=(const StopRequest&) = delete;
    ~StopRequest();
    explicit operator bool() const;
};

/// The exit status, which also reflects whether standard output could be written.
int finish(bool ok);

}  // namespace cli
