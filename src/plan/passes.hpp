// The planner's passes, in the order in which they run. Each has a golden script in tests/sql/golden/passes.
#pragma once

#include "plan/plan.hpp"

namespace tabula::detail {

/// Makes one cluster of the tables that hold rows of one entity. (clusters.cpp)
void cluster_key_joins(Plan& plan);
/// Gives each condition to the clusters that it reads. (clusters.cpp)
void push_conditions_down(Plan& plan);
/// Lists the indexes that each cluster's own conditions can use, and estimates its rows. (clusters.cpp)
void choose_access_paths(Plan& plan);
/// Finds a cheap order in which to join the clusters. (join_order.cpp)
void order_joins(Plan& plan);
/// Makes a step for each cluster. (join_methods.cpp)
void choose_join_methods(Plan& plan);
/// If only the first rows in some order are wanted, lets the scan follow an index in that order.
/// (planner.cpp)
void use_index_order(Plan& plan);

// What the passes share.

/// How to read a cluster, given conditions that read no other.
ScanPlan plan_scan(const Plan& plan, const Cluster& cluster, std::vector<Expr*> conditions);

/// Whether an expression reads a row of an enclosing query, and so differs from one run to the next.
bool reads_outer_row(const Expr& expr, const BoundQuery& query);

/// A join, as far as it has been planned.
struct PartialJoin {
    SourceSet joined = 0;
    double rows = 1;
    /// Whether `rows` is known, and not estimated.
    bool is_certain = true;
    double cost = 0;

    void add(const Step& step, const Plan& plan);
};

/// The cheapest way to join one more cluster.
Step plan_step(const Plan& plan, const PartialJoin& partial, unsigned cluster);

}  // namespace tabula::detail
