#include "save/background_job.hpp"

#include "base/thread.hpp"

namespace tabula::detail {

BackgroundJob::~BackgroundJob() {
    if (thread_.joinable()) thread_.join();
    if (!is_collected_ && error_ && error_->code != ErrorCode::cancelled) wait();
}

void BackgroundJob::start(std::function<Status()> work) {
    done_ = false;
    const auto run = [this, work = std::make_shared<std::function<Status()>>(std::move(work))] {
        if (const Status status = (*work)(); !status) error_ = status.error();
        done_ = true;
    };
    if (Database::allows_threads()) thread_ = try_start_thread(run);
    if (!thread_.joinable()) run();
}

Status BackgroundJob::wait() {
    if (thread_.joinable()) thread_.join();
    is_collected_ = true;
    return error_ ? reporter_->issue(Status(*error_)) : Status();
}

}  // namespace tabula::detail
