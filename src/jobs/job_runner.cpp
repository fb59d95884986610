#include "jobs/job_runner.hpp"

#include <algorithm>
#include <exception>

namespace tabula::detail {

struct JobRunner::Round {
    JobRunner& runner;
    FunctionRef<ThreadState&(unsigned)> state;
    FunctionRef<void(unsigned)> job;
    unsigned count;
    std::atomic<unsigned> next = 0;

    std::mutex mutex = {};
    std::exception_ptr thrown = nullptr;
    unsigned thrower = 0;

    void take_jobs() {
        for (unsigned index = 0; (index = next.fetch_add(1)) < count;) {
            runner.sit(state(index));
            run_job(index);
            runner.leave();
        }
    }

    void run_job(unsigned index) {
#ifdef __cpp_exceptions
        try {
            job(index);
        } catch (...) {
            const std::lock_guard lock(mutex);
            if (thrown != nullptr && thrower < index) return;
            thrown = std::current_exception();
            thrower = index;
        }
#else
        job(index);
#endif
    }
};

JobRunner::JobRunner(HotState& hot, JobSystem* jobs, unsigned threads)
    : hot_(hot),
      threads_(std::clamp(threads != 0 ? threads : std::thread::hardware_concurrency(), 1U, max_threads)),
      pool_(jobs == nullptr && threads_ > 1 ? std::make_unique<ThreadPool>(threads_ - 1) : nullptr),
      jobs_(jobs != nullptr ? jobs : pool_.get()) {}

JobRunner::Seat* JobRunner::own_seat() {
    const std::thread::id self = std::this_thread::get_id();
    for (Seat& seat : std::span(seats_).first(seats_used_.load())) {
        if (seat.thread.load() == self) return &seat;
    }
    return nullptr;
}

ThreadState* JobRunner::find() {
    const Seat* seat = own_seat();
    return seat != nullptr ? seat->state : nullptr;
}

void JobRunner::sit(ThreadState& state) {
    for (unsigned index = 0; index < seats_.size(); ++index) {
        std::thread::id nobody;
        if (!seats_[index].thread.compare_exchange_strong(nobody, std::this_thread::get_id())) continue;
        seats_[index].state = &state;
        for (unsigned used = seats_used_.load(); used <= index;)
            seats_used_.compare_exchange_weak(used, index + 1);
        return;
    }
    panic("the job system runs one world's jobs on more than 256 threads at once");
}

ThreadState* JobRunner::leave() {
    Seat* seat = own_seat();
    if (seat == nullptr) return nullptr;
    ThreadState* state = seat->state;
    seat->thread.store({});
    return state;
}

void JobRunner::run(unsigned count, FunctionRef<ThreadState&(unsigned)> state,
                    FunctionRef<void(unsigned)> job) {
    // While it waits, this thread may take other jobs, and a fiber may come back on another thread.
    ThreadState* const waiting = leave();
    if (waiting == nullptr) hot_.running_jobs = this;
    Round round{*this, state, job, count};
    if (const unsigned width = std::min(count, threads_); width > 1) {
        jobs_->run(
            width, [](void* context, unsigned) noexcept { static_cast<Round*>(context)->take_jobs(); },
            &round);
    } else {
        round.take_jobs();
    }
    if (waiting != nullptr) {
        sit(*waiting);
    } else {
        hot_.running_jobs = nullptr;
        hot_.unsettled = true;  // the jobs may have left work for the end of the lock around them
    }
    if (round.thrown != nullptr) std::rethrow_exception(round.thrown);
}

ThreadState& state_of_job(HotState& hot) {
    ThreadState* state = hot.running_jobs->find();
    if (state == nullptr)
        panic("a world was used from another thread while its systems or a parallel loop ran");
    return *state;
}

}  // namespace tabula::detail
