#include "plan/statistics.hpp"

#include <algorithm>

namespace tabula::detail {
namespace {

/// How many different values an operand may have.
double distinct_values(const Expr& expr, const Plan& plan) {
    if (expr.op == Op::convert || expr.op == Op::referred) return distinct_values(*expr.args[0], plan);
    if (expr.sources == 0) return 1;
    const double rows = plan.source_rows[lowest_bit(expr.sources)];
    if (expr.op == Op::key) return rows;
    if (expr.op == Op::column) {
        for (const auto& index : indexes_of(*plan.query.sources[expr.source].table)) {
            if (index->spec.columns[0] == expr.column && index->distinct(1) != 0)
                return static_cast<double>(index->distinct(1));
        }
    }
    constexpr double rows_for_a_value = 10;
    return std::max(std::min(rows, rows_for_a_value), rows / rows_for_a_value);
}

}  // namespace

double selectivity(const Expr& condition, const Plan& plan) {
    double fraction = condition.op == Op::all ? 1 : 0;
    switch (condition.op) {
    case Op::equal:
    case Op::is:
        return 1 /
               std::max(distinct_values(*condition.args[0], plan), distinct_values(*condition.args[1], plan));
    case Op::not_equal:
    case Op::is_not: return 0.9;
    case Op::all:
        for (const Expr* arg : condition.args) fraction *= selectivity(*arg, plan);
        return fraction;
    case Op::any:
        for (const Expr* arg : condition.args) fraction += (1 - fraction) * selectivity(*arg, plan);
        return fraction;
    default: return is_distance_test(condition) ? kept_by_a_distance : 0.3;
    }
}

}  // namespace tabula::detail
