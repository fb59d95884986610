#include "expr/column_test.hpp"

#include "expr/scalar.hpp"

namespace tabula::detail {
namespace {

bool is_column_or_key(const Expr& expr, unsigned source) {
    return (expr.op == Op::column || expr.op == Op::key) && expr.source == source;
}

std::optional<ColumnTest> with_column_first(Expr& condition, unsigned source) {
    for (const unsigned side : {0U, 1U}) {
        const Expr* column = condition.args[side];
        Expr* value = condition.args[1 - side];
        if (!is_column_or_key(*column, source) || (value->sources & source_bit(source)) != 0 || value->varies)
            continue;
        return ColumnTest{column, side == 0 ? condition.op : mirror(condition.op), value, &condition};
    }
    return std::nullopt;
}

}  // namespace

std::optional<ColumnTest> as_column_test(Expr& condition, unsigned source) {
    return is_comparison(condition.op) ? with_column_first(condition, source) : std::nullopt;
}

std::optional<ColumnTest> as_index_test(Expr& condition, unsigned source) {
    if (condition.op == Op::is) return with_column_first(condition, source);
    if (condition.is_membership && condition.args.size() == 1 && is_column_or_key(*condition.args[0], source))
        return ColumnTest{condition.args[0], Op::subquery, &condition, &condition};
    return as_column_test(condition, source);
}

}  // namespace tabula::detail
