// The public functions that read a recording.
#include "record/recorded_log.hpp"
#include "save/save_format.hpp"
#include "sqlite/file_rules.hpp"
#include "sqlite/world_files.hpp"

namespace tabula {
namespace detail {
namespace {

class FinishedRecording final : public RecordingSource {
public:
    explicit FinishedRecording(std::shared_ptr<const RecordedLog> log) : log_(std::move(log)) {}

    std::shared_ptr<const RecordedPast> past() override { return log_; }
    std::pair<std::uint64_t, std::uint64_t> span() const override {
        return {log_->frames().front().number, log_->frames().back().number};
    }

private:
    std::shared_ptr<const RecordedLog> log_;
};

Result<std::shared_ptr<const RecordedLog>> read_log(Result<std::shared_ptr<RecordingFile>> file,
                                                    std::string_view name) {
    Result<std::vector<BlockPtr>> blocks = file ? (*file)->read_outlines() : file.error();
    if (!blocks) return within(fmt::format("cannot open {}", name), blocks.error());
    return std::make_shared<const RecordedLog>(std::move(*blocks), *file, false);
}

std::string name_of_log(const RecordedLog& log) {
    return log.file() != nullptr && !log.file()->path().empty() ? path_text(log.file()->path().filename())
                                                                : "the recording";
}

bool is_new_world(const Core& core) {
    const auto is_built_in = [&](const auto& entry) { return entry.second.get() == core.inactive; };
    return core.keys->size() == 0 && std::ranges::all_of(core.store.tables(), is_built_in) &&
           core.timeline.causes.tap == nullptr;
}

/// The frame may have been cut short inside a transaction, and so its rows need not keep its rules.
void add_recorded_rules(Core& core, CatalogContent& catalog, Report& report) {
    FileRules rules{.statements = std::move(catalog.rules), .of_save = true, .of_part = true};
    Allowance allowance(core.keys->size() * std::uintmax_t{16});
    const Status added =
        core.journal.atomically([&] { return add_file_rules(core.session, rules, allowance, report.notes); });
    if (added) {
        core.session.dormant_rules = std::move(rules.dormant);
    } else {
        report.notes.push_back(
            fmt::format("its indexes, constraints and views are left out: {}", added.error().message));
    }
}

/// Gives a new world the tables and rows of a frame, or leaves it as it was.
Result<Report> fill_from_frame(Core& core, const RecordedLog& log, std::uint64_t frame) {
    TABULA_TRY(core.timeline.check_at_rest());
    if (!is_new_world(core))
        return fail(ErrorCode::invalid, "this needs a new world; to go on with a game, use Recording::load");
    TABULA_LET(state, log.at(frame));
    TABULA_LET(catalog, log.catalog_at(frame));
    if (state.page_count() > core.keys->max_pages())
        return fail(ErrorCode::limit, "it has more slots than this world; raise WorldOptions::max_entities");
    TABULA_TRY(core.journal.atomically([&]() -> Status {
        for (const FrozenTable& table : state.tables) {
            if (table.schema->cpp == nullptr) TABULA_TRY(core.create(table.schema).status());
        }
        return {};
    }));
    TABULA_TRY(core.timeline.restore(make_snapshot({std::move(state),
                                                    core.rulebook.constraints(),
                                                    {},
                                                    std::make_shared<const Lineage>(),
                                                    {},
                                                    nullptr})));
    Archive::of(core).loaded_patch = catalog.patch;
    Report report{.notes = {}, .metadata = catalog.metadata};
    add_recorded_rules(core, catalog, report);
    return report;
}

Status note_what_is_missing(const RecordedLog& log, Report& report) {
    const auto gaps = std::ranges::count(log.frames(), true, &RecordedFrame::follows_gap);
    if (gaps != 0)
        report.notes.push_back(
            fmt::format("it has gaps, {} in all, which tabula_frames marks with follows_gap", gaps));
    if (!log.frames().back().has_ended)
        report.notes.push_back(fmt::format("its last frame, {}, had not ended", log.frames().back().number));
    if (log.ends_in_gap()) report.notes.emplace_back("the frames after its last could not be recorded");
    if (log.file() == nullptr) return {};
    TABULA_LET(is_closed, log.file()->is_closed());
    if (!is_closed)
        report.notes.emplace_back(
            "it was not closed: its game still runs, or was killed, or could not write to it");
    return {};
}

}  // namespace
}  // namespace detail

Result<Recording> Recording::open(const std::filesystem::path& path) {
    TABULA_LET(log, detail::read_log(detail::RecordingFile::open_to_read(path), detail::path_text(path)));
    return Recording(log);
}

Result<Recording> Recording::open(Bytes bytes) {
    TABULA_LET(log, detail::read_log(detail::RecordingFile::open_to_read(std::move(bytes)),
                                     "the recording in memory"));
    return Recording(log);
}

std::uint64_t Recording::first_frame() const { return log_->frames().front().number; }

std::uint64_t Recording::last_frame() const { return log_->frames().back().number; }

Status Recording::save(const std::filesystem::path& path) const {
    using namespace detail;
    std::error_code ignored;
    const Status saved =
        log_->file() != nullptr && std::filesystem::equivalent(log_->file()->path(), path, ignored)
            ? fail(ErrorCode::invalid, "that is the recording's own file")
            : RecordingFile::create(path, !log_->ends_in_gap(),
                                    [&](RecordingFile::AddBlock add) { return log_->each_whole_block(add); });
    if (saved) return {};
    // With no world to hear of it, an error that is left unread is printed.
    return std::make_shared<Reporter>(nullptr)->issue(
        Status(within(fmt::format("cannot save {}", path_text(path)), saved.error())));
}

/// By way of a save, so that patches, content and changed structs are treated as a load treats them.
Result<Report> Recording::load(World& world, std::uint64_t frame, const LoadOptions& options) const {
    using namespace detail;
    const std::string name = fmt::format("frame {} of {}", frame, name_of_log(*log_));
    TABULA_LET(bytes, attempt(world, "load", name, [&](Core& core) -> Result<Bytes> {
                   TABULA_LET(catalog, log_->catalog_at(frame));
                   if (catalog.is_partial) return fail(ErrorCode::invalid, "only some tables were recorded");
                   World between({.max_entities = std::size_t{core.keys->max_pages()} * page_slots});
                   TABULA_TRY(fill_from_frame(core_of(between), *log_, frame).status());
                   Result<Bytes> saved =
                       save_to_bytes(between, {.metadata = catalog.metadata, .cancel = options.cancel});
                   if (!saved) return saved.error();
                   return std::move(*saved);
               }));
    return tabula::load(world, bytes, options);
}

Result<Report> Recording::show_in(World& world) const {
    using namespace detail;
    return attempt(world, "show", name_of_log(*log_), [&](Core& core) -> Result<Report> {
        Report missing;
        TABULA_TRY(note_what_is_missing(*log_, missing));
        TABULA_LET(report, fill_from_frame(core, *log_, last_frame()));
        report.notes.insert(report.notes.begin(), missing.notes.begin(), missing.notes.end());
        core.session.recording = std::make_shared<FinishedRecording>(log_);
        return std::move(report);
    });
}

Result<bool> is_recording(const std::filesystem::path& path) {
    return detail::has_application_id(path, detail::recording_application_id);
}

}  // namespace tabula
