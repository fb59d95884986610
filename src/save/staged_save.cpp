#include "save/staged_save.hpp"

#include <algorithm>

namespace tabula::detail {
namespace {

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

/// With patches a save is read twice.
LoadOptions for_half(const LoadOptions& options, int half) {
    LoadOptions own{.cancel = options.cancel};
    if (options.progress)
        own.progress = [&options, half](double part) { options.progress((half + part) / 2); };
    return own;
}

}  // namespace

Status StagedSave::read(Core& game, Store& staged, Stager::Purpose purpose, const LoadOptions& options) {
    TABULA_TRY(check_not_cancelled(options));
    TABULA_TRY(file.read_schema(report.notes));
    TABULA_LET(metadata, file.read_metadata());
    report.metadata = std::move(metadata);
    TABULA_TRY(check_patch(game, file));

    if (file.patch < Archive::of(game).last_patch())
        TABULA_TRY(
            patched.emplace(game, staged.keys.max_pages()).patch(file, for_half(options, 0), report.notes));
    stager.emplace(game, patched ? static_cast<SavedWorld&>(*patched) : file, staged, purpose,
                   file.allowance(), report.notes);
    TABULA_TRY(stager->read(patched ? for_half(options, 1) : options));
    report.edited = file.edited();
    if (report.edited) {
        constexpr std::string_view edited =
            "its content does not match its checksum, so it was edited or damaged";
        if (options.refuse_edited) return fail(ErrorCode::corrupt, "{}", edited);
        report.notes.emplace_back(edited);
    }
    return check_not_cancelled(options);
}

}  // namespace tabula::detail
