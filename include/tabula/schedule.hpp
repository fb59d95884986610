#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include <tabula/detail/system.hpp>

namespace tabula {

class Schedule;

namespace detail {
TABULA_API World& world_of(const Schedule& schedule);
}

/// How long a system has taken, with the commands that it queued.
struct SystemTiming {
    std::string name;          ///< As it was given to `Schedule::add`.
    std::string phase;         ///< The name of its phase.
    std::uint64_t runs = 0;    ///< How often it has run.
    double last_seconds = 0;   ///< Of its latest run.
    double total_seconds = 0;  ///< Of all its runs.
};

/// When a phase runs.
struct PhaseOptions {
    /// Above zero, `advance` runs the phase once for each so many seconds that have passed.
    double step = 0;
    /// The most steps in one `advance`. Time beyond them is dropped, so that a slow frame does not feed
    /// itself.
    unsigned most_steps = 8;
    /// Whether it runs while the schedule is paused.
    bool while_paused = false;
};

/// Runs systems with the result of running them one by one in the order listed. On a world with several
/// threads, systems whose parameters do not conflict overlap. It must not outlive its world.
class Schedule {
public:
    /// It starts with no systems.
    TABULA_API explicit Schedule(World& world);
    Schedule(const Schedule&) = delete;
    Schedule& operator=(const Schedule&) = delete;
    TABULA_API ~Schedule();

    /// Later systems go to the end of this phase. A new name starts a phase after the others; an old one
    /// keeps its options. Systems that come before any phase are in "main".
    TABULA_API Schedule& phase(std::string_view name, PhaseOptions options = {});

    /// A system is a function or a lambda that returns void or `Status`. Its parameters may be queries,
    /// references to singletons, `Changes<Row>&`, `EventSender<Event>`, `EventReader<Event>&`, `Commands&`
    /// and `World&`. With either of the last two, or with no parameters, it runs alone, and the commands are
    /// applied when it returns.
    template <class Fn> Schedule& add(std::string name, Fn system) {
        using Signature = decltype(detail::signature<Fn>());
        constexpr bool valid = requires { requires Signature::is_system; };
        static_assert(
            valid,
            "Tabula: a system returns void or Status, and each of its parameters is a Query<...>, a "
            "reference to a singleton, Changes<Row>&, EventSender<Event>, EventReader<Event>&, Commands& or "
            "World& (not auto)");
        if constexpr (valid) add_system(std::move(name), Signature::make_system(std::move(system)));
        return *this;
    }
    /// The system that was added last runs only if this returns true. Its parameters are those of a system.
    template <class Fn> Schedule& when(Fn condition) {
        using Signature = decltype(detail::signature<Fn>());
        constexpr bool valid = requires { requires Signature::is_condition; };
        static_assert(valid,
                      "Tabula: a condition returns bool, and has the parameters that a system can have");
        if constexpr (valid) add_condition(Signature::make_system(std::move(condition)));
        return *this;
    }

    /// Runs each phase once. An error stops no other system. Returns the first error that a system returned
    /// or left unread, with the system's name; any others go to `WorldOptions::on_error`.
    TABULA_API Status run();
    /// The same, but a phase with a fixed step runs as often as the time calls for, or not at all.
    TABULA_API Status advance(double seconds);
    /// Runs one phase once, even while paused.
    TABULA_API Status run(std::string_view phase);
    /// How far a phase is into its next fixed step, from 0 to 1, for drawing between two steps.
    TABULA_API double progress(std::string_view phase) const;

    /// While it is paused, `run()` and `advance` skip the phases that are not `while_paused`.
    TABULA_API void pause();
    /// Ends a pause.
    TABULA_API void resume();
    /// Pauses, and lets the next `run()` or `advance` run each phase once.
    TABULA_API void step();
    /// Whether `pause` or `step` has been called since the last `resume`.
    TABULA_API bool paused() const;

    /// A line for each system: what it reads and writes, and what it overlaps.
    TABULA_API std::string explain() const;
    /// In the order in which the systems were added.
    TABULA_API std::span<const SystemTiming> timings() const;

private:
    friend World& detail::world_of(const Schedule& schedule);

    TABULA_API void add_system(std::string name, std::unique_ptr<detail::System> system);
    TABULA_API void add_condition(std::unique_ptr<detail::System> condition);

    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace tabula
