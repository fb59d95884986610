// The events of one type that wait for their readers.
//
// They are the one row of a singleton, so snapshots, checksums, saves, SQL and the schedule's waves treat
// them as they do any other table. An event stays until every reader has had it.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include <tabula/declare.hpp>
#include <tabula/detail/hot_state.hpp>

namespace tabula::detail {

template <class T>
concept Event = Described<T> && (declaration<T>.as == Declared::event);

/// By their names, in order: how many of the waiting events each reader has had, if it has had any.
using ReadCounts = std::vector<std::pair<std::string, std::uint32_t>>;

template <class E> struct EventQueue {
    static_assert(Event<E>, "Tabula: this type is not an event. Declare it with TABULA_EVENT");
    using TabulaEvent = E;

    std::vector<E> events;
    ReadCounts read;
};

TABULA_DETAIL_ALLOW_OFFSETOF
template <Event E> constexpr auto tabula_describe(TabulaTag<EventQueue<E>> /*tag*/) {
    const Member events{"events", "events", offsetof(EventQueue<E>, events), &member_type<std::vector<E>>};
    const Member read{"read", "read", offsetof(EventQueue<E>, read), &member_type<ReadCounts>};
    return Declaration<2>{
        {Declared::singleton, declaration<E>.name, declaration<E>.type_name, declaration<E>.file},
        {events, read},
        0};
}
TABULA_DETAIL_END_ALLOW

/// The row of the table that a declared type has.
template <class T> using RowOf = std::conditional_t<Event<T>, EventQueue<T>, T>;

/// What the core needs to know of one type of event.
struct EventType {
    const RowType* queue;
    std::size_t (*size)(const void* queue);
    /// Moves the event.
    void (*push)(void* queue, void* event);
    void (*pop)(void* queue);
};

template <class E>
inline constexpr EventType event_type = {
    &row_type<EventQueue<E>>,
    [](const void* queue) { return static_cast<const EventQueue<E>*>(queue)->events.size(); },
    [](void* queue, void* event) {
        static_cast<EventQueue<E>*>(queue)->events.push_back(std::move(*static_cast<E*>(event)));
    },
    [](void* queue) { static_cast<EventQueue<E>*>(queue)->events.pop_back(); }};

TABULA_API Status send_event(HotState& hot, const EventType& type, void* event);

}  // namespace tabula::detail
