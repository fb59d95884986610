// The ways to reach a table's rows other than by reading them all. Typed queries and SQL both ask here.
//
// The planner lists every way that a query's conditions allow, the likeliest first. Which of them a scan
// takes is decided when it runs (exec/table_scan.hpp), since only then are the values known.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "expr/column_test.hpp"
#include "plan/distance_test.hpp"
#include "rules/rules.hpp"

namespace tabula::detail {

/// One search of an index, or of the key. It gives candidates, to which most tests must still be applied.
struct Lookup {
    /// Null for the key.
    const Index* index = nullptr;
    /// Tests of =, IS or IN on the index's first columns, and then bounds on the next.
    std::vector<ColumnTest> equal = {};
    std::optional<ColumnTest> low = {};
    std::optional<ColumnTest> high = {};
    /// For a spatial index: a low and a high bound for each axis in turn, or else a ball.
    std::vector<ColumnTest> box = {};
    std::optional<DistanceTest> ball = {};
    double estimated_rows = 0;

    bool is_spatial() const { return index != nullptr && index->spec.kind == IndexKind::spatial; }
    /// Whether it goes through the order of the index, and not through its hash.
    bool is_ordered() const {
        return index != nullptr && !is_spatial() &&
               (!index->is_hashed() || equal.size() != index->spec.columns.size());
    }
    /// Whether its conditions read the values that the index has, even while a loop is changing them.
    bool reads_as_indexed() const {
        const auto is_as_indexed = [](const ColumnTest& test) { return test.column->as_indexed != nullptr; };
        return ball ? ball->own[0]->as_indexed != nullptr
                    : !box.empty() && std::ranges::all_of(box, is_as_indexed);
    }
    /// Calls `fn(test)` for each of `equal`, `low`, `high` and `box` in turn.
    template <class Fn> void each_test(Fn fn) const {
        for (const ColumnTest& test : equal) fn(test);
        if (low) fn(*low);
        if (high) fn(*high);
        for (const ColumnTest& test : box) fn(test);
    }
    /// Calls `fn(expr)` for each value that a search needs: those of the tests, or the ball's centre and
    /// radius.
    template <class Fn> void each_operand(Fn fn) const {
        each_test([&](const ColumnTest& test) { fn(test.value); });
        if (!ball) return;
        for (Expr* axis : ball->other) fn(axis);
        fn(ball->radius);
    }
};

/// Every row that meets the conditions is among the candidates of its lookups. There are several for an OR.
struct AccessPath {
    const Table* table = nullptr;
    std::vector<Lookup> lookups = {};
    double estimated_rows = 0;
};

/// Gives the rows in the order of the column that follows the lookup's `equal` or, if the lookup has a ball,
/// in that of their distance from its centre.
struct OrderedPath {
    const Table* table;
    Lookup lookup;
    bool descending;
    /// For min() and max().
    bool skips_nulls;
};

/// What a scan may use.
struct ScanPaths {
    /// Those by key first, and then the one with the fewest estimated rows.
    std::vector<AccessPath> searches;
    /// Set if only the first rows in some order are wanted.
    std::optional<OrderedPath> ordered;
};

/// Adds the paths that the conditions allow to the table `source`, and keeps the list in order. `known` are
/// the sources that have a row by then.
void add_access_paths(const Table& table, unsigned source, std::span<Expr* const> conditions, SourceSet known,
                      std::vector<AccessPath>& paths);

/// The best path that gives the rows of the table in the order of `key`, if that is one of its columns, or
/// their distance from a point near which the conditions look.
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
inline std::string describe_order(const OrderedPath& path) {
    return "the order of index " + path.lookup.index->spec.name;
}

inline constexpr std::size_t fewest_worth_an_index = 16;

/// How many candidates an index may give before a scan of so many rows is quicker. A scan takes longer over a
/// distance than over a comparison.
inline std::size_t worth_an_index(std::size_t rows, const Lookup& lookup) {
    return rows / (lookup.is_spatial() ? 4 : 16) + fewest_worth_an_index;
}

/// What is assumed of a distance test before its radius is known.
inline constexpr double kept_by_a_distance = 0.001;

/// "health (1200 rows, pages 59% full)"
std::string describe_table(const Table& table);

}  // namespace tabula::detail
