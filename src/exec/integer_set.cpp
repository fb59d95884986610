#include "exec/integer_set.hpp"

#include <algorithm>
#include <tuple>

#include <tabula/detail/hash_groups.hpp>

#include "base/simd.hpp"
#include "base/wide.hpp"

namespace tabula::detail {
namespace {

/// With more places than these, it is worth fetching them ahead of their use.
constexpr std::size_t places_in_the_cache = 1 << 15;
constexpr std::size_t lookups_ahead = 16;

std::uint64_t bits_of(std::int64_t integer) { return static_cast<std::uint64_t>(integer); }

}  // namespace

TABULA_INLINE std::uint64_t IntegerSet::home_of(std::int64_t integer) const {
    return is_hashed_ ? hash_integer(hash_integer(bits_of(integer))) >> shift_ : bits_of(integer) - first_;
}

TABULA_INLINE std::size_t IntegerSet::search(std::int64_t integer) const {
    auto at = static_cast<std::size_t>(home_of(integer));
    while (places_[at] != absent && members_[places_[at]] != integer) at = (at + 1) & (places_.size() - 1);
    return at;
}

void IntegerSet::make_room(std::span<const Payload> integers) {
    const std::int64_t old_lowest = lowest_;
    std::tie(lowest_, highest_) = with_wide_vectors([&] {
        std::int64_t low = lowest_;
        std::int64_t high = highest_;
        in_blocks(integers.size(), [&](std::size_t i) {
            const std::int64_t integer = integers[i].integer;
            low = std::min(low, integer);
            high = std::max(high, integer);
        });
        return std::pair(low, high);
    });
    const std::size_t most = size() + integers.size();
    const std::uint64_t spread = bits_of(highest_) - bits_of(lowest_);
    const bool fits = is_hashed_ ? 2 * most <= places_.size()
                                 : spread < places_.size() && home_of(lowest_) < places_.size() - spread;
    if (fits) return;

    // With room to grow, so that all the rebuilding costs no more than a few times the last.
    // A large array takes no more memory than the hash would.
    const bool was_hashed = std::exchange(
        is_hashed_, spread > 2 * std::uint64_t{most} +
                                 std::min<std::uint64_t>(6 * std::uint64_t{most} + 64, places_in_the_cache));
    if (is_hashed_) {
        shift_ = 64 - lowest_bit(std::bit_ceil(2 * most));
        return place_all(std::bit_ceil(2 * most));
    }
    const auto margin = static_cast<std::size_t>(spread / 2);
    const std::size_t count = static_cast<std::size_t>(spread) + 1 + 2 * margin;
    // Ids mostly come in rising order, and then those so far can stay where they are.
    if (!was_hashed && size() != 0 && lowest_ == old_lowest && home_of(lowest_) <= margin) {
        return grow_places(count);
    }
    first_ = bits_of(lowest_) - margin;
    place_all(count);
}

void IntegerSet::grow_places(std::size_t count) {
    const std::size_t before = places_.size();
    places_.reserve(std::bit_ceil(count));  // or keys that drift apart would allocate in every frame
    places_.resize(count);
    std::memset(places_.data() + before, 0xFF, (count - before) * sizeof(absent));
}

void IntegerSet::place_all(std::size_t count) {
    places_.clear();
    grow_places(count);
    for (std::uint32_t number = 0; number < size(); ++number) {
        if (number + lookups_ahead < size())
            prefetch(&places_[static_cast<std::size_t>(home_of(members_[number + lookups_ahead]))]);
        auto at = static_cast<std::size_t>(home_of(members_[number]));
        while (places_[at] != absent) at = (at + 1) & (count - 1);
        places_[at] = number;
    }
}

void IntegerSet::insert(std::span<const Payload> integers, std::uint32_t* numbers) {
    if (integers.empty()) return;
    // Groups are mostly few, and soon all known.
    if (is_settled_) {
        find(integers, numbers);
        std::uint32_t all_bits = 0;
        in_blocks(integers.size(), [&](std::size_t i) { all_bits |= numbers[i]; });
        if (all_bits != absent) return;
    }
    const std::size_t size_before = size();
    make_room(integers);
    const std::size_t fetched_until = places_.size() > places_in_the_cache ? integers.size() : 0;
    for (std::size_t i = 0; i < integers.size(); ++i) {
        if (i + lookups_ahead < fetched_until)
            prefetch(&places_[static_cast<std::size_t>(home_of(integers[i + lookups_ahead].integer))]);
        const std::int64_t integer = integers[i].integer;
        std::uint32_t& place =
            places_[is_hashed_ ? search(integer) : static_cast<std::size_t>(home_of(integer))];
        if (place == absent) {
            place = static_cast<std::uint32_t>(size());
            members_.push_back(integer);
        }
        numbers[i] = place;
    }
    is_settled_ = size() == size_before;
}

void IntegerSet::find(std::span<const Payload> integers, std::uint32_t* numbers) const {
    // This pass has no branch on what it reads, so many of its reads wait for memory at once.
    const auto read_homes = [=, places = std::span(places_)](auto home_at) {
        for (std::size_t i = 0; i < integers.size(); ++i) {
            const std::uint64_t home = home_at(integers[i].integer);
            numbers[i] = home < places.size() ? places[static_cast<std::size_t>(home)] : absent;
        }
    };
    if (!is_hashed_)
        return read_homes([first = first_](std::int64_t integer) { return bits_of(integer) - first; });
    read_homes([this](std::int64_t integer) { return home_of(integer); });
    for (std::size_t i = 0; i < integers.size(); ++i) {
        if (i + lookups_ahead < integers.size() && numbers[i + lookups_ahead] != absent)
            prefetch(&members_[numbers[i + lookups_ahead]]);
        if (numbers[i] != absent && members_[numbers[i]] != integers[i].integer)
            numbers[i] = places_[search(integers[i].integer)];
    }
}

void IntegerSet::clear() {
    members_.clear();
    places_.clear();
    lowest_ = INT64_MAX;
    highest_ = INT64_MIN;
    is_hashed_ = false;
    is_settled_ = false;
}

}  // namespace tabula::detail
