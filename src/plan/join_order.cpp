// Picks the order of a join. The order of its rows is fixed by the query, so any other order of joining must
// also pay for sorting them.
#include <algorithm>
#include <cmath>
#include <numeric>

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

Ordering greedy_ordering(const Plan& plan, const Step& start) {
    Ordering ordering;
    ordering.add(start, plan);
    while (ordering.clusters.size() < plan.clusters.size()) {
        const std::vector<Step> steps = next_steps(plan, ordering.join);
        ordering.add(*std::ranges::min_element(steps, {}, rows_then_cost), plan);
    }
    return ordering;
}

/// Greedy from each of the most promising few starts, which is quick enough for 64 tables.
Ordering cheapest_ordering(const Plan& plan) {
    constexpr std::size_t most_starts = 8;
    std::vector<Step> starts = next_steps(plan, {});
    std::ranges::stable_sort(starts, {}, rows_then_cost);
    if (starts.size() > most_starts) starts.resize(plan.clusters.size() > 2 * most_starts ? 1 : most_starts);
    Ordering best;
    for (const Step& start : starts) {
        Ordering ordering = greedy_ordering(plan, start);
        if (best.clusters.empty() || ordering.join.cost < best.join.cost) best = std::move(ordering);
    }
    return best;
}

Ordering given_ordering(const Plan& plan, std::span<const unsigned> clusters, double most_first_rows) {
    Ordering ordering;
    for (const unsigned cluster : clusters) {
        ordering.add(plan_step(plan, ordering.join, cluster), plan);
        if (ordering.clusters.size() == 1) ordering.join.rows = std::min(ordering.join.rows, most_first_rows);
    }
    return ordering;
}

/// Whether the order of the joined rows can show in the query's result. A sum of reals is rounded row by row.
bool order_matters(const BoundQuery& query) {
    if (!query.grouped) return !query.any_order;
    // A sum of wider integers can overflow on the way.
    const auto is_small_integer = [](const Expr* expr) {
        const auto is_wide = [](ColumnType type) {
            return type == ColumnType::int64 || type == ColumnType::uint64 || type == ColumnType::entity;
        };
        return expr->op == Op::column && expr->column->kind() == TypeKind::whole &&
               !is_wide(expr->column->type);
    };
    // Of values that are equal and not the same, such as 1 and 1.0, or 0.0 and -0.0, a group or an extreme
    // shows the first.
    const auto has_no_twins = [](const Expr* expr) {
        return expr->op == Op::key || (expr->op == Op::column && expr->column->kind() != TypeKind::dynamic &&
                                       expr->column->kind() != TypeKind::real);
    };
    const auto takes_any_order = [&](const Aggregate& aggregate) {
        switch (aggregate.kind) {
        case AggregateKind::count_rows:
        case AggregateKind::count: return true;
        case AggregateKind::sum: return is_small_integer(aggregate.args[0]);
        case AggregateKind::minimum:
        case AggregateKind::maximum: return has_no_twins(aggregate.args[0]);
        default: return false;
        }
    };
    return !std::ranges::all_of(query.group_by, has_no_twins) ||
           !std::ranges::all_of(query.aggregates, takes_any_order);
}

/// The most rows of the first cluster for which an order that starts with it costs less than `cost`, or 0.
std::size_t break_even_rows(const Plan& plan, std::span<const unsigned> order, double cost) {
    const Cluster& first = plan.clusters[0];
    const bool can_count = first.kind == Cluster::Kind::input ||
                           (first.kind == Cluster::Kind::tables && !first.scan.conditions.empty());
    if (!can_count || !plan.query.correlations.empty()) return 0;
    auto rows = static_cast<std::size_t>(std::min(first.scan.rows_given, 1e9));
    while (rows != 0 && given_ordering(plan, order, static_cast<double>(rows)).join.cost >= cost) rows /= 4;
    return rows;
}

}  // namespace

void order_joins(Plan& plan) {
    std::vector<unsigned>& as_written = plan.route.clusters;
    as_written.resize(plan.clusters.size());
    std::iota(as_written.begin(), as_written.end(), 0U);
    if (plan.clusters.size() < 2 || std::ranges::any_of(plan.query.sources, &Source::nearest_count) ||
        std::ranges::any_of(plan.query.sources, &Source::is_lateral))
        return;
    const Ordering cheapest = cheapest_ordering(plan);
    if (cheapest.clusters == as_written) return;

    const BoundQuery& query = plan.query;
    plan.races = order_matters(query);
    const auto route_of = [&](const Ordering& ordering) {
        return Route{ordering.clusters, plan.races && !std::ranges::is_sorted(ordering.clusters)};
    };
    const auto cost_of = [&](const Ordering& ordering) {
        return ordering.join.cost +
               (route_of(ordering).resequences ? ordering.join.rows * resequence_cost : 0);
    };
    // An order that starts with the first cluster hands on rows as it goes, so a LIMIT can stop it early.
    Ordering streaming = given_ordering(plan, as_written, HUGE_VAL);
    if (cheapest.clusters[0] != 0) {
        Ordering greedy = greedy_ordering(plan, plan_step(plan, {}, 0));
        if (cost_of(greedy) < cost_of(streaming)) streaming = std::move(greedy);
    }
    const bool stops_early = query.limit != nullptr && query.order.empty() && !query.grouped;
    const double margin = !plan.races ? 1 : stops_early && cheapest.clusters[0] != 0 ? 10 : 1.25;
    const bool streams = cost_of(streaming) <= cost_of(cheapest) * margin;
    plan.route = route_of(streams ? streaming : cheapest);
    if (plan.route.clusters[0] != 0)
        plan.few_rows = break_even_rows(plan, streaming.clusters, cost_of(cheapest));
    if (plan.races || plan.few_rows != 0) plan.detour = route_of(streams ? cheapest : streaming);
}

}  // namespace tabula::detail
