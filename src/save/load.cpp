// The public functions that read saves.
#include <algorithm>

#include "change/command_queue.hpp"
#include "save/content.hpp"
#include "save/patches.hpp"
#include "save/stager.hpp"
#include "sqlite/file_rules.hpp"

namespace tabula {
namespace detail {
namespace {

constexpr const char* in_memory = "the save in memory";

/// A tool, which knows none of the tables, can carry any save along. A game would misread a later one's.
Status check_patch(Core& core, const SaveReader& file) {
    const auto is_known = [&](const TableSpec& spec) {
        const Table* live = core.store.find(spec.name);
        return live != nullptr && live != core.inactive && live->schema().origin == Origin::game;
    };
    const unsigned last = Archive::of(core).last_patch();
    if (file.patch <= last || (last == 0 && std::ranges::none_of(file.tables, is_known))) return {};
    return fail(ErrorCode::invalid,
                "a newer game wrote it: it has patch {}, and this game has patches up to {}", file.patch,
                last);
}

template <class Source>
Result<Report> load_from(Core& core, const Source& source, const LoadOptions& options) {
    TABULA_TRY(core.timeline.check_at_rest());
    TABULA_LET(database, Database::open_to_read(source));
    Report report;
    SaveReader file(database);
    TABULA_TRY(file.read_schema(report.notes));
    TABULA_LET(metadata, file.read_metadata());
    report.metadata = std::move(metadata);
    TABULA_TRY(check_patch(core, file));

    Archive& archive = Archive::of(core);
    std::optional<PatchedWorld> patched;
    if (file.patch < archive.last_patch())
        TABULA_TRY(patched.emplace(core).patch(file, options.progress, report.notes));
    Stager stager(core, patched ? static_cast<SavedWorld&>(*patched) : file, file.allowance(), report.notes);
    TABULA_TRY(stager.read(patched ? Progress() : options.progress));
    report.edited = file.edited();
    if (report.edited) {
        constexpr std::string_view edited =
            "its content does not match its checksum, so it was edited or damaged";
        if (options.refuse_edited) return fail(ErrorCode::corrupt, "{}", edited);
        report.notes.emplace_back(edited);
    }
    TABULA_TRY(carry_content(core, stager.staged(), file.content, report.notes));
    FileRules rules{std::move(file.rules), true};
    TABULA_TRY(stager.commit([&]() -> Status {
        TABULA_TRY(bury_content(core, file.content, report.notes));
        return add_file_rules(core.session, rules, file.allowance(), report.notes);
    }));
    archive.dormant_rules = std::move(rules.dormant);
    archive.loaded_patch = file.patch;
    archive.unclaimed = std::move(file.content);
    if (options.progress) options.progress(1);
    return report;
}

template <class Source> Result<Metadata> metadata_of(const Source& source, std::string_view name) {
    Result<Database> database = Database::open_to_read(source);
    Result<Metadata> metadata = database ? SaveReader(*database).read_metadata() : database.error();
    return metadata ? std::move(metadata) : within(fmt::format("cannot read {}", name), metadata.error());
}

}  // namespace
}  // namespace detail

Result<Report> load(World& world, const std::filesystem::path& path, const LoadOptions& options) {
    return detail::attempt(world, "load", detail::path_text(path),
                           [&](detail::Core& core) { return detail::load_from(core, path, options); });
}

Result<Report> load(World& world, std::span<const std::byte> bytes, const LoadOptions& options) {
    return detail::attempt(world, "load", detail::in_memory,
                           [&](detail::Core& core) { return detail::load_from(core, bytes, options); });
}

Result<Metadata> read_metadata(const std::filesystem::path& path) {
    return detail::metadata_of(path, detail::path_text(path));
}

Result<Metadata> read_metadata(std::span<const std::byte> bytes) {
    return detail::metadata_of(bytes, detail::in_memory);
}

Result<bool> is_save(const std::filesystem::path& path) {
    using namespace detail;
    const Result<bool> marked = [&]() -> Result<bool> {
        TABULA_LET(is_sqlite, is_database_file(path));
        if (!is_sqlite) return false;
        TABULA_LET(database, Database::open_to_read(path));
        TABULA_LET(id, database.integer("PRAGMA application_id"));
        return id == application_id;
    }();
    return marked ? Result<bool>(*marked)
                  : within(fmt::format("cannot open {}", path_text(path)), marked.error());
}

}  // namespace tabula
