#include <tabula/schedule.hpp>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "schedule/phase.hpp"

namespace tabula {
namespace {

/// As the rows of tabula_systems.
void list_systems(std::span<const Schedule* const> schedules, ResultSet& result) {
    for (const Schedule* schedule : schedules) {
        for (const SystemTiming& system : schedule->timings()) {
            const double mean =
                system.total_seconds / static_cast<double>(std::max<std::uint64_t>(system.runs, 1));
            result.rows.push_back(
                {system.name, system.phase, system.runs, system.last_seconds * 1e3, mean * 1e3});
        }
    }
}

}  // namespace

using detail::Phase;

struct Schedule::State {
    explicit State(World& target) : core(detail::core_of(target)) {}

    Phase* find(std::string_view name) {
        const auto found = std::ranges::find(phases, name, &Phase::name);
        return found != phases.end() ? &*found : nullptr;
    }

    void check_stopped() const {
        if (running) detail::panic("a schedule was changed while it runs");
    }

    /// Runs each phase as many times as `count` says.
    Status run(detail::FunctionRef<unsigned(Phase&)> count) {
        return checked(core, [&](detail::Core&) -> Status {
            if (running) return detail::fail(ErrorCode::busy, "a schedule cannot run inside itself");
            running = true;
            std::size_t returned = 0;
            const detail::Finally stopped([&] {
                running = false;
                for (const Error& error : std::span(errors).subspan(returned))
                    core.own.reporter->report(error);
                errors.clear();
            });
            for (Phase& phase : phases) {
                for (unsigned left = count(phase); left != 0; --left) {
                    phase.run(timings, errors);
                    // After each step, so that a replay of one phase gives the same state.
                    drop_unread_events(core);
                }
            }
            return errors.empty() ? Status() : Status(errors[returned++]);
        });
    }

    /// The same, as far as a pause allows.
    Status run_frame(const Schedule& schedule, detail::FunctionRef<unsigned(Phase&)> count) {
        const bool stepping = !running && steps != 0;
        const bool is_frame = !running && core.running_jobs == nullptr && (!paused || stepping);
        if (stepping) --steps;
        const auto times = [&, held = paused](Phase& phase) {
            return !held || phase.options.while_paused ? count(phase) : stepping ? 1U : 0U;
        };
        return detail::run_and_then([&] { return run(times); },
                                    [&] {
                                        if (is_frame && core.timeline.causes.tap != nullptr)
                                            core.timeline.causes.tap->frame_has_run(schedule);
                                    });
    }

    detail::Core& core;
    std::deque<Phase> phases;
    Phase* current = nullptr;
    std::vector<SystemTiming> timings;
    std::vector<Error> errors;
    bool running = false;
    bool paused = false;
    unsigned steps = 0;
};

Schedule::Schedule(World& world) : state_(std::make_unique<State>(world)) {
    detail::Core& core = state_->core;
    core.schedules.push_back(this);
    core.session.list_systems = [&core](ResultSet& result) { list_systems(core.schedules, result); };
}

World& detail::world_of(const Schedule& schedule) { return *schedule.state_->core.owner; }

Schedule::~Schedule() { std::erase(state_->core.schedules, this); }

Schedule& Schedule::phase(std::string_view name, PhaseOptions options) {
    state_->check_stopped();
    state_->current = state_->find(name);
    if (state_->current == nullptr)
        state_->current = &state_->phases.emplace_back(state_->core, name, options);
    return *this;
}

void Schedule::add_system(std::string name, std::unique_ptr<detail::System> system) {
    state_->check_stopped();
    if (state_->current == nullptr) phase("main");
    detail::Task& task = state_->current->add_task();
    task.number = state_->timings.size();
    system->join(*state_->core.owner, name);
    task.system = std::move(system);
    state_->timings.push_back({std::move(name), state_->current->name});
}

void Schedule::add_condition(std::unique_ptr<detail::System> condition) {
    state_->check_stopped();
    if (state_->current == nullptr) phase("main");
    detail::Task& task = state_->current->last_task();
    condition->join(*state_->core.owner, state_->timings[task.number].name + " condition");
    task.conditions.push_back(std::move(condition));
}

Status Schedule::run() {
    return state_->run_frame(*this, [](Phase&) { return 1U; });
}

Status Schedule::advance(double seconds) {
    if (!std::isfinite(seconds) || seconds < 0)
        return state_->core.issue<Status>(
            detail::fail(ErrorCode::invalid, "a schedule cannot advance by {} seconds", seconds));
    return state_->run_frame(*this, [&](Phase& phase) {
        if (!(phase.options.step > 0)) return 1U;
        // The slack keeps rounding from putting off a step that is due.
        const double due = (phase.unspent_seconds + seconds) / phase.options.step;
        const double steps = std::floor(due + 1e-6);
        phase.unspent_seconds = std::isfinite(due) ? (due - steps) * phase.options.step : 0;
        return static_cast<unsigned>(std::clamp<double>(steps, 0, phase.options.most_steps));
    });
}

Status Schedule::run(std::string_view phase) {
    if (const Phase* wanted = state_->find(phase))
        return state_->run([&](Phase& each) { return &each == wanted ? 1U : 0U; });
    std::vector<std::string_view> names;
    names.reserve(state_->phases.size());
    for (const Phase& known : state_->phases) names.push_back(known.name);
    return state_->core.issue<Status>(detail::fail(ErrorCode::not_found, "no phase {}{}",
                                                   detail::quote(phase), detail::suggest(phase, names)));
}

double Schedule::progress(std::string_view phase) const {
    const Phase* found = state_->find(phase);
    return found != nullptr && found->options.step > 0
               ? std::max(0.0, found->unspent_seconds / found->options.step)
               : 0;
}

void Schedule::pause() { state_->paused = true; }

void Schedule::resume() {
    state_->paused = false;
    state_->steps = 0;
}

void Schedule::step() {
    pause();
    ++state_->steps;
}

bool Schedule::paused() const { return state_->paused; }

std::string Schedule::explain() const {
    if (const Status alone = state_->core.check_alone(); !alone) return alone.error().message;
    std::string text;
    for (Phase& phase : state_->phases) text += phase.explain(state_->timings);
    return text;
}

std::span<const SystemTiming> Schedule::timings() const { return state_->timings; }

}  // namespace tabula
