#include "rules/workspace.hpp"

#include "rules/live_store.hpp"

namespace tabula::detail {

Workspace::Workspace(LiveStore& live, ThreadState& own, std::function<void(const Error&)> on_error)
    : thread(own), reporter(std::make_shared<Reporter>(std::move(on_error))), journal(live, own) {
    own.workspace = this;
}

Worker::Worker(LiveStore& live)
    : own(live, *this, [world = live.own.reporter](const Error& error) { world->report(error); }) {
    own.permit = &permit;
}

Status admit_to_job(HotState& hot, const Term* terms, unsigned count) {
    Workspace& workspace = *state_of_job(hot).workspace;
    for (const Term& term : std::span(terms, count)) {
        if (Status allowed = workspace.permit->check(term); failed(allowed))
            return workspace.reporter->issue(std::move(allowed));
    }
    return {};
}

void LoopLink::unlink_early() {
    LoopLink* inner = thread_.loop_lock;
    while (inner != nullptr && inner->outer_ != this) inner = inner->outer_;
    if (inner == nullptr)
        panic("a writable row or an iterator has outlived the callback in which it was made");
    inner->outer_ = outer_;
    inner->levels_ += levels_;
}

Status settle(ThreadState& thread) {
    return thread.workspace->reporter->issue(thread.workspace->journal.settle());
}

}  // namespace tabula::detail
