#include "remote/game_thread.hpp"

#include "base/error.hpp"
#include "remote/limits.hpp"

namespace tabula::detail {

Error request_cancelled() {
    return fail(ErrorCode::cancelled, "cancelled by the client or by the game's end; nothing was changed");
}

Status GameThread::call(FunctionRef<Status()> job, const std::atomic<bool>& abandoned) {
    using Clock = std::chrono::steady_clock;
    const auto unless_abandoned = [&] { return abandoned ? request_cancelled() : job(); };
    Call call{unless_abandoned};
    std::unique_lock lock(mutex_);
    calls_.push_back(&call);
    waiting_ = true;
    Clock::time_point polled = Clock::now();
    for (std::uint64_t rounds = rounds_; !finished_.wait_for(lock, glance, [&] { return call.done; });) {
        if (std::exchange(rounds, rounds_) != rounds_) polled = Clock::now();
        if (call.started) continue;
        const bool stalled = Clock::now() - polled > time_to_poll;
        if (!stalled && !abandoned) continue;
        std::erase(calls_, &call);
        if (!stalled) return request_cancelled();
        return fail(ErrorCode::io, "the game has not called poll() for {} seconds, so nothing was done",
                    time_to_poll.count());
    }
    return std::move(call.status);
}

void GameThread::run_jobs(double seconds) {
    const auto start = std::chrono::steady_clock::now();
    std::unique_lock lock(mutex_);
    // No more than are here now, so that what follows a step sees the frame after it.
    for (std::size_t left = calls_.size(); left > 0 && !calls_.empty(); --left) {
        Call& call = *calls_.front();
        calls_.pop_front();
        call.started = true;
        call.status = fail(ErrorCode::invalid, "the game threw an exception");
        lock.unlock();
        const Finally ended([&] {
            lock.lock();
            ++rounds_;
            call.done = true;
            waiting_ = !calls_.empty();
            finished_.notify_all();
        });
        call.status = call.job();
        if (std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() > seconds) return;
    }
    waiting_ = !calls_.empty();
}

}  // namespace tabula::detail
