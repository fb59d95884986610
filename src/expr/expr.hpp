// Bound expressions: every name is resolved, and every conversion is a node of its own.
#pragma once

#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <vector>

#include "base/collation.hpp"
#include "catalog/column.hpp"
#include "expr/vector.hpp"

namespace tabula::detail {

struct Function;
class IndexUpkeep;

enum class Op : std::uint8_t {
    constant,
    parameter,  ///< `index` in `Context::parameters`
    column,     ///< `column` of the table `source`
    key,        ///< the entity of the table `source`
    field,      ///< value `index` of `source`, whose rows are arrays of Datum
    held,       ///< the first argument of the `let` named in `holder`
    let,        ///< its second argument, in which the first is computed only once
    aggregate,  ///< `index` among the query's aggregates; grouping replaces it with a field
    window,     ///< the same among its window functions

    negate,
    logical_not,
    bit_not,
    cast,         ///< to `affinity`
    convert,      ///< applies `affinity`
    narrow,       ///< rounds a real to float, for comparing with a float column
    widen,        ///< makes an integer a real
    enum_number,  ///< turns the name of one of `column`'s enumerators into its number
    enumerator,   ///< the same, but any other word is an error
    referred,     ///< a referring value as its target, `column`, would hold it

    add,
    subtract,
    multiply,
    divide,
    remainder,
    concatenate,
    bit_and,
    bit_or,
    shift_left,
    shift_right,

    equal,
    not_equal,
    less,
    less_equal,
    greater,
    greater_equal,
    is,
    is_not,

    all,     ///< AND
    any,     ///< OR
    choose,  ///< CASE: condition, result, condition, result, ..., and last the ELSE
    coalesce,
    call,      ///< `function`
    subquery,  ///< `index` in `Context::subqueries`

    /// A lambda of the game's. The first `index` arguments give its runner and closure. The others are not
    /// evaluated: they are keys that name the source of each key (`lambda_keys` of them) and then of each row
    /// that it takes.
    lambda,

    in_range,         ///< whether two points are within a radius: the axes of each, and then the radius
    square_distance,  ///< between two points, in double
};

constexpr bool is_comparison(Op op) { return op >= Op::equal && op <= Op::greater_equal; }
/// The comparison that gives the same answer with its operands swapped.
Op mirror(Op op);

/// A set of a query's sources, one bit each.
using SourceSet = std::uint64_t;
inline constexpr unsigned max_sources = 64;
constexpr SourceSet source_bit(std::size_t source) { return SourceSet{1} << source; }

/// What is known of where an expression's values come from. It follows them through subqueries and CASE.
struct ValueTraits {
    /// They may be names of this column's enumerators.
    const Column* enumeration = nullptr;
    /// They may also be those of another enum, so a name does not tell its number.
    bool several_enums = false;
    /// They are all those of float columns.
    bool floats = false;
    /// They may have been computed from a `distance()`.
    bool from_distance = false;
    /// They come from a compound query, and need not have been converted to the expression's affinity.
    bool unconverted = false;
    /// They are the results of arithmetic on the numbers of this column's enumerators.
    const Column* computed_from = nullptr;
};

/// For values that come from either.
ValueTraits either(const ValueTraits& a, const ValueTraits& b);

/// How an expression's texts are compared. Of two operands the stronger decides, and else the left.
struct Collating {
    enum class Strength : std::uint8_t { none, of_column, written };

    Collation kind = Collation::binary;
    Strength strength = Strength::none;
};

inline Collating stronger(Collating left, Collating right) {
    return right.strength > left.strength ? right : left;
}

struct Expr {
    /// Its place in its pool. A run keeps the node's results under this number.
    unsigned number = 0;
    Op op = Op::constant;
    Affinity affinity = Affinity::none;
    Collating collating;
    ValueTraits traits;
    /// Whether an enum column gives its number, as in C++, and not its name.
    bool raw = false;
    /// Whether it may give different values for the same arguments.
    bool varies = false;
    /// Whether a subquery is that of IN, whose last argument is the value to look for.
    bool is_membership = false;
    /// Whether `in_range` is judged in float.
    bool in_float = false;
    unsigned source = 0;
    unsigned index = 0;
    unsigned lambda_keys = 0;
    /// The sources that it or its arguments read.
    SourceSet sources = 0;
    const Column* column = nullptr;
    /// If it is set, a column gives the value with which its row was last indexed, whatever a loop has
    /// written.
    const IndexUpkeep* as_indexed = nullptr;
    const Function* function = nullptr;
    const Expr* holder = nullptr;
    Datum value;
    std::vector<Expr*> args;
    /// What EXPLAIN shows for a leaf.
    std::string label;

    /// Whether it has one value for all the rows of a run.
    bool is_fixed() const { return sources == 0 && !varies; }
    bool is_leaf() const { return op <= Op::held; }
};

/// Owns the nodes of one statement.
class ExprPool {
public:
    Expr* make(Op op, std::vector<Expr*> args = {});
    Expr* constant(Datum value);
    Expr* parameter(unsigned index, std::string label);
    Expr* column(unsigned source, const Column& column, std::string label);
    Expr* key(unsigned source, std::string label);
    Expr* field(unsigned source, unsigned index, Affinity affinity, std::string label);
    /// `value` as it is compared with `other`: if that is a float column, a fixed value is rounded to float.
    Expr* comparable(Expr* value, const Expr& other);
    /// `op` is `enum_number` or `enumerator`.
    Expr* number_of_name(Op op, Expr* value, const Column& enumeration);
    /// A node has one place for its results, so a leaf that is used twice is needed twice.
    Expr* clone(const Expr& leaf);

    std::size_t size() const { return nodes_.size(); }
    bool calls_varying_function() const;

private:
    std::deque<Expr> nodes_;
    Arena text_;
};

/// Recomputes what a node inherits from its arguments.
void inherit(Expr& expr);

bool same(const Expr& a, const Expr& b);

/// Appends the operands of a tree of ANDs.
void split_conjuncts(Expr* expr, std::vector<Expr*>& conjuncts);

/// Calls `fn` for the node and everything below it.
template <class Fn> void walk(const Expr& expr, const Fn& fn) {
    fn(expr);
    for (const Expr* arg : expr.args) walk(*arg, fn);
}

/// As SQL, for plans.
std::string to_string(const Expr& expr);
std::string to_string(std::span<Expr* const> exprs, std::string_view separator);

}  // namespace tabula::detail
