#include "exec/tuples.hpp"

#include <algorithm>
#include <compare>
#include <numeric>

namespace tabula::detail {
namespace {

/// Of two matches, by their sides before `last`.
std::strong_ordering compare_heads(const Tuples& tuples, unsigned last, std::size_t a, std::size_t b) {
    for (const SlotList& side : std::span(tuples.slots).first(last)) {
        if (side[a] != side[b]) return side[a] <=> side[b];
    }
    return std::strong_ordering::equal;
}

/// An order after the join may have parted the matches of one group. This moves them up to the first.
void bring_groups_together(Tuples& tuples, unsigned last) {
    SlotList& order = tuples.members;
    SlotList& leader = tuples.starts;
    order.resize(tuples.size());
    leader.resize(tuples.size());
    std::iota(order.begin(), order.end(), 0U);
    std::ranges::sort(order, [&](std::uint32_t a, std::uint32_t b) {
        const std::strong_ordering heads = compare_heads(tuples, last, a, b);
        return heads != 0 ? heads < 0 : a < b;
    });
    for (std::size_t i = 0; i < order.size(); ++i) {
        const bool follows = i != 0 && compare_heads(tuples, last, order[i - 1], order[i]) == 0;
        leader[order[i]] = follows ? leader[order[i - 1]] : order[i];
    }
    std::ranges::sort(order, {}, [&](std::uint32_t match) { return std::pair(leader[match], match); });
    for (SlotList& side : std::span(tuples.slots).first(last + 1)) {
        std::ranges::transform(order, leader.begin(), [&](std::uint32_t match) { return side[match]; });
        std::ranges::copy(leader, side.begin());
    }
}

}  // namespace

void gather_groups(Tuples& tuples, unsigned last) {
    const std::size_t size = tuples.size();
    for (std::size_t i = 1; i < size; ++i) {
        if (compare_heads(tuples, last, i - 1, i) <= 0) continue;
        bring_groups_together(tuples, last);
        break;
    }
    tuples.members.clear();
    tuples.starts.clear();
    const std::span<SlotList> heads = std::span(tuples.slots).first(last);
    for (std::size_t i = 0; i < size; ++i) {
        const std::size_t groups = tuples.starts.size();
        if (groups == 0 || compare_heads(tuples, last, groups - 1, i) != 0) {
            for (SlotList& side : heads) side[groups] = side[i];
            tuples.starts.push_back(static_cast<std::uint32_t>(tuples.members.size()));
        }
        if (tuples.slots[last][i] != no_slot) tuples.members.push_back(tuples.slots[last][i]);
    }
    for (SlotList& side : heads) side.resize(tuples.starts.size());
    tuples.slots[last].clear();
    tuples.starts.push_back(static_cast<std::uint32_t>(tuples.members.size()));
}

}  // namespace tabula::detail
