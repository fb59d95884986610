#include "exec/resequencer.hpp"

#include <algorithm>
#include <numeric>

namespace tabula::detail {
namespace {

unsigned first_in_order(std::span<const unsigned> join_order) {
    const auto place = [&](unsigned cluster) { return std::ranges::find(join_order, cluster); };
    auto first = static_cast<unsigned>(join_order.size()) - 1;
    while (first > 0 && place(first - 1) < place(first)) --first;
    return first;
}

}  // namespace

Resequencer::Resequencer(const JoinSources& sources, const Route& route, Context& context)
    : context_(context),
      first_in_order_(first_in_order(route.clusters)),
      streams_(route.clusters[0] == 0),
      lists_(sources.plan.clusters.size()),
      held_back_(lists_.size()),
      rows_(sources) {}

void Resequencer::clear() {
    for (SlotList& list : lists_) list.clear();
}

std::uint64_t Resequencer::bytes() const {
    // Two lists more are for sorting, and each may have room for twice its size.
    return std::uint64_t{lists_[0].size()} * 2 * (lists_.size() + 2) * sizeof(std::uint32_t);
}

bool Resequencer::is_crowded() const {
    constexpr std::uint64_t most_bytes = std::uint64_t{256} << 20;
    return bytes() > most_bytes || !context_.has_room(2 * bytes());
}

bool Resequencer::add(JoinedRows& rows, RowSink sink) {
    for (unsigned cluster = 0; cluster < lists_.size(); ++cluster) append(lists_[cluster], rows.ids(cluster));
    if (!streams_ || lists_[0].front() == lists_[0].back()) return context_.admit(bytes());
    const auto done =
        static_cast<std::size_t>(std::ranges::lower_bound(lists_[0], lists_[0].back()) - lists_[0].begin());
    for (std::size_t cluster = 0; cluster < lists_.size(); ++cluster) {
        held_back_[cluster].clear();
        append(held_back_[cluster], std::span(lists_[cluster]).subspan(done));
        lists_[cluster].resize(done);
    }
    const bool wants_more = replay(sink);
    lists_.swap(held_back_);
    return wants_more;
}

bool Resequencer::replay(RowSink sink) {
    for (unsigned cluster = first_in_order_; cluster-- > 0 && lists_[0].size() > 1;) sort_by(cluster);
    return in_batches(lists_[0].size(), [&](std::size_t first, unsigned size) {
        rows_.show_lists(lists_, first, size);
        return context_.proceed() && sink(rows_);
    });
}

void Resequencer::sort_by(unsigned cluster) {
    std::uint32_t lowest = no_slot;
    std::uint32_t highest = 0;
    for (const std::uint32_t id : lists_[cluster]) {
        lowest = std::min(lowest, id);
        highest = std::max(highest, id);
    }
    // A digit has no more values than there are rows, and few enough for their counts to stay in the cache.
    const auto width = static_cast<unsigned>(std::bit_width(highest - lowest));
    const unsigned most_bits =
        std::clamp(static_cast<unsigned>(std::bit_width(lists_[cluster].size())), 4U, 14U);
    for (unsigned shift = 0; shift < width; shift += most_bits)
        sort_by_digit(cluster, lowest, shift, std::min(most_bits, width - shift));
}

void Resequencer::sort_by_digit(unsigned cluster, std::uint32_t lowest, unsigned shift, unsigned bits) {
    const auto digit = [=](std::uint32_t id) { return (id - lowest) >> shift & ((1U << bits) - 1); };
    starts_.assign((std::size_t{1} << bits) + 1, 0);
    for (const std::uint32_t id : lists_[cluster]) ++starts_[digit(id) + 1];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    places_.resize(lists_[cluster].size());
    std::ranges::transform(lists_[cluster], places_.begin(),
                           [&](std::uint32_t id) { return starts_[digit(id)]++; });
    for (SlotList& list : lists_) {
        spare_.resize(list.size());
        for (std::size_t i = 0; i < list.size(); ++i) spare_[places_[i]] = list[i];
        list.swap(spare_);
    }
}

}  // namespace tabula::detail
