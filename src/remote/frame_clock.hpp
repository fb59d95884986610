#pragma once

#include <chrono>
#include <deque>
#include <nlohmann/json_fwd.hpp>
#include <vector>

#include "console/debugger.hpp"

namespace tabula::detail {

/// Tells how the game's frames stand and, while a client watches, keeps the recent timings. Only the game's
/// thread uses it.
class FrameClock {
public:
    explicit FrameClock(Core& core) : debugger(Debugger::of(core)), core_(core) { ++debugger.servers; }
    FrameClock(const FrameClock&) = delete;
    FrameClock& operator=(const FrameClock&) = delete;
    ~FrameClock() {
        if (--debugger.servers == 0) debugger.pause(false);
    }

    /// At the start of `poll`.
    void end_frame() {
        debugger.end_frame();
        if (watched_) sample();
    }

    /// Asking for it starts the timings.
    nlohmann::json status();

    Debugger& debugger;

private:
    using Clock = std::chrono::steady_clock;
    void sample();
    std::vector<double> totals() const;

    const Core& core_;
    /// A world may have had an earlier server.
    std::uint64_t frames_before_ = debugger.frames_begun();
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
