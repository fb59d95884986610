// Which index to use, and how to join by distance. Typed queries and SQL both ask here.
#pragma once

#include <cstdlib>
#include <span>
#include <string>
#include <vector>

#include "expr/column_test.hpp"
#include "world/rules.hpp"

namespace tabula::detail {

/// A way to find candidates for some tests through an index. Most tests must still be applied to them.
struct IndexPath {
    const Table* table = nullptr;
    const Index* index = nullptr;
    /// Tests for equality on the index's first columns, and then bounds on the next.
    std::vector<ColumnTest> equal = {};
    Expr* low = nullptr;
    Expr* high = nullptr;
    double estimated_rows = 0;

    explicit operator bool() const { return index != nullptr; }
};

/// The best path for those of the tests that are on `source`, or `best` if that is better.
IndexPath choose_index(const Table& table, unsigned source, std::span<const ColumnTest> tests,
                       IndexPath best = {});

/// Appends the candidates, given the values of `equal`, `low` and `high` (NULL if absent). Returns false if
/// the index is behind a running loop or gives more than `most`.
bool find_candidates(const IndexPath& path, std::span<const Datum> equal, Datum low, Datum high,
                     std::size_t most, SlotList& slots);

/// Whether every candidate passes a test with this value, provided that a strict bound is moved inwards by
/// one.
bool answers_exactly(const IndexPath& path, const ColumnTest& test, Datum value);

/// How many candidates an index may give before a scan of the table is quicker.
inline std::size_t worth_an_index(const Table& table) { return table.size() / 16 + 16; }

/// The spatial index on exactly these columns, or null. It may be behind a running loop.
const Index* spatial_index_on(const Table& table, std::span<const Column* const> axes);

enum class DistanceMethod : std::uint8_t { index, grid_over_left, grid_over_right };
DistanceMethod choose_distance_method(double left_rows, double right_rows, bool right_has_index);

/// A plan is made again when a table is no longer about the size that it was planned for.
inline int magnitude_of(const Table& table) { return static_cast<int>(std::bit_width(table.size())); }
inline bool is_about(const Table& table, int magnitude) {
    return std::abs(magnitude_of(table) - magnitude) < 3;
}

/// "health (1200 rows, pages 59% full)"
std::string describe_table(const Table& table);

}  // namespace tabula::detail
