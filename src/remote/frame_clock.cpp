#include "remote/frame_clock.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include <tabula/schedule.hpp>

namespace tabula::detail {

std::vector<double> FrameClock::totals() const {
    std::vector<double> seconds;
    for (const Schedule* schedule : core_.schedules) {
        for (const SystemTiming& system : schedule->timings()) seconds.push_back(system.total_seconds);
    }
    return seconds;
}

void FrameClock::sample() {
    constexpr std::size_t kept = 240;
    constexpr std::chrono::seconds patience(5);
    const auto milliseconds = [](double seconds) { return std::round(seconds * 1e7) / 1e4; };
    const Clock::time_point now = Clock::now();
    const std::vector<double> before = std::exchange(totals_, totals());
    if (before.size() != totals_.size()) {
        samples_.clear();
    } else if (debugger.is_running()) {
        std::vector<double>& times =
            samples_.emplace_back(1, milliseconds(std::chrono::duration<double>(now - sampled_).count()));
        for (std::size_t i = 0; i < before.size(); ++i) times.push_back(milliseconds(totals_[i] - before[i]));
        if (samples_.size() > kept) samples_.pop_front();
    }
    sampled_ = now;
    sampled_frame_ = debugger.frames_begun();
    watched_ = now - asked_ < patience;
}

nlohmann::json FrameClock::status() {
    asked_ = Clock::now();
    if (!std::exchange(watched_, true)) {
        totals_ = totals();
        sampled_ = asked_;
        if (sampled_frame_ != debugger.frames_begun()) samples_.clear();
    }
    std::vector<std::string> systems;
    for (const Schedule* schedule : core_.schedules) {
        for (const SystemTiming& system : schedule->timings()) systems.push_back(system.name);
    }
    std::vector<std::string> history;
    for (const History::Frame& frame : core_.timeline.history.frames())
        history.push_back(std::to_string(frame.number));
    std::vector<std::string> recorded;
    if (core_.session.recording != nullptr) {
        const auto [first, last] = core_.session.recording->span();
        recorded = {std::to_string(first), std::to_string(last)};
    }
    return {{"frame", debugger.frames_begun() - frames_before_ + debugger.steps_left()},
            {"paused", debugger.is_paused()},
            {"entities", core_.keys->size()},
            {"history", history},
            {"recorded", recorded},
            {"systems", systems},
            {"timings", samples_}};
}

}  // namespace tabula::detail
