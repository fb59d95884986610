// Reading or writing a file on a thread of its own, with its progress, a way to cancel it, and its error.
#pragma once

#include <atomic>
#include <optional>
#include <thread>

#include "save/save_format.hpp"

namespace tabula::detail {

class BackgroundJob {
public:
    explicit BackgroundJob(const World& world) : reporter_(core_of(world).own.reporter) {}
    BackgroundJob(const BackgroundJob&) = delete;
    BackgroundJob& operator=(const BackgroundJob&) = delete;
    /// Waits. An error that was not collected goes to the world's handler, unless the job was cancelled.
    ~BackgroundJob();

    /// Makes the options report to this job, and stop when either they or the job are cancelled.
    template <class Options> void watch(Options& options) {
        if (options.cancel != nullptr && *options.cancel) cancel();
        options.progress = [this, tell = std::move(options.progress),
                            theirs = options.cancel](double fraction) {
            progress_ = fraction;
            if (tell) tell(fraction);
            if (theirs != nullptr && *theirs) cancel();
        };
        options.cancel = &cancelled_;
    }
    /// Runs it on this thread if no other can be had. Call at most one of these two, once.
    void start(std::function<Status()> work);
    void refuse(Error error) { error_ = std::move(error); }

    double progress() const { return progress_; }
    bool done() const { return done_; }
    void cancel() { cancelled_ = true; }
    Status wait();

private:
    std::shared_ptr<Reporter> reporter_;
    std::optional<Error> error_;
    std::atomic<double> progress_ = 0;
    std::atomic<bool> done_ = true;
    std::atomic<bool> cancelled_ = false;
    bool is_collected_ = false;
    std::thread thread_;
};

}  // namespace tabula::detail
