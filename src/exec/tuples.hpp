#pragma once

#include <array>

#include <tabula/detail/view_spec.hpp>

#include "base/memory.hpp"

namespace tabula::detail {

/// Stands for the row that a left join did not find.
inline constexpr std::uint32_t no_slot = 0xFFFFFFFF;

/// A view's matches. Each has a slot for each of the view's sides.
struct Tuples {
    std::array<SlotList, max_sides> slots;
    /// A bit for each side that may hold `no_slot`.
    unsigned left_joined = 0;

    std::size_t size() const { return slots[0].size(); }
    /// It must have a match.
    bool is_joined() const { return !slots[1].empty(); }
    bool is_left_joined(unsigned side) const { return (left_joined >> side & 1) != 0; }
    void clear() {
        for (SlotList& side : slots) side.clear();
    }
};

}  // namespace tabula::detail
