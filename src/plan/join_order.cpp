// Picks the order of a join. The order of its rows is fixed by the query, so any other order of joining must
// also pay for sorting them.
#include <algorithm>
#include <cmath>

#include "plan/costs.hpp"
#include "plan/passes.hpp"

namespace tabula::detail {
namespace {

struct Ordering {
    std::vector<unsigned> clusters;
    PartialJoin join;

    void add(const Step& step, const Plan& plan) {
        clusters.push_back(step.cluster);
        join.add(step, plan);
    }
};

/// The steps that could come next.
std::vector<Step> next_steps(const Plan& plan, const PartialJoin& partial) {
    std::vector<Step> steps;
    for (unsigned number = 0; number < plan.clusters.size(); ++number) {
        const Cluster& cluster = plan.clusters[number];
        const bool waits_for_earlier = cluster.left_joined && !steps.empty();
        if ((partial.joined & cluster.sources) == 0 && !waits_for_earlier)
            steps.push_back(plan_step(plan, partial, number));
    }
    return steps;
}

std::pair<double, double> rows_then_cost(const Step& step) { return {step.estimated_rows, step.cost}; }

/// Greedy from each of the most promising few starts, which is quick enough for 64 tables.
Ordering cheapest_ordering(const Plan& plan) {
    constexpr std::size_t most_starts = 8;
    std::vector<Step> starts = next_steps(plan, {});
    std::ranges::stable_sort(starts, {}, rows_then_cost);
    if (starts.size() > most_starts) starts.resize(plan.clusters.size() > 2 * most_starts ? 1 : most_starts);
    Ordering best;
    for (const Step& start : starts) {
        Ordering ordering;
        ordering.add(start, plan);
        while (ordering.clusters.size() < plan.clusters.size()) {
            const std::vector<Step> steps = next_steps(plan, ordering.join);
            ordering.add(*std::ranges::min_element(steps, {}, rows_then_cost), plan);
        }
        if (best.clusters.empty() || ordering.join.cost < best.join.cost) best = std::move(ordering);
    }
    return best;
}

Ordering written_ordering(const Plan& plan, double most_first_rows) {
    Ordering ordering;
    for (unsigned cluster = 0; cluster < plan.clusters.size(); ++cluster) {
        ordering.add(plan_step(plan, ordering.join, cluster), plan);
        if (cluster == 0) ordering.join.rows = std::min(ordering.join.rows, most_first_rows);
    }
    return ordering;
}

/// Whether the order of the joined rows can show in the query's result. A sum of reals is rounded row by row.
bool order_matters(const BoundQuery& query) {
    if (!query.grouped) return !query.any_order;
    const auto is_whole = [](const Expr* expr) {
        return expr->op == Op::key || (expr->op == Op::column && expr->column->kind() == TypeKind::whole);
    };
    // Of equal values of two types, such as 1 and 1.0, a group or an extreme shows the first.
    const auto has_one_type = [](const Expr* expr) {
        return expr->op == Op::key || (expr->op == Op::column && expr->column->kind() != TypeKind::dynamic);
    };
    const auto takes_any_order = [&](const Aggregate& aggregate) {
        switch (aggregate.kind) {
        case AggregateKind::count_rows:
        case AggregateKind::count: return true;
        case AggregateKind::sum: return is_whole(aggregate.args[0]);
        case AggregateKind::minimum:
        case AggregateKind::maximum: return has_one_type(aggregate.args[0]);
        default: return false;
        }
    };
    return !std::ranges::all_of(query.group_by, has_one_type) ||
           !std::ranges::all_of(query.aggregates, takes_any_order);
}

/// The most rows of the first cluster for which the written order costs less than `cost`, or 0.
std::size_t break_even_rows(const Plan& plan, double cost) {
    const Cluster& first = plan.clusters[0];
    const bool can_count = first.kind == Cluster::Kind::input ||
                           (first.kind == Cluster::Kind::tables && !first.scan.conditions.empty());
    if (!can_count || !plan.query.correlations.empty()) return 0;
    auto rows = static_cast<std::size_t>(std::min(first.scan.rows_given, 1e9));
    while (rows != 0 && written_ordering(plan, static_cast<double>(rows)).join.cost >= cost) rows /= 4;
    return rows;
}

}  // namespace

void order_joins(Plan& plan) {
    if (plan.clusters.size() < 2) {
        plan.join_order.assign(plan.clusters.size(), 0);
        return;
    }
    const BoundQuery& query = plan.query;
    const Ordering written = written_ordering(plan, HUGE_VAL);
    const Ordering cheapest = cheapest_ordering(plan);
    const bool resequences = order_matters(query) && cheapest.clusters != written.clusters;
    const double cost = cheapest.join.cost + (resequences ? cheapest.join.rows * resequence_cost : 0);
    // Rows that need no sorting are handed on as they are found, and a LIMIT stops the join early.
    const bool stops_early = query.limit != nullptr && query.order.empty() && !query.grouped;
    const double margin = !resequences ? 1 : stops_early ? 10 : 1.25;
    if (written.join.cost <= cost * margin) {
        plan.join_order = written.clusters;
        return;
    }
    plan.join_order = cheapest.clusters;
    plan.resequences = resequences;
    if (cheapest.clusters[0] != 0) plan.few_rows = break_even_rows(plan, cost);
}

}  // namespace tabula::detail
