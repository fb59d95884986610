// What an engine can do for a world in place of the built-in way. Each must outlive the world.
#pragma once

#include <cstddef>
#include <string_view>

namespace tabula {

/// The memory of pages and indexes, and of snapshots, which it must outlive too. It is called from every
/// thread that runs a system or drops a snapshot.
class Allocator {
public:
    /// Null means that memory has run out, which ends the program.
    virtual void* allocate(std::size_t size, std::size_t alignment) noexcept = 0;
    /// Gets the size and the alignment with which the block was allocated.
    virtual void deallocate(void* block, std::size_t size, std::size_t alignment) noexcept = 0;

protected:
    ~Allocator() = default;
};

/// Threads for systems and parallel loops.
class JobSystem {
public:
    /// It is given the `context` that `run` was.
    using Job = void (*)(void* context, unsigned index) noexcept;

    /// Calls `job(context, i)` once for each i below `count`, on any threads, and returns when all have
    /// returned. A job may call `run` in turn, so a thread that waits must take jobs, or switch fibers.
    virtual void run(unsigned count, Job job, void* context) noexcept = 0;

protected:
    ~JobSystem() = default;
};

/// Hears when each system, parallel job, SQL statement, snapshot and restore begins and ends, on the thread
/// that runs it. Zones nest.
class Profiler {
public:
    /// `zone` is valid until the matching `end`.
    virtual void begin(std::string_view zone) noexcept = 0;
    /// Ends this thread's innermost zone.
    virtual void end() noexcept = 0;

protected:
    ~Profiler() = default;
};

}  // namespace tabula
