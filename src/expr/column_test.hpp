#pragma once

#include <optional>

#include "expr/expr.hpp"

namespace tabula::detail {

/// A condition of the form `column op value`, where the value does not read the column's table.
/// A scan applies it to a page's bitmap, in the column's own type and before any batch is built.
struct ColumnTest {
    const Expr* column;
    Op op;
    Expr* value;
    Expr* condition;
};

/// The condition as a test of a column or the key of `source`, if it has that form.
std::optional<ColumnTest> as_column_test(Expr& condition, unsigned source);
/// The same for what an index can answer, which also takes in IS, and IN with a subquery. For the latter,
/// `op` is `subquery` and `value` is the condition itself.
std::optional<ColumnTest> as_index_test(Expr& condition, unsigned source);

}  // namespace tabula::detail
