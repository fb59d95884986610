#include "save/replace_file.hpp"

#include <system_error>

#include "save/temporary_file.hpp"

namespace tabula::detail {
namespace {

namespace fs = std::filesystem;

Status run_on(const fs::path& path, const std::string& script) {
    TABULA_LET(database, Database::open_to_write(path, true));
    return database.execute(script);
}

/// SQLite would replay the old file's journal or log into the new file. Folding them into the old file
/// first keeps that whole too, in case the rename never happens.
Status retire_side_files(const fs::path& path) {
    const std::string read = "SELECT count(*) FROM sqlite_schema;";
    std::error_code error;
    for (const char* suffix : {"-journal", "-wal"}) {
        const fs::path side = fs::path(path) += suffix;
        if (!fs::exists(side, error) && !error) continue;
        const Status settled =
            fs::exists(path, error) || error ? run_on(path, read + "PRAGMA journal_mode = DELETE") : Status();
        if (!settled) {
            // SQLite calls some failures of the disk damage, so a file is given up only if it cannot be read
            // again.
            const Status again = run_on(path, read);
            if (again || again.error().code != ErrorCode::corrupt)
                return within("cannot settle the old file's journal", settled.error());
        }
        fs::remove(side, error);
        if (error) return fail(ErrorCode::io, "cannot remove the old file's journal: {}", error.message());
        TABULA_TRY(sync_folder(path.parent_path()));
    }
    return {};
}

/// The file that a path stands for, through links, whether or not that file exists yet.
Result<fs::path> follow_links(const fs::path& path) {
    constexpr int most_links = 40;
    std::error_code error;
    fs::path target = fs::absolute(path, error);
    for (int links = 0; !error && links < most_links; ++links) {
        target = fs::weakly_canonical(target, error);
        std::error_code missing;
        if (!error && !fs::is_symlink(target, missing)) return target;
        if (!error) target = target.parent_path() / fs::read_symlink(target, error);
    }
    return fail(ErrorCode::io, "cannot find the file's folder: {}",
                error ? error.message() : "its links lead in a ring");
}

}  // namespace

Status replace_database(const fs::path& path, FunctionRef<Status(Database&)> write) {
    TABULA_LET(target, follow_links(path));
    TABULA_TRY(check_path_length(target));
    std::error_code error;
    const fs::file_status old = fs::status(target, error);
    if (fs::exists(old) && !fs::is_regular_file(old))
        return fail(ErrorCode::invalid, "this is not a regular file");

    TemporaryFile temporary;
    TABULA_TRY(temporary.create(target));
    if (fs::exists(old)) fs::permissions(temporary.path(), old.permissions() | fs::perms::owner_write, error);
    {
        TABULA_LET(database, Database::open_to_write(temporary.path(), false));
        TABULA_TRY(write(database));
        TABULA_TRY(database.close());
    }
    TABULA_TRY(temporary.sync());
    TABULA_TRY(retire_side_files(target));
    TABULA_TRY(temporary.rename_to(target));
    return sync_folder(target.parent_path());
}

}  // namespace tabula::detail
