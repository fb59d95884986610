// Events: a typed queue from system to system, which is part of the world's state.
#pragma once

#include <span>
#include <string>
#include <vector>

#include <tabula/world.hpp>

namespace tabula {

namespace detail {

/// Counts as a reader of a queue while it lives.
class Subscription {
public:
    TABULA_API Subscription(World& world, const RowType& queue, std::string name);
    Subscription(const Subscription&) = delete;
    Subscription& operator=(const Subscription&) = delete;
    TABULA_API ~Subscription();

    World& world() const { return owner_of(hot_); }
    /// False, with an error, while a later reader of the same name lives.
    TABULA_API bool check_current() const;
    /// How many of the `size` events this reader has had.
    TABULA_API std::size_t seen(const ReadCounts& read, std::size_t size) const;
    /// Notes that it has had them all. Returns how many every reader has now had, which the caller must
    /// erase.
    TABULA_API std::size_t catch_up(ReadCounts& read, std::size_t size) const;

private:
    HotState& hot_;
    std::uint64_t queue_;
    std::string name_;
};

}  // namespace detail

/// A system's parameter that lets it send events of this type. Elsewhere, use `World::send`.
template <class Event> class EventSender {
public:
    /// It must not outlive its world, or be kept while that is moved.
    explicit EventSender(World& world) : world_(&world) {}

    /// Like `World::send`.
    Status send(Event event) const { return world_->send(std::move(event)); }

private:
    World* world_;
};

/// Gets each event of this type once, in the order of sending. Events wait until every reader has had them,
/// and how far each has got is saved and rolled back with them. It must not outlive its world.
template <class Event> class EventReader {
public:
    /// A save knows the reader by its name. A system can take an `EventReader<Event>&` as a parameter
    /// instead, which has the system's name. While two readers have one name, as when a schedule is built
    /// again, the later has their place in the queue, and the earlier gets an error.
    EventReader(World& world, std::string name)
        : subscription_(world, detail::row_type<Queue>, std::move(name)) {}

    /// The events that have come since the last call. They are copies, which are valid until the next.
    std::span<const Event> receive() {
        received_.clear();
        World& world = subscription_.world();
        if (!subscription_.check_current()) return {};
        if (const Queue* waiting = world.find<Queue>(); waiting == nullptr || waiting->events.empty())
            return {};
        const WritableRow<Queue> queue = world.write<Queue>();
        if (!queue) return {};
        std::vector<Event>& events = queue->events;
        const std::span<const Event> unseen =
            std::span(events).subspan(subscription_.seen(queue->read, events.size()));
        received_.assign(unseen.begin(), unseen.end());
        events.erase(events.begin(), events.begin() + static_cast<std::ptrdiff_t>(subscription_.catch_up(
                                                          queue->read, events.size())));
        return received_;
    }

private:
    using Queue = detail::EventQueue<Event>;

    detail::Subscription subscription_;
    std::vector<Event> received_;
};

}  // namespace tabula
