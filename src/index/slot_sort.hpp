// Indexes and grids give slots in any order, and queries want them sorted.
#pragma once

#include <span>

#include "base/memory.hpp"

namespace tabula::detail {

/// `spare` is scratch.
void sort_slots(SlotList& slots, SlotList& spare);

/// How far past their ends `sort_runs` may read and write its lists.
inline constexpr std::uint32_t run_slack = 16;

/// Copies runs of different slots, and sorts each. Run i goes from `starts[i]` to `starts[i + 1]`.
void sort_runs(const std::uint32_t* from, std::span<const std::uint32_t> starts, std::uint32_t* to);

}  // namespace tabula::detail
