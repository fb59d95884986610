#include <tabula/schedule.hpp>

#include <chrono>

#include "world/core.hpp"

namespace tabula {
namespace detail {

HeldSingleton::HeldSingleton(World& world, const RowType& type, bool writes)
    : term_{core_of(world).tables.find(type.fingerprint), Role::required, true, writes, false},
      reading_(core_of(world), &term_, 1) {
    Page& page = *term_.table->page(0);
    if (writes) before_write(core_of(world), *term_.table, page, singleton_slot);
    row_ = term_.table->row(page, singleton_slot);
}

Status HeldSingleton::ready(World& world, const RowType& type) {
    Core& core = core_of(world);
    TABULA_LET(table, core.resolve(type));
    return table->size() != 0 ? Status{} : missing_row(core, Entity{}, type.name.text);
}

}  // namespace detail

Schedule::Schedule(World& world) : world_(world) { detail::core_of(world).schedules.push_back(this); }

Schedule::~Schedule() { std::erase(detail::core_of(world_).schedules, this); }

void Schedule::push(std::string name, std::unique_ptr<detail::System> system) {
    if (running_) detail::panic("a system was added to a schedule while it runs");
    systems_.push_back(std::move(system));
    timings_.push_back({std::move(name)});
}

Status Schedule::run() {
    using Clock = std::chrono::steady_clock;
    detail::Core& core = detail::core_of(world_);
    if (running_)
        return core.issue<Status>(detail::fail(ErrorCode::busy, "a schedule cannot run inside itself"));
    running_ = true;
    const detail::Finally stopped([&] { running_ = false; });

    std::optional<Error> first;
    Clock::time_point start = Clock::now();
    for (std::size_t i = 0; i < systems_.size(); ++i) {
        SystemTiming& timing = timings_[i];
        {
            // The statuses are dropped unread, which hands their errors to the capture.
            const detail::Reporter::Capture capture(*core.reporter, timing.name, first);
            core.issue(systems_[i]->run(world_));
            if (systems_[i]->takes_commands) core.commands.apply();
        }
        const Clock::time_point end = Clock::now();
        timing.last_seconds = std::chrono::duration<double>(end - std::exchange(start, end)).count();
        timing.total_seconds += timing.last_seconds;
        ++timing.runs;
    }
    return first ? core.issue<Status>(std::move(*first)) : Status{};
}

}  // namespace tabula
