#pragma once

#include <chrono>
#include <deque>
#include <nlohmann/json_fwd.hpp>
#include <vector>

#include "world/core.hpp"

namespace tabula::detail {

/// Counts frames, holds the pause and, while a client watches, keeps the recent timings. Only the game's
/// thread uses it.
class FrameClock {
public:
    explicit FrameClock(const Core& core) : core_(core) {}

    /// At the start of `poll`.
    void end_frame() {
        if (watched_) sample();
    }
    /// At its end. Returns whether a frame runs.
    bool begin_frame() {
        running_ = !paused_ || steps_ != 0;
        steps_ -= steps_ != 0 ? 1 : 0;
        frame_ += running_ ? 1 : 0;
        return running_;
    }

    void pause(bool paused, unsigned steps);
    /// Asking for it starts the timings.
    nlohmann::json status();

private:
    using Clock = std::chrono::steady_clock;
    void sample();
    std::vector<double> totals() const;

    const Core& core_;
    std::uint64_t frame_ = 0;
    bool paused_ = false;
    bool running_ = false;
    unsigned steps_ = 0;
    bool watched_ = false;
    Clock::time_point asked_;
    Clock::time_point sampled_;
    /// The samples are the latest as long as no frame has run after this one.
    std::uint64_t sampled_frame_ = 0;
    std::vector<double> totals_;
    /// Milliseconds of a whole frame, and then of each system.
    std::deque<std::vector<double>> samples_;
};

}  // namespace tabula::detail
