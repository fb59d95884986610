#include "plan/statistics.hpp"

#include <algorithm>

namespace tabula::detail {
namespace {

/// How many different values an operand may have.
double distinct_values(const Expr& expr, std::span<const Source> sources) {
    if (expr.op == Op::convert) return distinct_values(*expr.args[0], sources);
    if (expr.sources == 0) return 1;
    const double rows = row_count(sources[lowest_bit(expr.sources)]);
    if (expr.op == Op::key) return rows;
    const Table* table = sources[lowest_bit(expr.sources)].table;
    if (expr.op == Op::column && table->rules != nullptr) {
        for (const auto& index : table->rules->upkeep.indexes()) {
            if (index->spec.columns[0] == expr.column && index->distinct(1) != 0)
                return static_cast<double>(index->distinct(1));
        }
    }
    constexpr double rows_for_a_value = 10;
    return std::max(std::min(rows, rows_for_a_value), rows / rows_for_a_value);
}

}  // namespace

double row_count(const Source& source) {
    return std::max(1.0, source.table != nullptr ? static_cast<double>(source.table->size())
                                                 : source.query->estimated_rows);
}

double selectivity(const Expr& condition, std::span<const Source> sources) {
    double fraction = condition.op == Op::all ? 1 : 0;
    switch (condition.op) {
    case Op::equal:
    case Op::is:
        return 1 / std::max(distinct_values(*condition.args[0], sources),
                            distinct_values(*condition.args[1], sources));
    case Op::not_equal:
    case Op::is_not: return 0.9;
    case Op::all:
        for (const Expr* arg : condition.args) fraction *= selectivity(*arg, sources);
        return fraction;
    case Op::any:
        for (const Expr* arg : condition.args) fraction += (1 - fraction) * selectivity(*arg, sources);
        return fraction;
    default: return is_distance_test(condition) ? 0.001 : 0.3;
    }
}

}  // namespace tabula::detail
