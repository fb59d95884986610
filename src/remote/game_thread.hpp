#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>

#include <tabula/detail/function_ref.hpp>
#include <tabula/result.hpp>

namespace tabula::detail {

/// For a request that was given up before it had changed anything.
Error request_cancelled();

/// Lets other threads have the game's thread run something between frames.
class GameThread {
public:
    /// Waits until `job` has run. If that fails, because the game does not poll or the caller is
    /// `abandoned`, the job has not run and never will.
    Status call(FunctionRef<Status()> job, const std::atomic<bool>& abandoned);

    bool has_jobs() const { return waiting_.load(std::memory_order_relaxed); }
    /// Runs the jobs that are waiting now, but starts none after so many seconds.
    void run_jobs(double seconds);

private:
    struct Call {
        FunctionRef<Status()> job;
        bool started = false;
        bool done = false;
        Status status = {};
    };

    std::atomic<bool> waiting_ = false;
    std::mutex mutex_;
    std::condition_variable finished_;
    std::deque<Call*> calls_;
    std::uint64_t rounds_ = 0;
};

}  // namespace tabula::detail
