// The ways to reach a table's rows other than by reading them all. Typed queries and SQL both ask here.
//
// The planner lists every way that a query's conditions allow, the likeliest first. Which of them a scan
// takes is decided when it runs (exec/page_scan.hpp), since only then are the values known.
#pragma once

#include <cstdlib>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "expr/column_test.hpp"
#include "world/rules.hpp"

namespace tabula::detail {

/// One search of an index, or of the key. It gives candidates, to which most tests must still be applied.
struct Lookup {
    /// Null for the key.
    const Index* index = nullptr;
    /// Tests of =, IS or IN on the index's first columns, and then bounds on the next.
    std::vector<ColumnTest> equal = {};
    std::optional<ColumnTest> low = {};
    std::optional<ColumnTest> high = {};
    double estimated_rows = 0;

    /// Whether it goes through the order of the index, and not through its hash.
    bool is_ordered() const {
        return index != nullptr && (!index->is_hashed() || equal.size() != index->spec.columns.size());
    }
    /// Calls `fn(test)` for each of `equal`, `low` and `high` in turn.
    template <class Fn> void each_test(Fn fn) const {
        for (const ColumnTest& test : equal) fn(test);
        if (low) fn(*low);
        if (high) fn(*high);
    }
};

/// Every row that meets the conditions is among the candidates of its lookups. There are several for an OR.
struct AccessPath {
    const Table* table = nullptr;
    std::vector<Lookup> lookups = {};
    double estimated_rows = 0;
};

/// Gives the rows in the order of the column that follows the lookup's `equal`.
struct OrderedPath {
    const Table* table;
    Lookup lookup;
    bool descending;
    /// For min() and max().
    bool skips_nulls;
};

/// What a scan may use.
struct ScanPaths {
    /// The one with the fewest estimated rows first.
    std::vector<AccessPath> searches;
    /// Set if only the first rows in some order are wanted.
    std::optional<OrderedPath> ordered;
};

/// Adds the paths that the conditions allow to the table `source`, and keeps the list in order. `known` are
/// the sources that have a row by then.
void add_access_paths(const Table& table, unsigned source, std::span<Expr* const> conditions, SourceSet known,
                      std::vector<AccessPath>& paths);

/// The best path that gives the rows of the table in the order of `key`, if that is one of its columns.
std::optional<OrderedPath> ordered_path(const Table& table, const Expr& key,
                                        std::span<Expr* const> conditions, bool descending, bool skips_nulls);

/// An index orders an enum by number, and SQL by name.
inline bool reads_name(const Expr& column) {
    return column.op == Op::column && column.column->is_enum() && !column.raw;
}

/// Rough nanoseconds to search a path once and to fetch what it gives.
double cost_of_search(const AccessPath& path);

/// "index health_team", or "the key or index item_id".
std::string describe_path(const AccessPath& path);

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
