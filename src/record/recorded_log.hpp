// A recording's blocks up to some moment, in memory or in a file, and the ways to read them.
#pragma once

#include "record/frame_index.hpp"
#include "record/recording_file.hpp"
#include "record/replayer.hpp"

namespace tabula::detail {

class RecordedLog final : public RecordedPast {
public:
    /// The first block starts a stretch. `file` has the bytes that the blocks lack, and may be null.
    /// One that `is_live` is for one statement of the recorded world itself, and has the rows of its structs.
    RecordedLog(std::vector<BlockPtr> blocks, std::shared_ptr<RecordingFile> file, bool is_live,
                bool ends_in_gap = false);
    ~RecordedLog() override;

    std::span<const RecordedFrame> frames() const override { return index_.frames(); }
    bool ends_in_gap() const override { return ends_in_gap_; }
    Status check_recorded(std::string_view table) const override;
    Result<FrozenStore> at(std::uint64_t frame) const override;
    Status each_state(const std::set<std::string>& tables,
                      FunctionRef<Result<bool>(std::uint64_t, FrozenStore)> fn) const override;
    Status each_change(const ChangeFilter& filter, ChangeVisitor& visitor) const override;

    Result<CatalogContent> catalog_at(std::uint64_t frame) const;
    /// Calls `fn` for each block, with all its bytes.
    Status each_whole_block(FunctionRef<Status(const Block&)> fn) const;
    RecordingFile* file() const { return file_.get(); }

private:
    class Cursor;

    /// `room` holds the bytes if they had to be read.
    Result<std::span<const std::byte>> bytes_of(const Block& block, RecordingFile::Part part,
                                                Bytes& room) const;
    /// Places among the blocks: of the last stretch, and the last block, that starts at or before the moment.
    std::size_t stretch_at(std::uint64_t moment) const;
    std::size_t last_block_for(std::uint64_t moment) const;
    /// That of the first stretch which the file still has.
    Result<std::size_t> first_kept() const;
    Result<bool> touches(const Block& block, Entity entity) const;
    /// Gives false if the visitor has had enough.
    Result<bool> visit_stretch(std::size_t first, const ChangeFilter& filter, std::uint64_t last_moment,
                               Cursor& cursor, ChangeVisitor& visitor) const;

    std::vector<BlockPtr> blocks_;
    /// The places of those that start a stretch.
    std::vector<std::size_t> stretches_;
    std::shared_ptr<RecordingFile> file_;
    FrameIndex index_;
    bool is_live_;
    bool ends_in_gap_;

    /// `at` goes on from where it was, since a viewer mostly asks for the same frame or the next.
    mutable std::mutex mutex_;
    mutable std::unique_ptr<Cursor> cursor_;
};

}  // namespace tabula::detail
