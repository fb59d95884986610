// What the planner takes each kind of work to cost, in rough nanoseconds.
#pragma once

namespace tabula::detail {

/// Reading a row in a scan.
inline constexpr double scan_cost = 1;
/// Fetching a row by its key, and as a candidate of an index.
inline constexpr double key_cost = 8;
inline constexpr double candidate_cost = 30;
/// Finding a place in an ordered index, and the cells around a point in a spatial one.
inline constexpr double descent_cost = 200;
inline constexpr double spatial_cost = 500;
/// Putting a row in a hash or a grid, and looking in each.
inline constexpr double build_cost = 40;
inline constexpr double probe_cost = 15;
inline constexpr double grid_probe_cost = 5;
/// The least that a row of a grid costs, which is when the grid fits the cache.
inline constexpr double grid_build_cost = 8;
/// Handing on a row of a join.
inline constexpr double output_cost = 2;
/// Pairing two rows and testing a condition on them.
inline constexpr double pair_cost = 10;
/// Listing a row of a join, and sorting it into the query's order.
inline constexpr double resequence_cost = 10;

}  // namespace tabula::detail
