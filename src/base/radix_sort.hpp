#pragma once

#include <numeric>

#include "base/memory.hpp"

namespace tabula::detail {

/// With fewer entries than these, comparing them is quicker.
inline constexpr std::size_t fewest_to_count = 256;

/// Sorts by counting, a digit of `key_of(entry)` at a time, and only where the keys differ. Entries that tie
/// keep their order. `spare` and `starts` are scratch.
template <class Entry, class KeyOf>
void radix_sort(UnsetVector<Entry>& entries, UnsetVector<Entry>& spare, SlotList& starts, KeyOf key_of) {
    const unsigned digit_bits = entries.size() < 4096 ? 8 : 11;
    const std::uint64_t digit_mask = (1U << digit_bits) - 1;
    std::uint64_t differing = 0;
    for (const Entry& entry : entries) differing |= key_of(entry) ^ key_of(entries[0]);
    spare.resize(entries.size());
    while (differing != 0) {
        const unsigned shift = lowest_bit(differing);
        const auto digit_of = [&](const Entry& entry) {
            return static_cast<std::size_t>(key_of(entry) >> shift & digit_mask);
        };
        starts.assign(static_cast<std::size_t>(digit_mask) + 2, 0);
        for (const Entry& entry : entries) ++starts[digit_of(entry) + 1];
        std::partial_sum(starts.begin(), starts.end(), starts.begin());
        for (const Entry& entry : entries) spare[starts[digit_of(entry)]++] = entry;
        entries.swap(spare);
        differing &= ~(digit_mask << shift);
    }
}

}  // namespace tabula::detail
