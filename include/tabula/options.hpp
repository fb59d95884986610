// What a game can set for a world and for its SQL.
#pragma once

#include <atomic>
#include <cstddef>
#include <functional>

#include <tabula/host.hpp>
#include <tabula/result.hpp>

namespace tabula {

/// What is fixed when a world is made.
struct WorldOptions {
    /// How many slots there are, rounded up to whole pages of 1,024. At most 2^31. Local entities have as
    /// many again, up to 2^30.
    std::size_t max_entities = std::size_t{1} << 26;
    /// The world's log: it gets each error that no caller looked at, and never on a job's thread.
    /// By default they are printed to standard error.
    std::function<void(const Error&)> on_error = {};
    /// Where pages come from. By default, the heap.
    Allocator* allocator = nullptr;
    /// How many threads systems and parallel loops may use, the caller's included. At most 64; 0 means one
    /// for each core.
    unsigned threads = 1;
    /// Where those threads come from. By default the world starts its own.
    JobSystem* jobs = nullptr;
    /// Hears of each system, statement and snapshot. By default there is none.
    Profiler* profiler = nullptr;
};

/// What one SQL statement may use. Past a limit it fails, and the world is unchanged.
struct SqlLimits {
    /// By the clock on the wall.
    double seconds = 60;
    /// For sorting, grouping, hashing, the undo log and a result that is kept whole.
    std::size_t bytes = std::size_t{2} << 30;
    /// Setting this, from any thread or a signal handler, ends the running statement. Clear it yourself.
    const std::atomic<bool>* cancel = nullptr;
};

}  // namespace tabula
