#include "options.hpp"

#include <cstdio>
#include <map>

namespace cli {
namespace {

void write(std::FILE* stream, std::string_view text) {
    std::fwrite(text.data(), 1, text.size(), stream);
    std::fflush(stream);
}

/// Names come from files, and must not steer the terminal.
void notify(std::string_view kind, std::string_view message) {
    std::string line = std::string(kind).append(": ").append(message);
    for (char& c : line) {
        if (c != '\n' && (static_cast<unsigned char>(c) < ' ' || c == '\x7F')) c = '?';
    }
    write(stderr, line += '\n');
}

}  // namespace

void SqlOptions::add_to(CLI::App& app) {
    using tabula::Format;
    static const std::map<std::string, Format> formats = {
        {"table", Format::table}, {"csv", Format::csv}, {"jsonl", Format::jsonl}};
    app.add_option_function<std::string>(
           "-c", [this](const std::string& text) { sql = text; }, "SQL to run")
        ->type_name("SQL");
    app.add_option_function<std::string>(
           "--format", [this](const std::string& name) { format = formats.at(name); }, "How to print results")
        ->check(CLI::IsMember(formats));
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

bool succeeded(const tabula::Result<tabula::Report>& result) {
    if (!result) return succeeded(tabula::Status(result.error()));
    for (const std::string& note : result->notes) notify("note", note);
    return true;
}

int finish(bool ok) {
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
        complain("cannot write to standard output");
        return exit_failed;
    }
    return ok ? 0 : exit_failed;
}

}  // namespace cli
