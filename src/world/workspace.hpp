// What a thread needs of its own to run loops in a world while other threads do.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include <tabula/detail/hot_state.hpp>

#include "base/error.hpp"
#include "world/journal.hpp"

namespace tabula::detail {

/// State that a later layer keeps with a world or a workspace.
struct Attachment {
    virtual ~Attachment() = default;
};

/// The attachment, which is made if need be.
template <class T> T& attached(std::unique_ptr<Attachment>& attachment) {
    if (attachment == nullptr) attachment = std::make_unique<T>();
    return static_cast<T&>(*attachment);
}

/// What a job may use.
struct Permit {
    /// What a system declared, or the tables of a parallel loop.
    std::span<const Term> terms;
    bool in_parallel_loop = false;
    /// For a parallel loop: that of the job that started it, if one did.
    const Permit* outer = nullptr;

    Status check(const Term& term) const;
};

struct Workspace {
    Workspace(Core& core, ThreadState& own, std::function<void(const Error&)> on_error);

    ThreadState& thread;
    std::shared_ptr<Reporter> reporter;
    Journal journal;
    std::unique_ptr<Attachment> view_plans;
    /// The workers of its parallel loops.
    std::unique_ptr<Attachment> team;
    /// Null for the world's own.
    const Permit* permit = nullptr;
};

/// A thread state and a workspace for jobs.
struct Worker : ThreadState {
    explicit Worker(Core& core);

    Workspace own;
    Permit permit;
    /// The errors that its jobs left unread.
    std::vector<Error> errors;
};

}  // namespace tabula::detail
