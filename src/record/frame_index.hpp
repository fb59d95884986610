// Which frame each step belongs to, and what rollbacks have replaced.
//
// Steps are recorded one after another, but a rollback makes the next one follow an earlier moment. What has
// lasted is found by walking back from the end, and jumping at each rollback to its target.
#pragma once

#include "record/format.hpp"
#include "timeline/recorded_past.hpp"

namespace tabula::detail {

class FrameIndex {
public:
    /// The steps after the span before it, up to a mark or to the end.
    struct Span {
        std::uint64_t end;
        std::uint64_t frame;
        /// Its later steps have been replaced.
        std::uint64_t lasts_until;
    };

    /// The first block must start a stretch.
    explicit FrameIndex(std::span<const BlockPtr> blocks);

    /// Those that have lasted, in order. There is at least one.
    std::span<const RecordedFrame> frames() const { return frames_; }
    Result<RecordedFrame> find(std::uint64_t frame) const;
    /// For a moment after the last, the last.
    const Span& span_at(std::uint64_t moment) const;
    /// The first moment and the last that may belong to any of these frames, replaced or not.
    std::optional<std::pair<std::uint64_t, std::uint64_t>> moments_of(std::uint64_t first_frame,
                                                                      std::uint64_t last_frame) const;

private:
    std::vector<Span> spans_;
    std::vector<RecordedFrame> frames_;
};

}  // namespace tabula::detail
