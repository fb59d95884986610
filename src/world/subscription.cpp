// The readers of events.
#include <tabula/events.hpp>

#include <algorithm>

#include "world/core.hpp"

namespace tabula::detail {
namespace {

std::size_t count_of(const ReadCounts& read, const std::string& name, std::size_t size) {
    const auto found = std::ranges::find(read, name, &ReadCounts::value_type::first);
    return found != read.end() ? std::min<std::size_t>(found->second, size) : 0;
}

}  // namespace

Subscription::Subscription(World& world, const RowType& queue, std::string name)
    : hot_(hot_state_of(world)), queue_(queue.fingerprint), name_(name) {
    if (hot_.running_jobs != nullptr)
        panic("an EventReader was made while systems run; take it as a parameter");
    const RowType* const types[] = {&queue};
    define_types(hot_, types);
    std::set<std::string>& readers = core_of(hot_).event_readers[queue_];
    for (unsigned number = 2; !readers.insert(name_).second; ++number)
        name_ = fmt::format("{} {}", name, number);
}

Subscription::~Subscription() { core_of(hot_).event_readers[queue_].erase(name_); }

World& Subscription::owner_of(HotState& hot) { return *core_of(hot).owner; }

std::size_t Subscription::seen(const ReadCounts& read, std::size_t size) const {
    return count_of(read, name_, size);
}

std::size_t Subscription::catch_up(ReadCounts& read, std::size_t size) const {
    const std::set<std::string>& readers = core_of(hot_).event_readers.at(queue_);
    std::size_t fewest = size;
    for (const std::string& reader : readers) {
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

bool has_readers(const World& world, const RowType& queue) {
    const auto& readers = core_of(world).event_readers;
    const auto found = readers.find(queue.fingerprint);
    return found != readers.end() && !found->second.empty();
}

}  // namespace tabula::detail
