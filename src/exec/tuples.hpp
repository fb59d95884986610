#pragma once

#include <array>

#include <tabula/detail/view_spec.hpp>

#include "base/memory.hpp"

namespace tabula::detail {

/// A view's matches. Each has a slot for each of the view's sides.
struct Tuples {
    std::array<SlotList, max_sides> slots;
    /// A bit for each side that may hold `no_slot`.
    unsigned left_joined = 0;
    /// After `gather_groups`: the slots that the last side had, and where those of each match start.
    SlotList members;
    SlotList starts;

    std::size_t size() const { return slots[0].size(); }
    /// It must have a match.
    bool is_joined() const { return !slots[1].empty(); }
    bool is_left_joined(unsigned side) const { return (left_joined >> side & 1) != 0; }
    void clear() {
        for (SlotList& side : slots) side.clear();
    }
};

/// Makes one match of all those that differ only in side `last`, at the place of the first, and moves that
/// side to `members`.
void gather_groups(Tuples& tuples, unsigned last);

}  // namespace tabula::detail
