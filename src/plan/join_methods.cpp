// Picks the way to join one cluster to the rows so far.
#include <algorithm>
#include <cmath>

#include "plan/costs.hpp"
#include "plan/passes.hpp"

namespace tabula::detail {
namespace {

/// An = or an IS whose one side reads only the cluster being joined, and whose other side does not read it.
struct Equality {
    Expr* own;
    Expr* other;
    bool nulls_match;
};

class StepPlanner {
public:
    StepPlanner(const Plan& plan, const PartialJoin& partial, unsigned cluster)
        : plan_(plan), partial_(partial), cluster_(plan.clusters[cluster]), step_{.cluster = cluster} {
        for (const Condition& condition : cluster_.shared) {
            if ((condition.expr->sources & ~(partial.joined | cluster_.sources)) != 0) continue;
            cluster_.left_joined ? step_.filters.push_back(condition.expr) : usable_.push_back(condition);
        }
        if (cluster_.left_joined) usable_ = cluster_.on;
        matches_ = cluster_.scan.rows_given;
        for (const Condition& condition : usable_) matches_ *= condition.selectivity;
    }

    Step run() && {
        if (!try_lateral() && !try_nearest() && !try_key() && !try_scan()) {
            const std::vector<Condition> all_usable = usable_;
            step_.rechecks = cluster_.scan.conditions;
            if (has_sharp_equality() || !try_distance()) use_hash();
            consider_index(all_usable);
        }
        for (const Condition& condition : usable_)
            (cluster_.left_joined ? step_.on : step_.filters).push_back(condition.expr);
        const double rows = partial_.rows * (cluster_.left_joined ? std::max(1.0, matches_) : matches_);
        step_.cost += rows * output_cost;
        step_.estimated_rows = std::clamp(rows, 0.1, 1e100);
        return std::move(step_);
    }

private:
    const Source& source(unsigned number) const { return plan_.query.sources[number]; }
    bool is_required_table(unsigned number) const {
        return cluster_.kind == Cluster::Kind::tables &&
               std::ranges::find(cluster_.members, number, &Cluster::Member::source)->role == Role::required;
    }
    /// If so, whatever is built from it would have to be built again for each run.
    bool is_changing() const {
        return std::ranges::any_of(cluster_.members,
                                   [&](Cluster::Member member) { return source(member.source).changing; });
    }
    /// A correlated query is taken to run many times over one hash or grid.
    double runs() const { return plan_.query.correlations.empty() ? 1 : 100; }
    double cost_of_building() const {
        return (cluster_.scan.cost + cluster_.scan.rows_given * build_cost) / runs();
    }

    /// What is built is kept between the runs of a correlated query, so it must not read the outer row.
    bool can_build_on(const Expr& expr) const {
        return expr.sources != 0 && (expr.sources & ~cluster_.sources) == 0 &&
               !reads_outer_row(expr, plan_.query);
    }

    std::optional<Equality> as_equality(const Expr& condition) const {
        if ((condition.op != Op::equal && condition.op != Op::is) || condition.varies) return std::nullopt;
        for (const unsigned side : {0U, 1U}) {
            Expr* own = condition.args[side];
            Expr* other = condition.args[1 - side];
            if (can_build_on(*own) && (other->sources & cluster_.sources) == 0)
                return Equality{own, other, condition.op == Op::is};
        }
        return std::nullopt;
    }

    std::optional<DistanceTest> as_grid_test(const Expr& condition) const {
        const std::optional<DistanceTest> test = as_distance_test(condition, cluster_.sources);
        const auto can_build = [&](const Expr* expr) { return can_build_on(*expr); };
        if (!test || !std::ranges::all_of(test->own, can_build)) return std::nullopt;
        return !test->radius_is_own || can_build(test->radius) ? test : std::nullopt;
    }

    bool try_lateral() {
        const Source& first = source(cluster_.members[0].source);
        if (!first.is_lateral()) return false;
        step_.method = Method::lateral;
        step_.probes = first.query->outputs;
        step_.rechecks = cluster_.scan.conditions;
        step_.cost = partial_.rows * cluster_.scan.cost;
        return true;
    }

