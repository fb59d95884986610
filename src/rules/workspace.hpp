// What a thread needs of its own to run loops in a world while other threads do.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include <tabula/detail/hot_state.hpp>

#include "base/error.hpp"
#include "jobs/permit.hpp"
#include "rules/journal.hpp"

namespace tabula::detail {

struct Cursors;
class OffsetCache;
class Team;
class ViewCache;

struct Workspace {
    Workspace(LiveStore& live, ThreadState& own, std::function<void(const Error&)> on_error);

    ThreadState& thread;
    std::shared_ptr<Reporter> reporter;
    Journal journal;
    /// Its views' plans, the workers of its parallel loops, its loops' lists of offsets and its cursors. Each
    /// is made at its first use, so a game that has none does not link their code.
    std::shared_ptr<ViewCache> views;
    std::shared_ptr<Team> team;
    std::shared_ptr<OffsetCache> offsets;
    std::shared_ptr<Cursors> cursors;
    /// Null for the world's own.
    const Permit* permit = nullptr;
};

/// A thread state and a workspace for jobs.
struct Worker : ThreadState {
    explicit Worker(LiveStore& live);

    Workspace own;
    Permit permit;
    /// The errors that its jobs left unread.
    std::vector<Error> errors;
};

}  // namespace tabula::detail
