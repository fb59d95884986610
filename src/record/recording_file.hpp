// A recording's SQLite file, which has a row for each block. Any thread may use it.
#pragma once

#include <mutex>

#include "record/format.hpp"
#include "sqlite/database.hpp"

namespace tabula::detail {

class RecordingFile {
public:
    enum class Part : std::uint8_t { keys, steps };
    using AddBlock = FunctionRef<Status(const Block&)>;

    /// Puts a new file in the place of `path`, whole or not at all. `fill` adds its blocks.
    static Status create(const std::filesystem::path& path, bool is_closed,
                         FunctionRef<Status(AddBlock)> fill);
    /// The file that `create` has just made. It never grows beyond `max_bytes`.
    static Result<std::shared_ptr<RecordingFile>> open_to_append(const std::filesystem::path& path,
                                                                 std::uint64_t max_bytes);
    static Result<std::shared_ptr<RecordingFile>> open_to_read(const std::filesystem::path& path);
    static Result<std::shared_ptr<RecordingFile>> open_to_read(Bytes bytes);

    RecordingFile(Database database, std::filesystem::path path, Bytes bytes = {})
        : bytes_(std::move(bytes)), database_(std::move(database)), path_(std::move(path)) {}

    Result<std::vector<BlockPtr>> read_outlines();
    Result<Bytes> read(std::int64_t block, Part part);
    /// The recorder drops the oldest blocks as it goes.
    Result<std::int64_t> first_block();
    /// Whether the recorder was stopped, and wrote all that it had.
    Result<bool> is_closed();
    /// Empty if it is in memory.
    const std::filesystem::path& path() const { return path_; }

    /// Both at once, or neither.
    Status drop_and_append(std::int64_t first_kept, std::span<const BlockPtr> blocks);
    /// Without the pages that are free.
    Result<std::uint64_t> used_bytes();
    Status close_recording();

private:
    static Result<std::shared_ptr<RecordingFile>> checked(std::shared_ptr<RecordingFile> file);
    /// Each use has the whole of the file's allowance.
    std::unique_lock<std::mutex> use();

    std::mutex mutex_;
    Bytes bytes_;
    Database database_;
    std::filesystem::path path_;
    Allowance allowance_ = database_.allowance();
};

}  // namespace tabula::detail
