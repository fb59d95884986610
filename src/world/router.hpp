#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <thread>

#include <tabula/detail/front.hpp>

#include "base/thread_pool.hpp"

namespace tabula::detail {

inline constexpr unsigned max_threads = 64;

/// Runs a world's jobs, and knows which strand each thread is on meanwhile. A thread-local variable would
/// do that too, but a plug-in with its own copy of the library would not share it.
class Router {
public:
    /// With no job system and more than one thread, it starts a pool.
    Router(Front& front, JobSystem* jobs, unsigned threads);

    unsigned threads() const { return threads_; }

    /// Calls `job(i)` on `strand(i)` for each i below `count`. Call it inside a Reading. If jobs throw, the
    /// others still run, and it throws what the first of them did.
    void run(unsigned count, FunctionRef<Strand&(unsigned)> strand, FunctionRef<void(unsigned)> job);

    /// Null if the calling thread runs no job.
    Strand* find();

private:
    struct Seat {
        std::atomic<std::thread::id> thread;
        Strand* strand = nullptr;
    };
    struct Round;

    Seat* own_seat();
    void sit(Strand& strand);
    /// Returns the strand that the thread was on, or null.
    Strand* leave();

    Front& front_;
    unsigned threads_;
    std::unique_ptr<ThreadPool> pool_;
    JobSystem* jobs_;
    std::atomic<unsigned> seats_used_ = 0;
    std::array<Seat, 4 * max_threads> seats_;
};

}  // namespace tabula::detail
