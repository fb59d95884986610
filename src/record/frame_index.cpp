#include "record/frame_index.hpp"

#include <algorithm>

namespace tabula::detail {

FrameIndex::FrameIndex(std::span<const BlockPtr> blocks) {
    std::vector<const Mark*> marks = {&*blocks.front()->key};
    for (const BlockPtr& block : blocks) {
        for (const Mark& mark : block->marks) marks.push_back(&mark);
    }
    const std::uint64_t end = blocks.back()->last_moment;
    const Mark& last = *marks.back();
    const std::uint64_t last_ended = last.kind == Mark::Kind::rollback ? last.target_frame : last.frame;
    if (end > last.moment) {
        spans_.push_back({end, last_ended + 1, end});
        frames_.push_back({.number = last_ended + 1, .moment = end, .has_ended = false});
    }
    std::uint64_t reached = end;
    std::uint64_t frame_reached = 0;
    for (auto each = marks.rbegin(); each != marks.rend(); ++each) {
        const Mark& mark = **each;
        const std::optional<std::uint64_t> next =
            frames_.empty() ? std::nullopt : std::optional(frames_.back().number);
        if (mark.kind == Mark::Kind::rollback) {
            // If the game counts on, as after a player's undo, the restore is a change like any other.
            if (mark.moment <= reached && (!next || *next < mark.frame || *next == mark.target_frame + 1)) {
                reached = mark.target;
                frame_reached = mark.target_frame;
            }
            spans_.push_back({mark.moment, mark.frame, reached});
            continue;
        }
        if (mark.kind == Mark::Kind::gap) {
            if (mark.moment <= reached && next) frames_.back().follows_gap = true;
            spans_.push_back({mark.moment, mark.frame, reached});
            continue;
        }
        // A game that numbers its frames may go on after the one in which its snapshot was taken, or go back
        // by a load.
        if (mark.moment > reached && next && mark.frame > frame_reached && mark.frame < *next)
            reached = mark.moment;
        const bool is_played_again = mark.moment <= reached && next && mark.frame >= *next;
        spans_.push_back({mark.moment, mark.frame, is_played_again ? 0 : reached});
        if (mark.moment <= reached && !is_played_again) {
            frames_.push_back({mark.frame, mark.moment, true, mark.entities, mark.checksum,
                               mark.kind == Mark::Kind::frame_after_gap});
        }
    }
    // It has just gone back to a frame that was dropped.
    if (frames_.empty()) frames_.push_back({.number = last_ended, .moment = end, .has_ended = false});
    std::ranges::reverse(spans_);
    std::ranges::reverse(frames_);
}

Result<RecordedFrame> FrameIndex::find(std::uint64_t frame) const {
    const auto found = std::ranges::lower_bound(frames_, frame, {}, &RecordedFrame::number);
    if (found != frames_.end() && found->number == frame) return *found;
    const bool is_inside = found != frames_.begin() && found != frames_.end();
    return fail(ErrorCode::not_found, "frame {} is not in the recording, which {} from {} to {}", frame,
                is_inside ? "skips" : "goes", is_inside ? (found - 1)->number : frames_.front().number,
                is_inside ? found->number : frames_.back().number);
}

const FrameIndex::Span& FrameIndex::span_at(std::uint64_t moment) const {
    return *std::ranges::lower_bound(spans_.begin(), spans_.end() - 1, moment, {}, &Span::end);
}

std::optional<std::pair<std::uint64_t, std::uint64_t>> FrameIndex::moments_of(
    std::uint64_t first_frame, std::uint64_t last_frame) const {
    std::optional<std::pair<std::uint64_t, std::uint64_t>> moments;
    // The first span is that of the key frame, and has no changes.
    for (std::size_t i = 1; i < spans_.size(); ++i) {
        if (spans_[i].frame < first_frame || spans_[i].frame > last_frame) continue;
        moments = {moments ? moments->first : spans_[i - 1].end + 1, spans_[i].end};
    }
    return moments;
}

}  // namespace tabula::detail
