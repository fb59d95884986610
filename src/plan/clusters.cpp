// The passes that find a query's clusters, and how to read each by itself.
#include <algorithm>
#include <numeric>

#include "plan/costs.hpp"
#include "plan/passes.hpp"
#include "plan/statistics.hpp"

namespace tabula::detail {
namespace {

/// Decides which sources share a cluster, and in what role. A cluster goes by the number of its first source.
class Clustering {
public:
    explicit Clustering(const BoundQuery& query) : sources_(query.sources) {
        const std::size_t from_input = query.input != nullptr ? query.input->sources.size() : 0;
        for (unsigned i = 0; i < sources_.size(); ++i) {
            const bool continues = i > 0 && (i < from_input || sources_[i].side == sources_[i - 1].side);
            first_.push_back(continues ? first_.back() : i);
            roles_.push_back(sources_[i].role);
        }
    }

    /// Merges two clusters if the condition equates their keys, and returns whether it has.
    bool merge(const Expr& condition) {
        if (!joins_keys(condition)) return false;
        const unsigned a = condition.args[0]->source;
        const unsigned b = condition.args[1]->source;
        if (sources_[a].left_joined || sources_[b].left_joined) return false;
        const auto [kept, merged] = std::minmax({first_[a], first_[b]});
        std::ranges::replace(first_, merged, kept);
        return true;
    }

    /// A left join on nothing but the key is an optional member of the other table's cluster.
    void adopt_left_join(unsigned source) {
        const std::vector<Expr*>& on = sources_[source].on;
        if (on.size() != 1 || !joins_keys(*on[0]) || (on[0]->sources & source_bit(source)) == 0) return;
        const unsigned other = on[0]->args[on[0]->args[0]->source == source ? 1 : 0]->source;
        if (sources_[other].left_joined) return;
        first_[source] = first_[other];
        roles_[source] = Role::optional;
    }

    /// Excludes an optional member if the condition says that its key is NULL, and returns whether it has.
    bool exclude(const Expr& condition) {
        if (condition.op != Op::is) return false;
        const Expr& key = *condition.args[0];
        const Expr& value = *condition.args[1];
        if (key.op != Op::key || roles_[key.source] != Role::optional || value.op != Op::constant ||
            !value.value.is_null())
            return false;
        roles_[key.source] = Role::excluded;
        return true;
    }

    void write_to(Plan& plan) const {
        for (unsigned i = 0; i < sources_.size(); ++i) {
            const bool is_new = first_[i] == i;
            plan.cluster_of_source.push_back(is_new ? static_cast<unsigned>(plan.clusters.size())
                                                    : plan.cluster_of_source[first_[i]]);
            if (is_new) {
                Cluster& added = plan.clusters.emplace_back();
                if (sources_[i].query != nullptr) added.kind = Cluster::Kind::query;
                if (i == 0 && plan.query.input != nullptr) added.kind = Cluster::Kind::input;
                added.left_joined = sources_[i].left_joined;
            }
            Cluster& cluster = plan.clusters[plan.cluster_of_source[i]];
            cluster.members.push_back({i, roles_[i]});
            cluster.sources |= source_bit(i);
        }
    }

private:
    bool joins_keys(const Expr& condition) const {
        const auto is_live_key = [&](const Expr* arg) {
            return arg->op == Op::key && sources_[arg->source].has_keys() && !sources_[arg->source].past;
        };
        return condition.op == Op::equal && std::ranges::all_of(condition.args, is_live_key);
    }

