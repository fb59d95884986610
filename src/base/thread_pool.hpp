#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

#include <tabula/host.hpp>

namespace tabula::detail {

/// The built-in job system. The thread that calls `run` takes jobs too, so it works with as few threads as
/// the platform gives it.
class ThreadPool final : public JobSystem {
public:
    explicit ThreadPool(unsigned extra_threads);
    ThreadPool(const ThreadPool&) = delete;
    ThreadPool& operator=(const ThreadPool&) = delete;
    ~ThreadPool();

    void run(unsigned count, Job job, void* context) noexcept override;

private:
    struct Order {
        Job job;
        void* context;
        unsigned count;
        unsigned started = 0;
        unsigned finished = 0;
    };

    /// Runs one of the order's jobs, with the lock released meanwhile.
    void take_job(Order& order, std::unique_lock<std::mutex>& lock);

    std::mutex mutex_;
    std::condition_variable changed_;
    /// Those with jobs that no thread has started.
    std::vector<Order*> orders_;
    bool stopping_ = false;
    std::vector<std::thread> threads_;
};

}  // namespace tabula::detail
