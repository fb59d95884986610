// What is behind a `World`. It owns the parts, and hands each of them the others that it needs.
#pragma once

#include <tabula/world.hpp>

#include "change/command_queue.hpp"
#include "sql/bind/session.hpp"
#include "timeline/timeline.hpp"

namespace tabula {
class Schedule;
}

namespace tabula::detail {

struct Archive;
class Debugger;

struct Core : LiveStore {
    explicit Core(WorldOptions options) : LiveStore(std::move(options)) {
        session.frames = [this] { return timeline.history.frames(); };
    }
    Core(const Core&) = delete;
    Core& operator=(const Core&) = delete;
    ~Core() { own.reporter->detach(); }

    /// It changes when the world is moved.
    World* owner = nullptr;
    CommandQueue queue{*this};
    Timeline timeline{*this, queue};
    Session session{store, this};
    /// What saves keep with the world. They are a library of their own, which makes it at its first use.
    std::shared_ptr<Archive> archive;
    std::vector<const Schedule*> schedules;
    /// Null until a server or a console needs it.
    std::shared_ptr<Debugger> debugger;
};

inline Core& core_of(HotState& hot) { return static_cast<Core&>(hot); }
inline Core& core_of(const World& world) { return core_of(hot_state_of(world)); }

/// Empties the queues of events that have no reader.
void drop_unread_events(Core& core);

/// Runs `fn(core)`, unless jobs may be running, and issues what it returns.
template <class Fn> auto checked(HotState& hot, Fn fn) {
    return core_of(hot).checked([&] { return fn(core_of(hot)); });
}

}  // namespace tabula::detail
