#include <algorithm>
#include <bit>

#include "change/key_mapper.hpp"

namespace tabula {

/// That of its entry, or else the free one where that belongs.
TABULA_INLINE std::size_t KeyRemap::place_of(Entity from) const {
    const std::size_t mask = places_.size() - 1;
    auto place = static_cast<std::size_t>(static_cast<std::uint64_t>(from.id()) * 0x9E3779B97F4A7C15U >>
                                          std::countl_zero(std::uint64_t{mask}));
    while (places_[place] != 0 && entries_[places_[place] - 1].from != from) place = (place + 1) & mask;
    return place;
}

const KeyRemap::Entry* KeyRemap::find(Entity from) const {
    const std::uint32_t number = entries_.empty() ? 0 : places_[place_of(from)];
    return number != 0 ? &entries_[number - 1] : nullptr;
}

std::vector<Entity> KeyRemap::new_keys() const {
    std::vector<Entity> keys(entries_.size());
    std::ranges::transform(entries_, keys.begin(), &Entry::to);
    return keys;
}

bool detail::KeyMapper::add(Entity from, Entity to) {
    if (2 * entries_.size() >= places_.size()) reserve(2 * entries_.size() + 4);
    std::uint32_t& number = places_[place_of(from)];
    if (number != 0) return false;
    entries_.push_back({from, to});
    number = static_cast<std::uint32_t>(entries_.size());
    return true;
}

void detail::KeyMapper::reserve(std::size_t count) {
    if (2 * count <= places_.size()) return;
    entries_.reserve(count);
    places_.assign(std::bit_ceil(2 * count), 0);
    std::uint32_t number = 0;
    for (const Entry& entry : entries_) places_[place_of(entry.from)] = ++number;
}

void detail::KeyMapper::clear() {
    // Last first, so that each is still found where it was put.
    for (; !entries_.empty(); entries_.pop_back()) places_[place_of(entries_.back().from)] = 0;
}

}  // namespace tabula
