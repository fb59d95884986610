// The readers of events.
#include <tabula/events.hpp>

#include <algorithm>

#include "base/text.hpp"
#include "catalog/nested_ops.hpp"
#include "world/core.hpp"

namespace tabula::detail {
namespace {

std::size_t count_of(const ReadCounts& read, const std::string& name, std::size_t size) {
    const auto found = std::ranges::find(read, name, &ReadCounts::value_type::first);
    return found != read.end() ? std::min<std::size_t>(found->second, size) : 0;
}

}  // namespace

Subscription::Subscription(World& world, const RowType& queue, std::string name)
    : hot_(hot_state_of(world)), queue_(queue.fingerprint), name_(std::move(name)) {
    if (hot_.running_jobs != nullptr)
        panic("an EventReader was made while systems run; take it as a parameter");
    const RowType* const types[] = {&queue};
    define_types(hot_, types);
    core_of(hot_).event_readers[queue_][name_].push_back(this);
}

Subscription::~Subscription() {
    EventReaders& readers = core_of(hot_).event_readers[queue_];
    std::erase(readers[name_], this);
    if (readers[name_].empty()) readers.erase(name_);
}

bool Subscription::check_current() const {
    Core& core = core_of(hot_);
    if (core.event_readers.at(queue_).at(name_).back() == this) return true;
    core.issue(Status(fail(ErrorCode::exists,
                           "a later reader of these events has the name {}, and so has this one's place",
                           quote(name_))));
    return false;
}

std::size_t Subscription::seen(const ReadCounts& read, std::size_t size) const {
    return count_of(read, name_, size);
}

std::size_t Subscription::catch_up(ReadCounts& read, std::size_t size) const {
    const EventReaders& readers = core_of(hot_).event_readers.at(queue_);
    std::size_t fewest = size;
    for (const auto& [reader, subscriptions] : readers) {
        if (reader != name_) fewest = std::min(fewest, count_of(read, reader, size));
    }
    // A reader that a save knows and the game does not is forgotten.
    std::erase_if(read, [&](const auto& count) {
        return count.first == name_ || !readers.contains(count.first) ||
               std::min<std::size_t>(count.second, size) <= fewest;
    });
    if (size > fewest) read.emplace_back(name_, static_cast<std::uint32_t>(size));
    for (auto& [reader, count] : read) count -= static_cast<std::uint32_t>(fewest);
    std::ranges::sort(read);
    return fewest;
}

void drop_unread_events(Core& core) {
    for (const auto& [fingerprint, readers] : core.event_readers) {
        const Table* table = core.tables.find(fingerprint);
        const std::byte* queue = table != nullptr && readers.empty() ? table->find(singleton_slot) : nullptr;
        if (queue == nullptr) continue;
        const Column& events = table->schema().columns[0];
        const auto waiting = elements_of(events.nested()->type(), queue + events.offset);
        if (waiting && waiting->second == 0) continue;
        const LooseRow empty(table->schema());
        set_row(core, Entity{}, {table->schema().cpp, empty.data()});
    }
}

}  // namespace tabula::detail
