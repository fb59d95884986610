#include "plan/planner.hpp"

#include <algorithm>
#include <cmath>

#include "plan/passes.hpp"

namespace tabula::detail {
namespace {

constexpr std::array passes = {
    cluster_key_joins, push_conditions_down, choose_access_paths,
    order_joins,       choose_join_methods,  use_index_order,
};

/// An expression, and the end of its order at which the wanted rows are.
struct WantedEnd {
    const Expr* key;
    bool descending;
};

std::optional<WantedEnd> wanted_extreme(const BoundQuery& query) {
    if (!query.group_by.empty() || query.aggregates.empty()) return std::nullopt;
    const Aggregate& first = query.aggregates[0];
    const auto samples = std::ranges::count(query.aggregates, AggregateKind::sample, &Aggregate::kind);
    if ((first.kind != AggregateKind::minimum && first.kind != AggregateKind::maximum) ||
        samples + 1 != std::ssize(query.aggregates) || first.collation != Collation::binary)
        return std::nullopt;
    return WantedEnd{first.args[0], first.kind == AggregateKind::maximum};
}

std::optional<WantedEnd> wanted_leaders(const BoundQuery& query) {
    if (query.limit == nullptr || query.order.empty()) return std::nullopt;
    const SortKey& first = query.order[0];
    const Expr* key = query.outputs[first.column];
    const bool moves_nulls =
        key->op == Op::column && key->column->nullable && first.nulls_first == first.descending;
    return moves_nulls || first.collation != Collation::binary
               ? std::nullopt
               : std::optional(WantedEnd{key, first.descending});
}

/// How many of so many rows the query's LIMIT leaves.
double within_limit(const BoundQuery& query, double rows) {
    constexpr double usual_limit = 100;
    if (query.limit == nullptr) return rows;
    const bool is_known = query.limit->op == Op::constant && query.limit->value.type == ValueType::integer;
    if (!is_known) return std::min(rows, usual_limit);
    return query.limit->value.as.integer < 0 ? rows : std::min(rows, to_real(query.limit->value));
}

void plan_select(Plan& plan, const Plans& plans) {
    const BoundQuery& query = plan.query;
    const auto rows_of = [&](const BoundQuery& inner) {
        return std::max(1.0, plans[inner.number].estimated_rows);
    };
    for (const Source& source : query.sources) {
        plan.source_rows.push_back(source.table != nullptr
                                       ? std::max(1.0, static_cast<double>(source.table->size()))
                                       : rows_of(*source.query));
    }
    if (query.input != nullptr) plan.input_rows = rows_of(*query.input);
    plan.conditions = query.conditions;

    for (const auto pass : passes) pass(plan);

    plan.estimated_rows = plan.route.steps.empty() ? 1 : plan.route.steps.back().estimated_rows;
    if (query.grouped) plan.estimated_rows = query.group_by.empty() ? 1 : std::sqrt(plan.estimated_rows);
}

}  // namespace

void use_index_order(Plan& plan) {
    const BoundQuery& query = plan.query;
    if (plan.route.steps.empty() || plan.route.steps[0].method != Method::scan || plan.route.resequences ||
        query.distinct || !plan.is_repeatable)
        return;
    const Cluster& first = plan.clusters[plan.route.steps[0].cluster];
    const std::optional<WantedEnd> wanted = query.grouped ? wanted_extreme(query) : wanted_leaders(query);
    if (!wanted || first.kind != Cluster::Kind::tables) return;
    ScanPlan& scan = plan.route.steps[0].scan;
    for (const auto [source, role] : first.members) {
        if (role != Role::required || wanted->key->sources != source_bit(source)) continue;
        scan.paths.ordered = ordered_path(*query.sources[source].table, *wanted->key, scan.conditions,
                                          wanted->descending, query.grouped);
    }
    if (scan.paths.ordered) plan.races = false;
}

void plan_query(const BoundQuery& query, bool is_repeatable, Plans& plans) {
    Plan& plan = plans.emplace_back(query, is_repeatable);
    switch (query.kind) {
    case BoundQuery::Kind::select: plan_select(plan, plans); break;
    case BoundQuery::Kind::values:
        plan.estimated_rows =
            static_cast<double>(query.outputs.size()) / static_cast<double>(query.columns.size());
        break;
    case BoundQuery::Kind::json_each: plan.estimated_rows = 10; break;
    // A stream is best read once, and so should come first.
    case BoundQuery::Kind::streamed: plan.estimated_rows = query.compared.empty() ? 1e7 : 1e4; break;
    default:
        plan.estimated_rows = query.kind == BoundQuery::Kind::recursive ? 100 : 0;
        for (const BoundQuery* part : query.parts) plan.estimated_rows += plans[part->number].estimated_rows;
    }
    plan.estimated_rows = within_limit(query, plan.estimated_rows);
}

}  // namespace tabula::detail