    bool try_nearest() {
        step_.nearest_count = source(cluster_.members[0].source).nearest_count;
        if (step_.nearest_count == nullptr) return false;
        const auto range =
            std::ranges::find(usable_, Op::in_range, [](const Condition& each) { return each.expr->op; });
        step_.method = Method::nearest;
        step_.distance = *as_distance_test(*range->expr, cluster_.sources);
        step_.rechecks = cluster_.scan.conditions;
        step_.rechecks.push_back(range->expr);
        usable_.erase(range);
        std::vector<const Column*> axes;
        for (const Expr* axis : step_.distance.own) axes.push_back(axis->column);
        const unsigned points = step_.distance.own[0]->source;
        if (is_required_table(points) && cluster_.scan.filters.empty() && !cluster_.scan.tests_as_indexed())
            step_.spatial_index = spatial_index_on(*source(points).table, axes);
        step_.cost =
            (step_.spatial_index != nullptr ? 0 : cost_of_building()) + partial_.rows * grid_probe_cost;
        matches_ = 1;
        return true;
    }

    bool try_key() {
        for (auto at = usable_.begin(); at != usable_.end(); ++at) {
            const std::optional<Equality> equality = as_equality(*at->expr);
            if (!equality || equality->own->op != Op::key || !is_required_table(equality->own->source) ||
                !source(equality->own->source).has_keys())
                continue;
            step_.method = Method::key;
            step_.probes = {equality->other};
            step_.rechecks = cluster_.scan.conditions;
            step_.cost = partial_.rows * key_cost;
            matches_ = std::min(matches_, 1.0);
            usable_.erase(at);
            return true;
        }
        return false;
    }

    /// The first step scans, unless its query runs for each outer row and can look that row up.
    bool try_scan() {
        const auto looks_up = [&](const Condition& condition) {
            return reads_outer_row(*condition.expr, plan_.query) &&
                   (as_equality(*condition.expr) || as_grid_test(*condition.expr));
        };
        if (partial_.joined != 0 || (!is_changing() && std::ranges::any_of(usable_, looks_up))) return false;
        std::vector<Expr*> conditions = cluster_.scan.conditions;
        for (const Condition& condition : usable_) conditions.push_back(condition.expr);
        step_.scan = usable_.empty() ? cluster_.scan : plan_scan(plan_, cluster_, std::move(conditions));
        step_.cost = step_.scan.cost;
        matches_ = step_.scan.rows_given;
        usable_.clear();
        return true;
    }

    /// Whether a key or an index says that some equality leaves hardly any rows, and so beats a grid.
    bool has_sharp_equality() const {
        return std::ranges::any_of(usable_, [&](const Condition& condition) {
            return as_equality(*condition.expr) && cluster_.scan.rows_read * condition.selectivity <= 2;
        });
    }

    bool try_distance() {
        for (auto at = usable_.begin(); at != usable_.end(); ++at) {
            const std::optional<DistanceTest> test = as_grid_test(*at->expr);
            if (!test) continue;
            step_.method = Method::distance;
            step_.distance = *test;
            // Games choose their ranges so that each thing has a few neighbours, however many things there
            // are.
            matches_ = std::min(matches_, std::max(1.0, cluster_.scan.rows_given / partial_.rows));
            pairs_ = matches_;
            step_.cost = cost_of_building() + partial_.rows * grid_probe_cost;
            if (test->is_exact) {
                step_.rechecks.push_back(at->expr);
                usable_.erase(at);
            }
            return true;
        }
        return false;
    }

    void use_hash() {
        step_.method = Method::hash;
        pairs_ = cluster_.scan.rows_given;
        std::erase_if(usable_, [&](const Condition& condition) {
            const std::optional<Equality> equality = as_equality(*condition.expr);
            if (!equality) return false;
            step_.build_keys.push_back(equality->own);
            step_.probes.push_back(equality->other);
            step_.nulls_match.push_back(equality->nulls_match);
            step_.rechecks.push_back(condition.expr);
            pairs_ *= condition.selectivity;
            return true;
        });
        // The conditions that the hash has left are tested on each pair that it gives.
        step_.cost =
            cost_of_building() + partial_.rows * (probe_cost + (usable_.empty() ? 0 : pairs_ * pair_cost));
    }

