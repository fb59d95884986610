#pragma once

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include <tabula/schedule.hpp>

#include "world/core.hpp"

namespace tabula::detail {

/// A system with its conditions.
struct Task {
    /// Among the schedule's timings.
    std::size_t number = 0;
    std::unique_ptr<System> system;
    std::vector<std::unique_ptr<System>> conditions;

    // What the phase last planned.
    /// The tables whose rows it may read or write.
    std::vector<Term> declared;
    /// Those, and the tables that checking its constraints reads.
    std::vector<Term> touched;
    bool alone = false;
    /// Tasks of one wave overlap, and come after those of earlier waves.
    unsigned wave = 0;
    /// Null until it first runs as a job.
    std::unique_ptr<Worker> worker;
};

/// A list of systems, cut into waves of those that do not conflict.
class Phase {
public:
    Phase(Core& core, std::string_view given_name, PhaseOptions given_options)
        : name(given_name), options(given_options), core_(core) {}

    /// The caller may change the task until the phase next runs.
    Task& add_task();
    Task& last_task();

    /// Appends the systems' errors in the order listed.
    void run(std::span<SystemTiming> timings, std::vector<Error>& errors);
    std::string explain(std::span<const SystemTiming> timings);

    const std::string name;
    const PhaseOptions options;
    /// Time that has passed, and that no fixed step has used yet.
    double unspent_seconds = 0;

private:
    void plan();
    void find_tables(Task& task);
    void run_task(Task& task, SystemTiming& timing, Reporter& reporter, std::vector<Error>& errors);
    void run_waves(std::size_t first, std::size_t last, std::span<SystemTiming> timings,
                   std::vector<Error>& errors);

    Core& core_;
    std::deque<Task> tasks_;
    /// The version of the catalog that the plan is for.
    std::optional<std::uint64_t> planned_;
    std::vector<Task*> wave_;
};

}  // namespace tabula::detail
