// The public functions that read saves.
#include "change/command_queue.hpp"
#include "save/content.hpp"
#include "save/staged_save.hpp"
#include "sqlite/file_rules.hpp"

namespace tabula {
namespace detail {
namespace {

template <class Source>
Result<Report> load_from(Core& core, const Source& source, const LoadOptions& options) {
    TABULA_TRY(core.timeline.check_at_rest());
    TABULA_LET(database, Database::open_to_read(source));
    Store staged(core.store.allocator(), core.keys->max_pages());
    StagedSave save(database);
    TABULA_TRY(save.read(core, staged, Stager::Purpose::load, options));
    SaveReader& file = save.file;
    Report& report = save.report;
    TABULA_TRY(carry_content(core, staged, file.content, report.notes));
    FileRules rules{.statements = std::move(file.rules), .of_save = true, .of_part = file.is_part};
    const auto finish = [&]() -> Status {
        TABULA_TRY(bury_content(core, file.content, report.notes));
        return add_file_rules(core.session, rules, file.allowance(), report.notes);
    };
    const Status committed =
        core.timeline.causes.put_down_to("load", [&] { return save.stager->commit(finish); });
    if (!committed)
        return file.is_part ? within("it is only a part of a world, so merge it instead", committed.error())
                            : committed.error();
    if (file.is_part)
        report.notes.emplace_back(
            "it is only a part of a world, and has replaced the whole; a merge would add it");
    Archive& archive = Archive::of(core);
    archive.loaded_part = file.is_part;
    core.session.dormant_rules = std::move(rules.dormant);
    archive.loaded_patch = file.patch;
    archive.unclaimed = std::move(file.content);
    if (options.progress) options.progress(1);
    return std::move(report);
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
    return detail::attempt(world, "load", detail::save_in_memory,
                           [&](detail::Core& core) { return detail::load_from(core, bytes, options); });
}

Result<Metadata> read_metadata(const std::filesystem::path& path) {
    return detail::metadata_of(path, detail::path_text(path));
}

Result<Metadata> read_metadata(std::span<const std::byte> bytes) {
    return detail::metadata_of(bytes, detail::save_in_memory);
}

Result<bool> is_save(const std::filesystem::path& path) {
    return detail::has_application_id(path, detail::application_id);
}

}  // namespace tabula
