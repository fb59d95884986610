#include "base/thread_pool.hpp"

#include "base/thread.hpp"

namespace tabula::detail {

ThreadPool::ThreadPool(unsigned extra_threads) {
    orders_.reserve(extra_threads + 2);
    while (threads_.size() < extra_threads) {
        std::thread thread = try_start_thread([this] {
            std::unique_lock lock(mutex_);
            while (!stopping_) orders_.empty() ? changed_.wait(lock) : take_job(*orders_.back(), lock);
        });
        if (!thread.joinable()) break;
        threads_.push_back(std::move(thread));
    }
}

ThreadPool::~ThreadPool() {
    {
        const std::lock_guard lock(mutex_);
        stopping_ = true;
    }
    changed_.notify_all();
    for (std::thread& thread : threads_) thread.join();
}

void ThreadPool::take_job(Order& order, std::unique_lock<std::mutex>& lock) {
    const unsigned index = order.started++;
    if (order.started == order.count) std::erase(orders_, &order);
    lock.unlock();
    order.job(order.context, index);
    lock.lock();
    if (++order.finished == order.count) changed_.notify_all();
}

void ThreadPool::run(unsigned count, Job job, void* context) noexcept {
    if (count == 0) return;
    Order order{job, context, count};
    std::unique_lock lock(mutex_);
    orders_.push_back(&order);
    changed_.notify_all();
    while (order.started != count) take_job(order, lock);
    // The jobs that are still running may split their loops.
    while (order.finished != count) orders_.empty() ? changed_.wait(lock) : take_job(*orders_.back(), lock);
}

}  // namespace tabula::detail
