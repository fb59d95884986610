#include "options.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <map>

namespace cli {
namespace {

std::atomic<bool> stop_requested = false;
constexpr std::string_view erase_line = "\r\x1B[K";

void write(std::FILE* stream, std::string_view text) {
    std::fwrite(text.data(), 1, text.size(), stream);
    std::fflush(stream);
}

void notify(std::string_view kind, std::string_view message) {
    write(stderr, fmt::format("{}{}: {}\n", isatty(STDERR_FILENO) != 0 ? erase_line : "", kind,
                              tabula::escape_controls(message)));
}

std::string one_line(std::string text) {
    std::ranges::replace(text, '\n', ' ');
    return tabula::escape_controls(text);
}

const std::map<std::string, tabula::Format> formats = {
    {"table", tabula::Format::table}, {"csv", tabula::Format::csv}, {"jsonl", tabula::Format::jsonl}};

}  // namespace

std::string name_of(tabula::Format format) {
    return std::ranges::find_if(formats, [=](const auto& named) { return named.second == format; })->first;
}

void SqlOptions::add_format_to(CLI::App& app) {
    app.add_option_function<std::string>(
           "--format", [this](const std::string& name) { format = formats.at(name); }, "How to print results")
        ->check(CLI::IsMember(formats));
}

void SqlOptions::add_to(CLI::App& app, bool can_save) {
    app.add_option_function<std::string>(
           "-c", [this](const std::string& text) { sql = text; }, "SQL to run")
        ->type_name("SQL");
    add_format_to(app);
    if (!can_save) return;
    app.add_option_function<std::string>(
           "--save", [this](const std::string& file) { save = file; }, "Save the world at the end")
        ->type_name("FILE");
}

tabula::ConsoleOptions SqlOptions::console() const {
    return {format, [](std::string_view text) { write(stdout, text); },
            [](std::string_view text) { write(stderr, text); }};
}

std::optional<int> parse(CLI::App& app, int argc, char** argv) {
    try {
        app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? 0 : exit_wrong_call;
    }
    return std::nullopt;
}

void complain(std::string_view message) { notify("error", message); }

bool succeeded(const tabula::Status& status) {
    if (!status) complain(status.error().message);
    return status.ok();
}

void remark(std::string_view message) { notify("note", message); }

bool succeeded(const tabula::Result<tabula::Report>& result, std::string_view file) {
    if (!result) return succeeded(tabula::Status(result.error()));
    for (const std::string& note : result->notes) remark(fmt::format("{}: {}", file, note));
    return true;
}

tabula::Progress show_progress(std::string job) {
    using Clock = std::chrono::steady_clock;
    constexpr std::chrono::milliseconds interval(200);
    if (isatty(STDERR_FILENO) == 0) return {};
    return [=, job = one_line(job), next = Clock::now() + interval](double fraction) mutable {
        if (fraction >= 1) return write(stderr, erase_line);
        if (Clock::now() < next) return;
        next = Clock::now() + interval;
        write(stderr, fmt::format("{}{}: {:.0f}%", erase_line, job, fraction * 100));
    };
}

bool load(tabula::World& world, const std::string& file, tabula::Metadata& metadata) {
    const tabula::Result<tabula::Report> loaded =
        tabula::load(world, file, {.progress = show_progress("loading " + file)});
    if (loaded) metadata = loaded->metadata;
    return succeeded(loaded, file);
}

tabula::Status save(const tabula::World& world, const std::string& file, const tabula::Metadata& metadata) {
    return tabula::save(world, file, {metadata, show_progress("saving " + file)});
}

std::optional<tabula::Server> listen(tabula::World& world, tabula::ServerOptions options) {
    options.write_seconds = 2;
    tabula::Result<tabula::Server> server = tabula::Server::start(world, std::move(options));
    if (!server) {
        complain(server.error().message);
        return std::nullopt;
    }
    write(stdout, fmt::format("listening {}\n", server->url()));
    return std::move(*server);
}

StopRequest::StopRequest() {
    for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
        std::signal(number, [](int caught) {
            stop_requested = true;
            std::signal(caught, SIG_DFL);
        });
    }
}

StopRequest::~StopRequest() {
    for (const int number : {SIGINT, SIGTERM, SIGHUP}) std::signal(number, SIG_DFL);
}

StopRequest::operator bool() const { return stop_requested; }

int finish(bool ok) {
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
        complain("cannot write to standard output");
        return exit_failed;
    }
    return ok ? 0 : exit_failed;
}

}  // namespace cli