    const std::vector<Source>& sources_;
    std::vector<unsigned> first_;
    std::vector<Role> roles_;
};

/// Whether the cluster's rows can be sifted by the condition once, for all the runs of the query.
bool is_own_condition(const Expr& condition, const Cluster& cluster, const BoundQuery& query) {
    // A given key is a way to find the row, and needs no scan.
    const bool gives_key = condition.op == Op::equal &&
                           std::ranges::any_of(condition.args, &Expr::is_fixed) &&
                           std::ranges::count(condition.args, Op::key, &Expr::op) != 0;
    return condition.sources != 0 && (condition.sources & ~cluster.sources) == 0 && !condition.varies &&
           !gives_key && !reads_outer_row(condition, query);
}

std::optional<ColumnTest> as_bitmap_test(Expr& condition, const Cluster& cluster) {
    for (const auto [source, role] : cluster.members) {
        if (role != Role::required || condition.sources != source_bit(source)) continue;
        const std::optional<ColumnTest> test = as_column_test(condition, source);
        if (test && test->column->op == Op::column) return test;
    }
    return std::nullopt;
}

}  // namespace

bool reads_outer_row(const Expr& expr, const BoundQuery& query) {
    if (query.correlations.empty()) return false;
    bool reads = false;
    walk(expr, [&](const Expr& node) {
        // A subquery may read an outer row without naming it here.
        reads = reads || node.op == Op::subquery ||
                (node.op == Op::parameter && std::ranges::count(query.correlations, node.index) != 0);
    });
    return reads;
}

void cluster_key_joins(Plan& plan) {
    Clustering clustering(plan.query);
    std::erase_if(plan.conditions, [&](const Expr* condition) { return clustering.merge(*condition); });
    for (unsigned source = 0; source < plan.query.sources.size(); ++source)
        clustering.adopt_left_join(source);
    std::erase_if(plan.conditions, [&](const Expr* condition) { return clustering.exclude(*condition); });
    clustering.write_to(plan);
}

void push_conditions_down(Plan& plan) {
    const BoundQuery& query = plan.query;
    for (Cluster& cluster : plan.clusters) {
        if (!cluster.left_joined) continue;
        for (Expr* condition : query.sources[cluster.members[0].source].on) {
            if (is_own_condition(*condition, cluster, query)) {
                cluster.scan.conditions.push_back(condition);
            } else {
                cluster.on.push_back({condition, selectivity(*condition, plan)});
            }
        }
    }
    std::erase_if(plan.conditions, [&](Expr* condition) {
        if (condition->sources == 0) {
            // One such as `random() > 0` is decided for each row, and so is left for the last step.
            if (condition->varies && !query.sources.empty()) return false;
            plan.guards.push_back(condition);
        }
        for (Cluster& cluster : plan.clusters) {
            if ((condition->sources & cluster.sources) == 0) continue;
            if (!cluster.left_joined && is_own_condition(*condition, cluster, query)) {
                cluster.scan.conditions.push_back(condition);
            } else {
                cluster.shared.push_back({condition, selectivity(*condition, plan)});
            }
        }
        return true;
    });
}

void choose_access_paths(Plan& plan) {
    for (Cluster& cluster : plan.clusters) cluster.scan = plan_scan(plan, cluster, cluster.scan.conditions);
}

ScanPlan plan_scan(const Plan& plan, const Cluster& cluster, std::vector<Expr*> conditions) {
    const bool has_pages = cluster.kind == Cluster::Kind::tables;
    ScanPlan scan;
    scan.conditions = std::move(conditions);
    scan.rows_read = cluster.kind == Cluster::Kind::input ? plan.input_rows : HUGE_VAL;
    for (const auto [source, role] : cluster.members) {
        if (role != Role::required || cluster.kind == Cluster::Kind::input) continue;
        scan.rows_read = std::min(scan.rows_read, plan.source_rows[source]);
        if (has_pages)
            add_access_paths(*plan.query.sources[source].table, source, scan.conditions, 0,
                             scan.paths.searches);
    }
    scan.rows_given = scan.rows_read;
    for (Expr* condition : scan.conditions) {
        const std::optional<ColumnTest> test = has_pages ? as_bitmap_test(*condition, cluster) : std::nullopt;
        test ? scan.tests.push_back(*test) : scan.filters.push_back(condition);
        scan.rows_given *= selectivity(*condition, plan);
    }
    scan.cost = scan.rows_read * scan_cost;
    if (!scan.paths.searches.empty()) {
        const AccessPath& best =
            *std::ranges::min_element(scan.paths.searches, {}, &AccessPath::estimated_rows);
        scan.rows_read = std::min(scan.rows_read, best.estimated_rows);
        scan.rows_given = std::min(scan.rows_given, best.estimated_rows);
        scan.cost = std::min(scan.cost, cost_of_search(best));
    }
    return scan;
}

}  // namespace tabula::detail