    /// The paths that give other candidates for each row so far.
    std::vector<AccessPath> paths_for_each_row(const std::vector<Condition>& usable) const {
        std::vector<Expr*> conditions = cluster_.scan.conditions;
        for (const Condition& condition : usable) conditions.push_back(condition.expr);
        std::vector<AccessPath> paths;
        for (const Cluster::Member member : cluster_.members) {
            if (is_required_table(member.source))
                add_access_paths(*source(member.source).table, member.source, conditions, ~cluster_.sources,
                                 paths);
        }
        std::erase_if(paths, [&](const AccessPath& path) {
            bool is_fixed = true;
            for (const Lookup& lookup : path.lookups) {
                lookup.each_operand([&](const Expr* operand) {
                    is_fixed = is_fixed && operand->sources == 0 && !reads_outer_row(*operand, plan_.query);
                });
            }
            return is_fixed;
        });
        return paths;
    }

    void consider_index(const std::vector<Condition>& usable) {
        if (usable.empty()) return;
        std::vector<AccessPath> paths = paths_for_each_row(usable);
        if (paths.empty()) return;
        AccessPath& best = *std::ranges::min_element(paths, {}, cost_of_search);
        const double cost = partial_.rows * cost_of_search(best);
        const bool should_suffice = cost <= step_.cost + partial_.rows * pairs_ * pair_cost || is_changing();
        // There may be far fewer rows than the estimate, so only a known number rules the index out.
        if (!should_suffice && partial_.is_certain && runs() == 1) return;
        matches_ = std::min(matches_, best.estimated_rows);
        if (should_suffice) step_.cost = cost;
        const double affordable = affordable_candidates(best);
        const double building = step_.method == Method::distance ? grid_build_cost : candidate_cost;
        const double patience =
            is_changing() ? HUGE_VAL : cluster_.scan.rows_read * building / candidate_cost;
        step_.search = {std::move(best), should_suffice, affordable, patience};
    }

    double affordable_candidates(const AccessPath& path) const {
        const Lookup& lookup = path.lookups[0];
        if (lookup.is_spatial()) return -spatial_cost / candidate_cost;
        // A hash on the index's own columns finds no more than the index does.
        const bool is_hashed_too = path.lookups.size() == 1 && !lookup.low && !lookup.high;
        return std::max(2.0, is_hashed_too ? 0 : pairs_ * pair_cost / candidate_cost);
    }

    const Plan& plan_;
    const PartialJoin& partial_;
    const Cluster& cluster_;
    Step step_;
    /// The conditions that can find or test a match, and have no place in the step yet.
    std::vector<Condition> usable_;
    /// For each row so far: how many rows should match, and how many the hash or the grid should give.
    double matches_ = 0;
    double pairs_ = 0;
};

std::vector<Step> plan_steps(const Plan& plan, std::span<const unsigned> order, double most_first_rows) {
    std::vector<Step> steps;
    PartialJoin partial;
    for (const unsigned cluster : order) {
        Step& step = steps.emplace_back(plan_step(plan, partial, cluster));
        if (step.method != Method::scan) step.scan = plan.clusters[cluster].scan;
        if (steps.size() == 1) step.estimated_rows = std::min(step.estimated_rows, most_first_rows);
        partial.add(step, plan);
    }
    for (Expr* condition : plan.conditions) {
        Step& last = steps.back();
        if (last.method == Method::scan) last.scan.conditions.push_back(condition);
        (last.method == Method::scan ? last.scan.filters : last.filters).push_back(condition);
    }
    return steps;
}

}  // namespace

void PartialJoin::add(const Step& step, const Plan& plan) {
    const Cluster& cluster = plan.clusters[step.cluster];
    is_certain =
        step.method == Method::scan && step.scan.conditions.empty() && cluster.kind == Cluster::Kind::tables;
    joined |= cluster.sources;
    rows = step.estimated_rows;
    cost += step.cost;
}

Step plan_step(const Plan& plan, const PartialJoin& partial, unsigned cluster) {
    return StepPlanner(plan, partial, cluster).run();
}

void choose_join_methods(Plan& plan) {
    plan.route.steps = plan_steps(plan, plan.route.clusters, HUGE_VAL);
    const double first_rows = plan.few_rows != 0 ? static_cast<double>(plan.few_rows) : HUGE_VAL;
    if (plan.detour) plan.detour->steps = plan_steps(plan, plan.detour->clusters, first_rows);
}

}  // namespace tabula::detail
