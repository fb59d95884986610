#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <tabula/detail/system.hpp>

namespace tabula {

/// How long a system has taken, with the commands that it queued.
struct SystemTiming {
    std::string name;
    std::uint64_t runs = 0;
    double last_seconds = 0;
    double total_seconds = 0;
};

/// Runs systems in the order listed. It must not outlive its world.
class Schedule {
public:
    explicit Schedule(World& world);
    Schedule(const Schedule&) = delete;
    Schedule& operator=(const Schedule&) = delete;
    ~Schedule();

    /// A system is a function or a lambda that returns void or `Status`. Its parameters may be queries,
    /// references to singletons, `Commands&` and `World&`.
    template <class Fn> Schedule& add(std::string name, Fn system) {
        using System = typename decltype(detail::system_type<Fn>())::type;
        constexpr bool valid = requires { requires System::valid; };
        static_assert(
            valid,
            "Tabula: a system returns void or Status, and each of its parameters is a Query<...>, a "
            "reference to a singleton, Commands& or World& (not auto)");
        if constexpr (valid) push(std::move(name), std::make_unique<System>(std::move(system)));
        return *this;
    }

    /// Runs every system once, even after an error. Returns the first error that a system returned or left
    /// unread, with the system's name; any others go to `WorldOptions::on_error`.
    Status run();

    /// In the order listed.
    std::span<const SystemTiming> timings() const { return timings_; }

private:
    void push(std::string name, std::unique_ptr<detail::System> system);

    World& world_;
    std::vector<std::unique_ptr<detail::System>> systems_;
    std::vector<SystemTiming> timings_;
    bool running_ = false;
};

}  // namespace tabula
