#ifndef _WIN32
#include "save/temporary_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace tabula::detail {
namespace {

Error system_failure(std::string_view action) {
    return fail(ErrorCode::io, "cannot {}: {}", action, std::generic_category().message(errno));
}

/// On macOS, fsync leaves the data in the drive's own cache.
bool sync_to_disk(int file) {
#ifdef F_FULLFSYNC
    if (::fcntl(file, F_FULLFSYNC) == 0) return true;  // not every file system has it
#endif
    return ::fsync(file) == 0;
}

}  // namespace

TemporaryFile::~TemporaryFile() {
    if (!path_.empty()) ::unlink(path_.c_str());
    if (handle_ != -1) ::close(static_cast<int>(handle_));
}

Result<bool> TemporaryFile::claim(const std::filesystem::path& name) {
    struct stat named = {};
    struct stat opened = {};
    const int file = ::open(name.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (file < 0) {
        const Error error = system_failure("create a file in its folder");
        return ::lstat(name.c_str(), &named) == 0 ? Result<bool>(false) : error;
    }
    Finally closed([&] { ::close(file); });
    if (::flock(file, LOCK_EX | LOCK_NB) != 0) {
        if (errno == EWOULDBLOCK) return false;
        // Where there are no locks, an empty file is taken to be the one that was just made.
        if (::lseek(file, 0, SEEK_END) != 0) return false;
    }
    // Its last holder may have renamed it since it was opened.
    if (::fstat(file, &opened) != 0 || ::lstat(name.c_str(), &named) != 0 || opened.st_ino != named.st_ino ||
        opened.st_nlink != 1 || (opened.st_size != 0 && opened.st_uid != ::geteuid()))
        return false;
    closed.dismiss();
    handle_ = file;
    path_ = name;
    return ::ftruncate(file, 0) == 0 ? Result<bool>(true) : system_failure("empty a file in its folder");
}

Status TemporaryFile::sync() const {
    return sync_to_disk(static_cast<int>(handle_)) ? Status() : system_failure("write the file to disk");
}

Status TemporaryFile::rename_to(const std::filesystem::path& target) {
    if (::rename(path_.c_str(), target.c_str()) != 0) return system_failure("put the new file in place");
    path_.clear();
    // At once, because closing it drops any lock that the game takes on the new file.
    ::close(static_cast<int>(std::exchange(handle_, -1)));
    return {};
}

Status sync_folder(const std::filesystem::path& folder) {
    const int file = ::open(folder.c_str(), O_RDONLY | O_CLOEXEC);
    if (file < 0) return system_failure("write its folder to disk");
    const Finally closed([&] { ::close(file); });
    // Some file systems cannot sync a folder, and say so with EINVAL.
    return sync_to_disk(file) || errno == EINVAL ? Status() : system_failure("write its folder to disk");
}

}  // namespace tabula::detail
#endif
