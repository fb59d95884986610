#include "index/slot_sort.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <numeric>
#include <utility>

#include <tabula/detail/config.hpp>

#include "base/simd.hpp"

namespace tabula::detail {
namespace {

#ifdef TABULA_SSE2

struct Exchange {
    unsigned low;
    unsigned high;
};

/// Batcher's odd-even merge sort of 16.
constexpr std::array<Exchange, 63> sorting_network = [] {
    std::array<Exchange, 63> network = {};
    std::size_t size = 0;
    for (unsigned sorted = 1; sorted < run_slack; sorted *= 2) {
        for (unsigned gap = sorted; gap != 0; gap /= 2) {
            for (unsigned low = gap % sorted; low + gap < run_slack; ++low) {
                if ((low - gap % sorted) / gap % 2 == 0 && low / (2 * sorted) == (low + gap) / (2 * sorted))
                    network[size++] = {low, low + gap};
            }
        }
    }
    return network;
}();

TABULA_INLINE void order_lanes(__m128i& low, __m128i& high) {
    const __m128i swapped = _mm_and_si128(_mm_cmpgt_epi32(low, high), _mm_xor_si128(low, high));
    low = _mm_xor_si128(low, swapped);
    high = _mm_xor_si128(high, swapped);
}

TABULA_INLINE void transpose(__m128i* rows) {
    const __m128i a = _mm_unpacklo_epi32(rows[0], rows[1]);
    const __m128i b = _mm_unpackhi_epi32(rows[0], rows[1]);
    const __m128i c = _mm_unpacklo_epi32(rows[2], rows[3]);
    const __m128i d = _mm_unpackhi_epi32(rows[2], rows[3]);
    rows[0] = _mm_unpacklo_epi64(a, c);
    rows[1] = _mm_unpackhi_epi64(a, c);
    rows[2] = _mm_unpacklo_epi64(b, d);
    rows[3] = _mm_unpackhi_epi64(b, d);
}

/// Sorts the first 16 of each of four runs, one run in each lane, with no branch to mispredict.
void sort_four_heads(const std::uint32_t* from, const std::uint32_t* starts, std::uint32_t* to) {
    // No slot is so high, so these sort last.
    static constexpr auto padding = [] {
        std::array<std::uint32_t, 2 * run_slack> values = {};
        std::fill_n(values.begin() + run_slack, run_slack, 0xFFFFFFFF);
        return values;
    }();
    const auto four_at = [](const std::uint32_t* first) {
        return _mm_loadu_si128(reinterpret_cast<const __m128i*>(first));
    };
    const std::uint32_t first[] = {starts[0], starts[1], starts[2], starts[3], starts[4]};
    // SSE2 compares only signed numbers, so the top bits are flipped meanwhile.
    const __m128i top_bits = _mm_set1_epi32(std::numeric_limits<std::int32_t>::min());
    __m128i lines[run_slack];
    [&]<std::size_t... I>(std::index_sequence<I...>) {
        const std::uint32_t* pads[4];
        for (unsigned run = 0; run < 4; ++run)
            pads[run] = padding.data() + run_slack - std::min(first[run + 1] - first[run], run_slack);
        ((lines[I] = _mm_xor_si128(
              _mm_or_si128(four_at(from + first[I % 4] + I / 4 * 4), four_at(pads[I % 4] + I / 4 * 4)),
              top_bits)),
         ...);
        ((I % 4 == 0 ? transpose(lines + I) : void()), ...);
    }(std::make_index_sequence<run_slack>{});
    [&]<std::size_t... I>(std::index_sequence<I...>) {
        (order_lanes(lines[sorting_network[I].low], lines[sorting_network[I].high]), ...);
    }(std::make_index_sequence<sorting_network.size()>{});
    [&]<std::size_t... I>(std::index_sequence<I...>) {
        ((I % 4 == 0 ? transpose(lines + I) : void()), ...);
        // Run by run, so that each covers the padding of the one before.
        (_mm_storeu_si128(reinterpret_cast<__m128i*>(to + first[I / 4] + I % 4 * 4),
                          _mm_xor_si128(lines[I % 4 * 4 + I / 4], top_bits)),
         ...);
    }(std::make_index_sequence<run_slack>{});
}

#endif

/// Completes a run whose slots before `sorted` are already in order in `to`.
void sort_tail(const std::uint32_t* from, std::uint32_t first, std::uint32_t sorted, std::uint32_t last,
               std::uint32_t* to) {
    if (last - sorted > run_slack) {
        std::copy(from + sorted, from + last, to + sorted);
        return std::sort(to + first, to + last);
    }
    for (; sorted < last; ++sorted) {
        std::uint32_t at = sorted;
        for (; at > first && to[at - 1] > from[sorted]; --at) to[at] = to[at - 1];
        to[at] = from[sorted];
    }
}

}  // namespace

/// By radix, which has no branch to mispredict.
void sort_slots(SlotList& slots, SlotList& spare) {
    constexpr unsigned digit_bits = 7;
    constexpr std::uint32_t digit_mask = (1U << digit_bits) - 1;
    if (slots.size() < 48) return std::sort(slots.begin(), slots.end());
    spare.resize(slots.size());
    for (unsigned shift = 0, bits = static_cast<unsigned>(std::bit_width(std::ranges::max(slots)));
         shift < bits; shift += digit_bits) {
        std::uint32_t starts[digit_mask + 2] = {};
        for (const std::uint32_t slot : slots) ++starts[(slot >> shift & digit_mask) + 1];
        if (starts[(slots[0] >> shift & digit_mask) + 1] == slots.size()) continue;  // all have this digit
        std::partial_sum(std::begin(starts), std::end(starts), std::begin(starts));
        for (const std::uint32_t slot : slots) spare[starts[slot >> shift & digit_mask]++] = slot;
        slots.swap(spare);
    }
}

void sort_runs(const std::uint32_t* from, std::span<const std::uint32_t> starts, std::uint32_t* to) {
    std::size_t run = 0;
#ifdef TABULA_SSE2
    // Where most runs have one slot or none, the network would be wasted.
    for (; run + 4 < starts.size() && starts.back() - starts.front() > 2 * starts.size(); run += 4) {
        sort_four_heads(from, &starts[run], to);
        for (std::size_t i = run; i < run + 4; ++i) {
            if (starts[i + 1] - starts[i] > run_slack)
                sort_tail(from, starts[i], starts[i] + run_slack, starts[i + 1], to);
        }
    }
#endif
    for (; run + 1 < starts.size(); ++run) sort_tail(from, starts[run], starts[run], starts[run + 1], to);
}

}  // namespace tabula::detail
