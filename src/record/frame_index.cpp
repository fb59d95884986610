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
    const std::uint64_t last_ended = last.has_target() ? last.target_frame : last.frame;
    if (end > last.moment) {
        spans_.push_back({end, last_ended + 1, end});
        frames_.push_back({.number = last_ended + 1, .moment = end, .has_ended = false});
    }
    std::uint64_t reached = end;
    for (std::size_t i = marks.size(); i-- > 0;) {
        const Mark& mark = *marks[i];
        RecordedFrame* const next = frames_.empty() ? nullptr : &frames_.back();
        const bool is_on_path = mark.moment <= reached;
        const bool is_played_again = next != nullptr && mark.frame >= next->number;
        if (!mark.ends_frame()) {
            const bool goes_back =
                mark.kind == Mark::Kind::rollback ||
                (mark.kind == Mark::Kind::restore && next != nullptr && next->number < mark.frame);
            if (is_on_path && goes_back) reached = mark.target;
            if (is_on_path && mark.kind == Mark::Kind::gap && next != nullptr) next->follows_gap = true;
            spans_.push_back({mark.moment, mark.frame, reached});
            continue;
        }
        spans_.push_back({mark.moment, mark.frame, is_on_path && is_played_again ? 0 : reached});
        // A game may go on after the very frame in which it took its snapshot.
        const bool holds_target =
            next != nullptr && i != 0 && marks[i - 1]->moment < reached && !next->follows_gap;
        if ((is_on_path || holds_target) && !is_played_again) {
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
