#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <thread>

#include <tabula/detail/hot_state.hpp>

#include "base/thread_pool.hpp"

namespace tabula::detail {

inline constexpr unsigned max_threads = 64;

/// Runs a world's jobs, and knows which `ThreadState` each thread has meanwhile. A thread-local variable
/// would do that too, but a plug-in with its own copy of the library would not share it.
class JobRunner {
public:
    /// With no job system and more than one thread, it starts a pool.
    JobRunner(HotState& hot, JobSystem* jobs, unsigned threads);

    unsigned threads() const { return threads_; }

    /// Calls `job(i)` on `state(i)` for each i below `count`. Call it inside a LoopLock. If jobs throw, the
    /// others still run, and it throws what the first of them did.
    void run(unsigned count, FunctionRef<ThreadState&(unsigned)> state, FunctionRef<void(unsigned)> job);

    /// Null if the calling thread runs no job.
    ThreadState* find();

private:
    struct Seat {
        std::atomic<std::thread::id> thread;
        ThreadState* state = nullptr;
    };
    struct Round;

    Seat* own_seat();
    void sit(ThreadState& state);
    /// Returns the state that the thread had, or null.
    ThreadState* leave();

    HotState& hot_;
    unsigned threads_;
    std::unique_ptr<ThreadPool> pool_;
    JobSystem* jobs_;
    std::atomic<unsigned> seats_used_ = 0;
    std::array<Seat, 4 * max_threads> seats_;
};

}  // namespace tabula::detail
