#include "inputs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

namespace cli {
namespace {

namespace fs = std::filesystem;
using tabula::Error;
using tabula::ErrorCode;

bool is_script(const std::string& path) {
    return CLI::detail::to_lower(fs::path(path).extension().string()) == ".sql";
}

tabula::Result<bool> holds_whole_world(const std::string& path) {
    if (is_script(path)) return false;
    tabula::Result<bool> is_save = tabula::is_save(path);
    return !is_save || *is_save ? std::move(is_save) : tabula::is_recording(path);
}

bool run_script(tabula::World& world, const std::string& path) {
    const tabula::Result<std::string> script = read_script(path);
    if (!script) return succeeded(tabula::Status(script.error()));
    tabula::Console quiet(world, {.errors = SqlOptions().console().errors});
    quiet.run_script(*script, path);
    return quiet.failures() == 0;
}

std::string listed(std::span<const tabula::Entity> keys) {
    constexpr std::size_t most = 10;
    std::string text;
    for (const tabula::Entity key : keys.first(std::min(keys.size(), most)))
        text += fmt::format("{}{}", text.empty() ? "" : ", ", key.id());
    return keys.size() > most ? fmt::format("{} and {} more", text, keys.size() - most) : text;
}

bool merge_file(tabula::World& world, const std::string& file, bool updates) {
    const tabula::Result<tabula::WorldPart> part =
        tabula::read_part(world, file, {.progress = show_progress("reading " + file)});
    if (!part) return succeeded(tabula::Status(part.error()));
    const tabula::Result<tabula::MergeReport> merged = world.merge(*part, {.update = updates});
    if (!merged) {
        complain(fmt::format("{}: {}", file, merged.error().message));
        return false;
    }
    for (const std::string& note : merged->notes) remark(fmt::format("{}: {}", file, note));
    if (!merged->outside.empty())
        remark(fmt::format("{}: these keys point outside it, and are now NULL: {}", file,
                           listed(merged->outside)));
    return true;
}

}  // namespace

tabula::Result<std::string> read_script(const std::string& path) {
    constexpr std::uintmax_t largest = std::uintmax_t{1} << 30;
    std::error_code error;
    const std::uintmax_t size = fs::file_size(path, error);
    if (error) return Error{ErrorCode::io, fmt::format("cannot read {}: {}", path, error.message())};
    if (size > largest)
        return Error{ErrorCode::limit,
                     fmt::format("cannot read {}: a script has at most {} bytes", path, largest)};
    std::string bytes(static_cast<std::size_t>(size), '\0');
    if (std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes))) return bytes;
    return fail(ErrorCode::io, "cannot read {}: {}", path, std::generic_category().message(errno));
}

void Inputs::add_options_to(CLI::App& app) {
    const CLI::Validator one_character(
        [](const std::string& text) {
            return text.size() == 1 || text == "tab" ? "" : "give one character, or tab";
        },
        "");
    app.add_option_function<std::string>(
           "--delimiter",
           [this](const std::string& text) { import.delimiter = text == "tab" ? '\t' : text[0]; },
           "What separates the cells of a CSV file, if that is not clear")
        ->check(one_character)
        ->type_name("CHAR");
    app.add_option_function<std::string>(
           "--decimal-mark", [this](const std::string& text) { import.decimal_mark = text[0]; },
           "The decimal mark of a CSV file, if that is not clear")
        ->check(CLI::IsMember({".", ","}))
        ->type_name("CHAR");
    app.add_option("--header-line", import.header_line,
                   "The line of a CSV file's header, if that is not clear")
        ->check(CLI::Range(1, 1'000'000'000));
    app.add_flag("--no-header", import.no_header, "Every line of a CSV file is a row");
    app.add_flag("--loose", import.loose,
                 "Keep the extra cells of a CSV file, and take wrong quotes as they are written");
}

void Inputs::add_merge_options_to(CLI::App& app) {
    CLI::Option* merge =
        app.add_option("--merge", parts, "Add the entities of a part or a save, with new keys")
            ->type_name("PART")
            ->allow_extra_args(false);
    app.add_flag("--update", updates, "Let a merged entity replace the one that has its unique value")
        ->needs(merge);
}

bool Inputs::read_whole_world(tabula::World& world, const std::string& file) {
    if (const tabula::Result<bool> is_save = tabula::is_save(file); !is_save || *is_save)
        return load(world, file, metadata);
    const tabula::Result<tabula::Recording> opened = tabula::Recording::open(file);
    const tabula::Result<tabula::Report> shown = opened ? opened->show_in(world) : opened.error();
    if (shown) recording = *opened;
    if (shown) metadata = shown->metadata;
    return succeeded(shown, file);
}

/// A save or a recording sets the world's keys, so it is read first wherever it is listed.
bool Inputs::read_into(tabula::World& world) {
    std::vector<std::string> saves;
    std::vector<std::string> others;
    for (const std::string& file : files) {
        const tabula::Result<bool> is_whole = holds_whole_world(file);
        if (!is_whole) return succeeded(tabula::Status(is_whole.error()));
        (*is_whole ? saves : others).push_back(file);
    }
    if (saves.size() > 1) {
        complain(
            fmt::format("{} and {} are both saves or recordings, and a world holds only one; tabula sql can "
                        "--merge a save",
                        saves[0], saves[1]));
        return false;
    }
    if (!saves.empty() && !read_whole_world(world, saves[0])) return false;
    const auto read = [&](const std::string& file) {
        if (is_script(file)) return run_script(world, file);
        import.progress = show_progress("reading " + file);
        return succeeded(tabula::import_file(world, file, import), file);
    };
    return std::ranges::all_of(others, read) && std::ranges::all_of(parts, [&](const std::string& file) {
               return merge_file(world, file, updates);
           });
}

int Inputs::refuse_output(std::string_view file) const {
    const tabula::Status checked = check_output(file);
    return succeeded(checked)                           ? 0
           : checked.error().code == ErrorCode::invalid ? exit_wrong_call
                                                        : exit_failed;
}

tabula::Status Inputs::save_as(tabula::World& world, const std::string& file) const {
    for (const tabula::TableSpec& table : world.tables()) {
        if (table.lifetime == tabula::Lifetime::content)
            remark(fmt::format("{} is a content table, so it is not in the save", table.name));
    }
    return save(world, file, metadata);
}

tabula::Status Inputs::check_output(std::string_view file) const {
    if (file.empty()) return Error{ErrorCode::invalid, "the output needs a file name"};
    std::error_code ignored;
    if (!fs::is_directory(fs::absolute(file, ignored).parent_path(), ignored))
        return Error{ErrorCode::not_found, fmt::format("cannot write {}: no such folder", file)};
    if (fs::is_directory(file, ignored))
        return Error{ErrorCode::invalid,
                     fmt::format("cannot write {}: it is a folder; give the name of a file", file)};
    const auto is_output = [&](const std::string& input) { return fs::equivalent(input, file, ignored); };
    if (std::ranges::any_of(files, is_output) || std::ranges::any_of(parts, is_output))
        return Error{ErrorCode::invalid,
                     fmt::format("writing to {} would overwrite an input; choose another name", file)};
    return {};
}

}  // namespace cli
