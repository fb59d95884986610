// The calls to the operating system that replacing a file needs.
#pragma once

#include <cstdint>
#include <filesystem>

#include "base/error.hpp"

namespace tabula::detail {

/// An empty file beside a target, which this process holds until it is renamed or removed. One that a dead
/// process left for the same target is used again, so crashes leave no pile of them.
class TemporaryFile {
public:
    TemporaryFile() = default;
    TemporaryFile(const TemporaryFile&) = delete;
    TemporaryFile& operator=(const TemporaryFile&) = delete;
    ~TemporaryFile();

    Status create(const std::filesystem::path& target);
    const std::filesystem::path& path() const { return path_; }
    Status sync() const;
    Status rename_to(const std::filesystem::path& target);

private:
    /// False if another process, or thread, has it.
    Result<bool> claim(const std::filesystem::path& name);

    std::filesystem::path path_;
    std::intptr_t handle_ = -1;
};

/// Makes the names in a folder last.
Status sync_folder(const std::filesystem::path& folder);

}  // namespace tabula::detail
