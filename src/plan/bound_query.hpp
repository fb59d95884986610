// A query whose names are all resolved, and the plan for its joins.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <tabula/detail/table.hpp>

#include "plan/access.hpp"
#include "plan/distance_test.hpp"

namespace tabula::detail {

struct BoundQuery;

/// One entry of FROM: a table, or a query.
struct Source {
    Table* table = nullptr;
    BoundQuery* query = nullptr;
    std::string name;
    bool left_joined = false;
    /// Whether the table shows an earlier frame, in which a slot may hold another entity.
    bool past = false;
    /// Whether the statement changes the table between two runs of this query.
    bool changing = false;
    /// The conditions of a left join. Those of an inner join are among the query's own.
    std::vector<Expr*> on;
    /// Whether anything reads its columns, and its key.
    bool needs_rows = false;
    bool needs_keys = false;
};

enum class Method : std::uint8_t {
    scan,      ///< every row, for each row so far
    key,       ///< the row whose key `probes[0]` gives
    hash,      ///< the rows whose `build_keys` equal `probes`; with none of either, every row
    index,     ///< the candidates that `probe_path` gives or, if that goes badly, as `hash`
    distance,  ///< the candidates for `distance`, from `spatial_index` or else from a grid over the source
};

/// Joins one more source to the rows so far. The first step starts from one empty row.
struct Step {
    unsigned source = 0;
    Method method = Method::scan;
    /// Further sources that a scan joins on the key, by ANDing their bitmaps.
    std::vector<unsigned> clustered = {};
    std::vector<Expr*> probes = {};
    std::vector<Expr*> build_keys = {};
    /// For each of those pairs, whether it is compared by IS.
    std::vector<bool> nulls_match = {};
    /// Applied to bitmaps as the source is scanned.
    std::vector<ColumnTest> tests = {};
    /// Conditions on the source alone, applied before its rows are hashed.
    std::vector<Expr*> build_filters = {};
    /// In a left join, what else a row must meet to count as a match.
    std::vector<Expr*> on = {};
    /// Conditions that can be decided once this source is joined.
    std::vector<Expr*> filters = {};
    /// For reading the source by itself: in a scan, or to build a hash or a grid.
    ScanPaths paths = {};
    AccessPath probe_path = {};
    /// How many candidates a search of that path can give, and still be quicker than the hash.
    double affordable_candidates = 0;
    const Index* spatial_index = nullptr;
    DistanceTest distance = {};
    double estimated_rows = 0;

    // For EXPLAIN ANALYZE.
    mutable std::uint64_t actual_rows = 0;
    mutable double seconds = 0;
};

enum class AggregateKind : std::uint8_t {
    count_rows,
    count,
    sum,
    total,
    average,
    minimum,
    maximum,
    concatenation,
    /// A column that is neither grouped nor aggregated: its value in some row of the group.
    sample,
};

struct Aggregate {
    AggregateKind kind;
    bool distinct;
    std::vector<Expr*> args;
    std::string label;
};

struct SortKey {
    unsigned column;
    bool descending;
    bool nulls_first;
};

struct OutputColumn {
    std::string name;
    Affinity affinity = Affinity::none;
    ValueTraits traits = {};
};

enum class SetOp : std::uint8_t { union_all, union_distinct, intersect, except };

struct BoundQuery {
    enum class Kind : std::uint8_t {
        select,
        values,
        compound,   ///< `parts`, combined from the left by `set_ops`
        recursive,  ///< `parts[0]`, and then the other parts for each row that results, which they read
                    ///< as the parameters from `first_parameter` on
    };

    Kind kind = Kind::select;
    std::vector<OutputColumn> columns;

    std::vector<Source> sources;
    std::vector<Expr*> conditions;
    /// When it is grouped, `having` and `outputs` read one source: the group's keys and then its aggregates.
    bool grouped = false;
    std::vector<Expr*> group_by;
    std::vector<Aggregate> aggregates;
    std::vector<Expr*> having;
    /// The columns, and after them what only ORDER BY needs. In `values`, every row's.
    std::vector<Expr*> outputs;
    bool distinct = false;

    std::vector<BoundQuery*> parts;
    std::vector<SetOp> set_ops;
    unsigned first_parameter = 0;

    std::vector<SortKey> order;
    Expr* limit = nullptr;
    Expr* offset = nullptr;

    /// The parameters that an enclosing query sets, and this one reads.
    std::vector<unsigned> correlations;
    /// Whether it, or a query inside it, reads a table that is `changing`.
    bool reads_changing = false;
    /// Whether its rows are kept, for all the sources that name it, until one of those parameters changes.
    bool runs_once = false;

    // The planner's part.
    /// Conditions that read no source, and so decide the whole join.
    std::vector<Expr*> guards;
    std::vector<Step> steps;
    double estimated_rows = 0;
};

/// A query within an expression. The expression's arguments are the values of `captures` and then,
/// for IN, the value to look for.
struct BoundSubquery {
    enum class Kind : std::uint8_t { scalar, exists, in };

    Kind kind;
    BoundQuery* query;
    std::vector<unsigned> captures;
    /// For IN, what to apply to the query's values.
    Affinity affinity = Affinity::none;
};

}  // namespace tabula::detail
