#ifdef _WIN32
#include "save/temporary_file.hpp"

#include <system_error>

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

namespace tabula::detail {
namespace {

Error system_failure(std::string_view action) {
    return fail(ErrorCode::io, "cannot {}: {}", action,
                std::system_category().message(static_cast<int>(GetLastError())));
}

HANDLE open_file(const std::filesystem::path& name, DWORD sharing, DWORD creation) {
    return CreateFileW(name.c_str(), GENERIC_READ | GENERIC_WRITE, sharing, nullptr, creation,
                       FILE_ATTRIBUTE_NORMAL, nullptr);
}

}  // namespace

TemporaryFile::~TemporaryFile() {
    if (!path_.empty()) DeleteFileW(path_.c_str());
    if (handle_ != -1) CloseHandle(reinterpret_cast<HANDLE>(handle_));
}

/// SQLite must be able to open the file too, so it is shared, and a lock far beyond its end marks the holder.
Result<bool> TemporaryFile::claim(const std::filesystem::path& name) {
    const HANDLE file = open_file(name, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, OPEN_ALWAYS);
    if (file == INVALID_HANDLE_VALUE) {
        const Error error = system_failure("create a file in its folder");
        return GetFileAttributesW(name.c_str()) != INVALID_FILE_ATTRIBUTES ? Result<bool>(false) : error;
    }
    Finally closed([&] { CloseHandle(file); });
    if (LockFile(file, 0, 0x7FFFFFFF, 1, 0) == 0) return false;
    // Its last holder may have renamed it since it was opened.
    BY_HANDLE_FILE_INFORMATION opened = {};
    BY_HANDLE_FILE_INFORMATION named = {};
    const HANDLE again =
        open_file(name, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, OPEN_EXISTING);
    const bool known =
        GetFileInformationByHandle(file, &opened) != 0 && GetFileInformationByHandle(again, &named) != 0;
    if (again != INVALID_HANDLE_VALUE) CloseHandle(again);
    if (!known || opened.nFileIndexLow != named.nFileIndexLow ||
        opened.nFileIndexHigh != named.nFileIndexHigh)
        return false;
    closed.dismiss();
    handle_ = reinterpret_cast<std::intptr_t>(file);
    path_ = name;
    return SetEndOfFile(file) != 0 ? Result<bool>(true) : system_failure("empty a file in its folder");
}

Status TemporaryFile::sync() const {
    return FlushFileBuffers(reinterpret_cast<HANDLE>(handle_)) != 0
               ? Status()
               : system_failure("write the file to disk");
}

/// A virus scanner, or another save, may have the old file open for a moment.
Status TemporaryFile::rename_to(const std::filesystem::path& target) {
    for (int tries = 1;
         MoveFileExW(path_.c_str(), target.c_str(), MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH) == 0;
         ++tries) {
        if (tries == 50 ||
            (GetLastError() != ERROR_ACCESS_DENIED && GetLastError() != ERROR_SHARING_VIOLATION))
            return system_failure("put the new file in place");
        Sleep(20);
    }
    path_.clear();
    return {};
}

/// Windows cannot sync a folder. The rename writes through instead.
Status sync_folder(const std::filesystem::path& /*folder*/) { return {}; }

}  // namespace tabula::detail
#endif
