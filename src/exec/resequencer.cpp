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

Resequencer::Resequencer(const JoinSources& sources, Context& context)
    : context_(context),
      first_in_order_(first_in_order(sources.plan.join_order)),
      lists_(sources.plan.clusters.size()),
      rows_(sources) {}

void Resequencer::clear() {
    for (SlotList& list : lists_) list.clear();
}

bool Resequencer::add(JoinedRows& rows) {
    for (unsigned cluster = 0; cluster < lists_.size(); ++cluster) append(lists_[cluster], rows.ids(cluster));
    return context_.admit(std::uint64_t{lists_[0].capacity()} * (lists_.size() + 2) * sizeof(std::uint32_t));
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
