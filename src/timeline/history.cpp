#include <algorithm>

#include "timeline/timeline.hpp"

namespace tabula {

void History::keep(std::size_t frames) {
    if (detail::failed(timeline_.live.check_alone())) return;
    capacity_ = frames;
    if (frames_.size() > frames)
        frames_.erase(frames_.begin(), frames_.end() - static_cast<std::ptrdiff_t>(frames));
}

Status History::record(std::uint64_t frame) {
    if (capacity_ == 0) return {};
    return timeline_.live.checked([&]() -> Status {
        Snapshot taken = timeline_.snapshot();
        const char* unfinished = detail::state_of(taken).unfinished;
        frames_.erase(std::ranges::lower_bound(frames_, frame, {}, &Frame::number), frames_.end());
        frames_.push_back({frame, std::move(taken)});
        keep(capacity_);
        if (unfinished == nullptr) return {};
        return detail::fail(ErrorCode::busy, "frame {} can be read but not restored: {}", frame, unfinished);
    });
}

Status History::rewind(std::uint64_t frame) {
    return timeline_.live.checked([&]() -> Status {
        TABULA_LET(snapshot, at(frame));
        TABULA_TRY(timeline_.restore(snapshot));
        frames_.erase(std::ranges::upper_bound(frames_, frame, {}, &Frame::number), frames_.end());
        return {};
    });
}

Result<Snapshot> History::at(std::uint64_t frame) const { return detail::snapshot_at(frames_, frame); }

Result<Snapshot> detail::snapshot_at(std::span<const History::Frame> frames, std::uint64_t frame) {
    const auto found = std::ranges::lower_bound(frames, frame, {}, &History::Frame::number);
    if (found != frames.end() && found->number == frame) return found->snapshot;
    return fail(ErrorCode::not_found, "frame {} is not in the history, which {}", frame,
                frames.empty()
                    ? "is empty; call History::record each frame"
                    : fmt::format("goes from {} to {}", frames.front().number, frames.back().number));
}

}  // namespace tabula
