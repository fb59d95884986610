// A statement as parsed. Each `place` is the part of the statement's text that the node came from.
#pragma once

#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "query/bound_query.hpp"

namespace tabula::detail {

struct Name {
    std::string text = {};
    std::string_view place = {};

    explicit operator bool() const { return !place.empty(); }
};

struct ParsedQuery;
struct ParsedWindow;

struct ParsedExpr {
    enum class Kind : std::uint8_t {
        literal,
        parameter,
        column,     ///< `table`.`name`
        operation,  ///< `op` on `args`
        plus,       ///< +x, which only takes away the affinity
        cast,       ///< to the type `name`
        collate,    ///< with `collation`
        row,        ///< (a, b), which the parser takes apart wherever it may stand
        between,
        in_list,
        in_query,  ///< it has an argument for each column of the query
        exists,
        scalar_query,
        searched_case,  ///< WHEN, THEN, ..., ELSE
        simple_case,    ///< the operand, and then the same
        call,
    };

    Kind kind = Kind::literal;
    std::string_view place;
    Op op = Op::constant;
    Value value;
    unsigned parameter = 0;
    Name table;
    Name name;
    bool distinct = false;
    /// As in count(*).
    bool star = false;
    Collation collation = Collation::binary;
    unsigned depth = 1;
    /// A scalar query that stands for a row value gives its column `part`, of `width`.
    unsigned part = 0;
    unsigned width = 1;
    std::vector<const ParsedExpr*> args;
    const ParsedQuery* query = nullptr;
    /// Of a call: its FILTER and its OVER.
    const ParsedExpr* filter = nullptr;
    const ParsedWindow* window = nullptr;
};

struct ParsedOrder {
    const ParsedExpr* expr;
    bool descending;
    bool nulls_first;
};

struct ParsedWindow {
    /// In a WINDOW clause.
    Name name;
    /// The one that it adds to, if any.
    Name base;
    std::vector<const ParsedExpr*> partition;
    std::vector<ParsedOrder> order;
    std::optional<WindowFrame> frame;
    std::array<const ParsedExpr*, 2> offsets = {};
    std::string_view place;
};

struct ParsedOutput {
    /// Null for `*` and `table.*`.
    const ParsedExpr* expr = nullptr;
    Name table;
    Name alias;
    std::string_view place;
};

struct ParsedSource {
    Name table;
    const ParsedQuery* query = nullptr;
    /// Not empty if `table` is a function, as json_each is.
    std::vector<const ParsedExpr*> arguments;
    Name alias;
    /// A full join is both.
    bool left = false;
    bool right = false;
    bool natural = false;
    /// Of a change, so not an entry of WITH.
    bool is_target = false;
    /// Its columns are seen only after its name.
    bool needs_qualifier = false;
    const ParsedExpr* on = nullptr;
    /// Of AS OF FRAME.
    const ParsedExpr* frame = nullptr;
    std::vector<Name> shared;
    std::string_view place;
};

/// One SELECT, or a VALUES if it has `rows`.
struct ParsedSelect {
    bool no_aggregates = false;
    bool distinct = false;
    std::vector<ParsedOutput> outputs;
    std::vector<ParsedSource> from;
    const ParsedExpr* where = nullptr;
    std::vector<const ParsedExpr*> group_by;
    const ParsedExpr* having = nullptr;
    /// Of its WINDOW clause.
    std::vector<const ParsedWindow*> windows;
    std::vector<std::vector<const ParsedExpr*>> rows;
    std::string_view place;
};

/// An entry of WITH.
struct ParsedNamedQuery {
    Name name;
    std::vector<Name> columns;
    const ParsedQuery* query = nullptr;
    /// Empty unless it says MATERIALIZED or NOT MATERIALIZED.
    std::optional<bool> materialized;
};

struct ParsedQuery {
    std::vector<ParsedNamedQuery> with;
    std::vector<ParsedSelect> selects;
    std::vector<SetOp> set_ops;
    std::vector<ParsedOrder> order;
    /// Whether it, or a query inside it, calls a window function.
    bool has_windows = false;
    const ParsedExpr* limit = nullptr;
    const ParsedExpr* offset = nullptr;
};

}  // namespace tabula::detail
