#include "schedule/phase.hpp"

#include <algorithm>
#include <chrono>

namespace tabula::detail {
namespace {

void add_use(std::vector<Term>& terms, Table* table, bool writes) {
    const auto known = std::ranges::find(terms, table, &Term::table);
    if (known == terms.end()) return terms.push_back({table, Role::required, true, writes, false});
    known->writes = known->writes || writes;
}

bool conflict(const Task& a, const Task& b) {
    return a.alone || b.alone || std::ranges::any_of(a.touched, [&](const Term& ours) {
               const auto theirs = std::ranges::find(b.touched, ours.table, &Term::table);
               return theirs != b.touched.end() && (ours.writes || theirs->writes);
           });
}

std::string list_tables(std::span<const Term> terms, bool writes) {
    std::string text;
    for (const Term& term : terms) {
        if (term.writes == writes)
            text.append(!text.empty() ? ", "
                        : writes      ? "; writes "
                                      : "; reads ")
                .append(term.table->schema().name);
    }
    return text;
}

}  // namespace

Task& Phase::add_task() {
    tasks_.emplace_back();
    return last_task();
}

Task& Phase::last_task() {
    if (tasks_.empty()) panic("Schedule::when must follow Schedule::add");
    planned_.reset();
    return tasks_.back();
}

void Phase::find_tables(Task& task) {
    Needs needs;
    task.system->add_needs(needs);
    for (const auto& condition : task.conditions) condition->add_needs(needs);
    task.alone = needs.alone;
    task.declared.clear();
    for (const Needs::Use& use : needs.tables) {
        const Result<Table*> table = core_.resolve(*use.type);
        if (!table) task.alone = true;  // so that running it reports why
        // Which entities have a row never changes while jobs run.
        if (table && !use.excluded && use.type->size != 0) add_use(task.declared, *table, use.writes);
    }
    task.touched = task.declared;
    for (const Term& term : task.declared) {
        if (!term.writes || term.table->rules == nullptr) continue;
        for (const Reference& reference : term.table->rules->references) {
            if (reference.target_index != nullptr) add_use(task.touched, reference.target, false);
        }
        for (const Reference* reference : term.table->rules->incoming) {
            if (reference->target_index != nullptr) add_use(task.touched, &reference->owner->table, false);
        }
    }
}

void Phase::plan() {
    // Defining one system's tables may link another's references, so it goes on until nothing is defined.
    while (std::exchange(planned_, core_.store.version()) != core_.store.version()) {
        for (auto task = tasks_.begin(); task != tasks_.end(); ++task) {
            find_tables(*task);
            task->wave = 0;
            for (auto earlier = tasks_.begin(); earlier != task; ++earlier) {
                if (conflict(*earlier, *task)) task->wave = std::max(task->wave, earlier->wave + 1);
            }
        }
    }
}

void Phase::run_task(Task& task, SystemTiming& timing, Reporter& reporter, std::vector<Error>& errors) {
    using Clock = std::chrono::steady_clock;
    const Clock::time_point start = Clock::now();
    const Zone zone(core_.profiler, timing.name);
    const bool had_commands = task.alone && core_.queue.commands.size() != 0;
    // The statuses are dropped unread, which hands their errors to the capture.
    const Reporter::Capture capture(reporter, timing.name, errors);
    const bool wanted = std::ranges::all_of(task.conditions, [&](const std::unique_ptr<System>& condition) {
        bool verdict = false;
        reporter.issue(condition->run(*core_.owner, verdict));
        return verdict;
    });
    if (bool unused = false; wanted) reporter.issue(task.system->run(*core_.owner, unused));
    if (had_commands) {
        // Not all of them are this system's.
        core_.timeline.causes.put_down_to("commands", [&] { return core_.queue.commands.apply(); });
    } else if (task.alone) {
        core_.queue.commands.apply();
    }
    timing.last_seconds = wanted ? std::chrono::duration<double>(Clock::now() - start).count() : 0;
    timing.total_seconds += timing.last_seconds;
    timing.runs += wanted ? 1 : 0;
}

void Phase::run_waves(std::size_t first, std::size_t last, std::span<SystemTiming> timings,
                      std::vector<Error>& errors) {
    const auto tasks = std::ranges::subrange(tasks_.begin() + static_cast<std::ptrdiff_t>(first),
                                             tasks_.begin() + static_cast<std::ptrdiff_t>(last));
    for (Task& task : tasks) {
        if (task.worker == nullptr) task.worker = std::make_unique<Worker>(core_);
        task.worker->permit = {task.declared};
    }
    const Finally collected([&] {
        for (Task& task : tasks) {
            errors.insert(errors.end(), task.worker->errors.begin(), task.worker->errors.end());
            task.worker->errors.clear();
        }
    });
    const LoopLock waiting(core_, nullptr, 0);
    const auto run_job = [&](unsigned i) {
        run_task(*wave_[i], timings[wave_[i]->number], *wave_[i]->worker->own.reporter,
                 wave_[i]->worker->errors);
    };
    for (unsigned wave = tasks.front().wave;; ++wave) {
        wave_.clear();
        for (Task& task : tasks) {
            if (task.wave == wave) wave_.push_back(&task);
        }
        if (wave_.empty()) return;
        const auto run_wave = [&] {
            core_.jobs.run(
                static_cast<unsigned>(wave_.size()),
                [&](unsigned i) -> ThreadState& { return *wave_[i]->worker; }, run_job);
            return true;
        };
        run_and_then(run_wave, [&] {
            ChangeTap* const tap = core_.timeline.causes.tap;
            for (const Task* task : tap != nullptr ? std::span(wave_) : std::span<Task*>())
                tap->take_overlapped(task->number, timings[task->number].name, task->declared);
        });
    }
}

void Phase::run(std::span<SystemTiming> timings, std::vector<Error>& errors) {
    Causes& causes = core_.timeline.causes;
    for (std::size_t next = 0; next < tasks_.size();) {
        const std::optional<std::uint64_t> planned = planned_;
        plan();  // a system that ran alone may have changed the catalog
        if (next == 0 || planned_ != planned) causes.settle();
        // Only the world's own thread state can log to a transaction, or see an outer loop.
        if (Task& task = tasks_[next]; task.alone || !core_.unguarded() || causes.listener != nullptr) {
            causes.go_on_as(timings[task.number].name, [&] {
                run_task(task, timings[task.number], *core_.own.reporter, errors);
                return true;
            });
            ++next;
            continue;
        }
        const std::size_t first = next;
        while (next < tasks_.size() && !tasks_[next].alone) ++next;
        run_waves(first, next, timings, errors);
        causes.settle();
    }
}

std::string Phase::explain(std::span<const SystemTiming> timings) {
    plan();
    std::string text = fmt::format("phase {}{}{}\n", name,
                                   options.step > 0 ? fmt::format(", every {:g} s", options.step) : "",
                                   options.while_paused ? ", also while paused" : "");
    for (const Task& task : tasks_) {
        std::string others;
        for (const Task& other : tasks_) {
            if (&other != &task && other.wave == task.wave)
                others.append(others.empty() ? "; overlaps " : ", ").append(timings[other.number].name);
        }
        text +=
            fmt::format("  {}: wave {}{}{}{}{}\n", timings[task.number].name, task.wave + 1,
                        task.conditions.empty() ? "" : "; has a condition", list_tables(task.touched, false),
                        list_tables(task.touched, true), task.alone ? "; runs alone" : others);
    }
    return text;
}

}  // namespace tabula::detail
