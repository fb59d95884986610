// A query whose names are all resolved. SQL's binder makes one from a parse tree, and `bind_view` from a
// typed view. It says which rows are wanted and not how to find them: that is the planner's part, which reads
// it and never changes it.
//
// Unless a query has an order of its own, its rows come in the order of its first source, then of its second,
// and so on. A table's order is that of its slots.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include <tabula/detail/function_ref.hpp>
#include <tabula/detail/page_join.hpp>

#include "catalog/schema.hpp"
#include "expr/expr.hpp"

namespace tabula::detail {

struct BoundQuery;
class Context;

/// One entry of FROM, which is a table or a query, or one term of a view.
struct Source {
    Table* table = nullptr;
    const BoundQuery* query = nullptr;
    std::string name;
    /// Sources with the same number, which are neighbours, hold rows of one entity. In a view they are the
    /// terms of one joined query, and at least one of them is required. In SQL each source has its own.
    unsigned side = 0;
    Role role = Role::required;
    /// The same for a whole side.
    bool left_joined = false;
    /// Whether the table shows an earlier frame, in which a slot may hold another entity.
    bool past = false;
    /// Whether the statement changes the table between two runs of this query.
    bool changing = false;
    /// The conditions of a left join, kept with the side's first source. Those of an inner join are among the
    /// query's own.
    std::vector<Expr*> on;
    /// If it is set, on a side's first source, each row so far is joined to only so many of its matches: the
    /// nearest by the one distance test between them. That side is then the second of two.
    Expr* nearest_count = nullptr;

    /// Whether it gives other rows for each row of the sources before it.
    bool is_lateral() const;
    /// Whether its rows belong to entities.
    bool has_keys() const { return table != nullptr && !table->schema().singleton; }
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
    Collation collation = Collation::binary;
};

struct SortKey {
    unsigned column;
    bool descending;
    bool nulls_first;
    Collation collation = Collation::binary;
};

/// Which rows of its partition a window function looks at.
struct WindowFrame {
    enum class Unit : std::uint8_t { rows, range, groups };
    enum class Edge : std::uint8_t {
        unbounded_preceding,
        preceding,
        current_row,
        following,
        unbounded_following
    };
    enum class Exclusion : std::uint8_t { none, current_row, group, ties };

    Unit unit = Unit::range;
    /// Its start and its end.
    std::array<Edge, 2> edges = {Edge::unbounded_preceding, Edge::current_row};
    Exclusion exclusion = Exclusion::none;
};

/// A window function. Its arguments and keys are columns of the rows that it is given.
struct WindowCall {
    enum class Kind : std::uint8_t {
        row_number,
        rank,
        dense_rank,
        percent_rank,
        cume_dist,
        ntile,
        lag,
        lead,
        first_value,
        last_value,
        nth_value,
        aggregate,
    };

    Kind kind;
    AggregateKind aggregate = AggregateKind::count;
    std::vector<unsigned> args = {};
    /// Of a minimum or a maximum.
    Collation collation = Collation::binary;
    /// Those of PARTITION BY, and then those of ORDER BY.
    std::vector<SortKey> keys = {};
    std::size_t partition_keys = 0;
    WindowFrame frame = {};
    /// For each edge that is `preceding` or `following`, how far.
    std::array<Expr*, 2> offsets = {};
    std::string label = {};
};

struct OutputColumn {
    std::string name;
    Affinity affinity = Affinity::none;
    ValueTraits traits = {};
    /// Left out of `SELECT *`.
    bool hidden = false;
    Collating collating = {};
};

enum class SetOp : std::uint8_t { union_all, union_distinct, intersect, except };

/// That a column of a streamed query compares so with a value, in every row that is wanted.
struct StreamCondition {
    unsigned column;
    Op op;
    Datum value;
};
/// Returns false when it wants no more.
using RowTaker = FunctionRef<bool(std::span<const Datum>)>;

struct BoundQuery {
    enum class Kind : std::uint8_t {
        select,
        values,
        json_each,  ///< `outputs` are its arguments, which may read the earlier sources of the query that
                    ///< names it
        compound,   ///< `parts`, combined from the left by `set_ops`
        recursive,  ///< `parts[0]`, and then the other parts for each row that results, which they read
                    ///< as the parameters from `first_parameter` on
        windows,    ///< the rows of `parts[0]`, each with a further column for each of `windows`
        streamed,   ///< what `stream` gives
    };

    Kind kind = Kind::select;
    /// Its place among the queries of its statement, after all those that it reads.
    unsigned number = 0;
    std::vector<OutputColumn> columns;

    /// For a view that goes on after an order or a limit: the view up to there. That one's sources are the
    /// first of this one's too, and they take their rows, in order, from its matches.
    const BoundQuery* input = nullptr;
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
    std::vector<WindowCall> windows;

    std::string stream_name;
    std::function<Status(std::span<const StreamCondition>, Context&, RowTaker)> stream;
    /// For each of the `outputs` of a streamed query, the column that is compared with it, and how.
    std::vector<std::pair<unsigned, Op>> compared;

    std::vector<SortKey> order;
    Expr* limit = nullptr;
    Expr* offset = nullptr;

    /// The parameters that an enclosing query sets, and this one reads.
    std::vector<unsigned> correlations;
    /// Whether it, or a query inside it, reads a table that is `changing`.
    bool reads_changing = false;
    /// Whether its rows are kept, for all the sources that name it, until one of those parameters changes.
    bool runs_once = false;
    /// Whether its reader only asks which rows there are, as IN and EXISTS do.
    bool any_order = false;

    bool reads_windows() const {
        return sources.size() == 1 && sources[0].query != nullptr && sources[0].query->kind == Kind::windows;
    }
};

inline bool Source::is_lateral() const {
    return query != nullptr && query->kind == BoundQuery::Kind::json_each &&
           !std::ranges::all_of(query->outputs, &Expr::is_fixed);
}

/// The columns of json_each. The last is hidden, and has `value` if that is an array or an object.
inline constexpr std::string_view json_each_columns[] = {
    "key", "value", "type", "atom", "id", "parent", "fullkey", "path", "tabula_container"};

/// A query within an expression. The expression's arguments are the values of `captures` and then,
/// for IN, the values to look for, one for each of its columns.
struct BoundSubquery {
    enum class Kind : std::uint8_t { scalar, exists, in };

    Kind kind;
    const BoundQuery* query;
    std::vector<unsigned> captures;
    /// For IN, what to apply to each column of the query.
    std::vector<std::pair<Affinity, Collation>> conversions = {};
    /// The one that a scalar subquery gives.
    unsigned column = 0;
};

/// What a view asks about an entity's place in a hierarchy. Its expression is a subquery of that entity's
/// key.
struct HierarchyStep {
    enum class Kind : std::uint8_t {
        is_ancestor,  ///< of the entity in the parameter `start`
        steps_up,     ///< how far above that entity it is
        depth,
    };

    Kind kind;
    const Table* table;
    /// It holds each entity's parent.
    const Column* parent;
    unsigned start = 0;
};

}  // namespace tabula::detail
