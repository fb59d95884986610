// The operators on single values of any type, as SQLite defines them. The typed loops must agree with these.
#pragma once

#include "expr/context.hpp"
#include "expr/expr.hpp"

namespace tabula::detail {

/// `negate` to `narrow`. New text goes in `text`.
Datum apply_unary(Op op, Affinity affinity, Datum value, Arena& text);

/// `add` to `is_not`.
Datum apply_binary(Op op, Datum a, Datum b, Arena& text, Context& context);

/// Whether a comparison is true. With NULL it never is, and with NaN only `not_equal` is.
bool holds(Op op, Datum a, Datum b);

/// A real, or NULL for NaN, which no computation in SQL gives.
Datum real_or_null(double number);

}  // namespace tabula::detail
