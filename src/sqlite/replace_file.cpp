#include "sqlite/replace_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace tabula::detail {
namespace {

namespace fs = std::filesystem;

Error system_failure(std::string_view action, int code = errno) {
    return fail(ErrorCode::io, "cannot {}: {}", action, std::generic_category().message(code));
}

Status sync(const fs::path& path, std::string_view action) {
    const int file = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
    if (file < 0) return system_failure(action);
    const Finally closed([&] { ::close(file); });
    // Some file systems cannot sync a folder, and say so with EINVAL.
    return ::fsync(file) == 0 || errno == EINVAL ? Status() : system_failure(action);
}

Result<fs::path> create_beside(const fs::path& path) {
    for (unsigned attempt = 0;; ++attempt) {
        const fs::path name = path.parent_path() / fmt::format("tabula-{}-{}.tmp", ::getpid(), attempt);
        const int file = ::open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (file >= 0) return ::close(file), name;
        if (errno != EEXIST) return system_failure("create a file in its folder");
    }
}

/// SQLite would replay the old file's journal or log into the new file. Folding them into the old file
/// first keeps that whole too, in case the rename never happens.
Status retire_side_files(const fs::path& path) {
    std::error_code error;
    for (const char* suffix : {"-journal", "-wal"}) {
        const fs::path side = fs::path(path) += suffix;
        if (!fs::exists(side, error)) continue;
        if (fs::exists(path, error)) {
            TABULA_LET(old, Database::open_to_write(path));
            const Status settled =
                old.execute("SELECT count(*) FROM sqlite_schema; PRAGMA journal_mode = DELETE");
            if (!settled && settled.error().code != ErrorCode::corrupt)
                return within("the old file is in use", settled.error());
        }
        fs::remove(side, error);
        if (error) return system_failure("remove the old file's journal", error.value());
    }
    return {};
}

}  // namespace

Status replace_database(const fs::path& path, FunctionRef<Status(Database&)> write) {
    std::error_code error;
    const fs::path target =
        fs::weakly_canonical(fs::absolute(path, error), error);  // through a link, not over it
    if (error) return system_failure("find the file's folder", error.value());
    const fs::file_status old = fs::status(target, error);
    if (fs::exists(old) && !fs::is_regular_file(old))
        return fail(ErrorCode::invalid, "this is not a regular file");

    TABULA_LET(temporary, create_beside(target));
    Finally removed([&] { fs::remove(temporary, error); });
    if (fs::exists(old)) fs::permissions(temporary, old.permissions() | fs::perms::owner_write, error);
    {
        TABULA_LET(database, Database::open_to_write(temporary));
        TABULA_TRY(database.execute("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN"));
        TABULA_TRY(write(database));
        TABULA_TRY(database.execute("COMMIT"));
        TABULA_TRY(database.close());
    }
    TABULA_TRY(sync(temporary, "write the file to disk"));
    TABULA_TRY(retire_side_files(target));
    fs::rename(temporary, target, error);
    if (error) return system_failure("put the new file in place", error.value());
    removed.dismiss();
    return sync(target.parent_path(), "write its folder to disk");
}

}  // namespace tabula::detail
