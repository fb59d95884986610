#include "plan/planner.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "catalog/schema.hpp"
#include "plan/costs.hpp"
#include "plan/statistics.hpp"

namespace tabula::detail {
namespace {

struct Condition {
    Expr* expr;
    double selectivity;
};

/// An = or an IS whose one side reads only the source being joined, and whose other side does not read it.
struct Equality {
    Expr* own;
    Expr* other;
    bool nulls_match;
};

std::optional<Equality> as_equality(const Expr& condition, unsigned source) {
    if ((condition.op != Op::equal && condition.op != Op::is) || condition.varies) return std::nullopt;
    for (const unsigned side : {0U, 1U}) {
        Expr* own = condition.args[side];
        Expr* other = condition.args[1 - side];
        if (own->sources == source_bit(source) && (other->sources & own->sources) == 0)
            return Equality{own, other, condition.op == Op::is};
    }
    return std::nullopt;
}

std::vector<Expr*> exprs_of(const std::vector<Condition>& conditions) {
    std::vector<Expr*> exprs;
    exprs.reserve(conditions.size());
    for (const Condition& condition : conditions) exprs.push_back(condition.expr);
    return exprs;
}

/// A left-deep join, as far as it has been built.
struct Partial {
    std::vector<Step> steps;
    SourceSet joined = 0;
    double rows = 1;
    double cost = 0;
};

struct Candidate {
    Step step;
    SourceSet added = 0;
    double cost = 0;
};

class JoinPlanner {
public:
    explicit JoinPlanner(BoundQuery& query)
        : query_(query), conditions_(query.sources.size()), on_(query.sources.size()) {
        query.guards.clear();
        for (Expr* expr : query.conditions) {
            if (expr->sources == 0)
                (expr->varies && !query.sources.empty() ? last_ : query.guards).push_back(expr);
            const Condition condition{expr, selectivity(*expr, query.sources)};
            for (SourceSet left = expr->sources; left != 0; left &= left - 1)
                conditions_[lowest_bit(left)].push_back(condition);
        }
        for (std::size_t source = 0; source < query.sources.size(); ++source) {
            for (Expr* expr : query.sources[source].on)
                on_[source].push_back({expr, selectivity(*expr, query.sources)});
        }
    }

    /// Greedy from each of the cheapest few starts, which is quick enough for 64 tables.
    void run() {
        constexpr std::size_t most_starts = 8;
        std::vector<Candidate> starts = candidates({});
        std::ranges::stable_sort(starts, {},
                                 [](const Candidate& start) { return start.step.estimated_rows; });
        if (starts.size() > most_starts)
            starts.resize(query_.sources.size() > 2 * most_starts ? 1 : most_starts);
        Partial best;
        for (Candidate& start : starts) {
            Partial partial = complete(std::move(start));
            if (best.steps.empty() || partial.cost < best.cost) best = std::move(partial);
        }
        for (Expr* expr : last_) best.steps.back().filters.push_back(expr);
        query_.steps = std::move(best.steps);
        query_.estimated_rows = best.rows;
    }

private:
    Partial complete(Candidate next) const {
        Partial partial;
        for (;;) {
            partial.joined |= next.added;
            partial.rows = next.step.estimated_rows;
            partial.cost += next.cost;
            partial.steps.push_back(std::move(next.step));
            std::vector<Candidate> options = candidates(partial);
            if (options.empty()) return partial;
            next = std::move(*std::ranges::min_element(options, {}, [](const Candidate& option) {
                return std::pair(option.step.estimated_rows, option.cost);
            }));
        }
    }

    std::vector<Candidate> candidates(const Partial& partial) const {
        std::vector<Candidate> options;
        for (unsigned source = 0; source < query_.sources.size(); ++source) {
            const SourceSet earlier = source_bit(source) - 1;
            if ((partial.joined & source_bit(source)) != 0) continue;
            if (query_.sources[source].left_joined && (earlier & ~partial.joined) != 0) continue;
            options.push_back(join(partial, source));
        }
        return options;
    }

    /// The conditions that joining `added` makes decidable.
    std::vector<Condition> ready(SourceSet joined, SourceSet added) const {
        std::vector<Condition> found;
        for (SourceSet left = added; left != 0; left &= left - 1) {
            for (const Condition& condition : conditions_[lowest_bit(left)]) {
                const SourceSet reads = condition.expr->sources;
                if ((reads & ~(joined | added)) == 0 && lowest_bit(reads & added) == lowest_bit(left))
                    found.push_back(condition);
            }
        }
        return found;
    }

    Candidate join(const Partial& partial, unsigned source) const {
        const Source& joined = query_.sources[source];
        Candidate candidate{{.source = source}, source_bit(source)};
        Step& step = candidate.step;
        std::vector<Condition> usable =
            joined.left_joined ? on_[source] : ready(partial.joined, candidate.added);
        double matches = row_count(joined);
        for (const Condition& condition : usable) matches *= condition.selectivity;

        if (take_key(step, usable)) {
            matches = std::min(matches, 1.0);
            candidate.cost = partial.rows * key_cost;
        } else if ((partial.joined != 0 || probes_outer_row(source, usable)) &&
                   take_index(step, usable, partial)) {
            matches = std::min(matches, step.probe_path.estimated_rows);
            candidate.cost = partial.rows * cost_of_search(step.probe_path);
        } else if (take_distance(step, usable, partial)) {
            candidate.cost = step.spatial_index != nullptr
                                 ? partial.rows * spatial_cost
                                 : row_count(joined) * build_cost + partial.rows * probe_cost;
        } else if (partial.joined == 0 && (joined.changing || !probes_outer_row(source, usable))) {
            matches = cluster(candidate, usable);
            take_tests(step, usable, false);
            if (!step.paths.searches.empty()) {
                matches = std::min(matches, step.paths.searches[0].estimated_rows);
                candidate.cost = std::min(candidate.cost, cost_of_search(step.paths.searches[0]));
            }
        } else {
            take_hash(step, usable);
            // The conditions that the hash has left are tested on each pair that it gives.
            double pairs = usable.empty() ? 0 : matches;
            for (const Condition& condition : usable) pairs /= std::max(condition.selectivity, 1e-9);
            candidate.cost = cost_of_hashing(row_count(joined) / runs(), partial.rows, pairs);
        }
        for (const Condition& condition : usable)
            (joined.left_joined ? step.on : step.filters).push_back(condition.expr);
        step.estimated_rows = partial.rows * (joined.left_joined ? std::max(1.0, matches) : matches);
        candidate.cost += step.estimated_rows * output_cost;
        if (joined.left_joined) {
            for (const Condition& condition : ready(partial.joined, candidate.added))
                step.filters.push_back(condition.expr);
        }
        step.estimated_rows = std::clamp(step.estimated_rows, 0.1, 1e100);
        return candidate;
    }

    bool has_keys(unsigned source) const {
        const Source& found = query_.sources[source];
        return found.table != nullptr && !found.table->schema().singleton;
    }

    bool take_key(Step& step, std::vector<Condition>& usable) const {
        if (!has_keys(step.source)) return false;
        for (auto at = usable.begin(); at != usable.end(); ++at) {
            const std::optional<Equality> equality = as_equality(*at->expr, step.source);
            if (!equality || equality->own->op != Op::key) continue;
            step.method = Method::key;
            step.probes = {equality->other};
            usable.erase(at);
            return true;
        }
        return false;
    }

    /// A correlated query is taken to run many times over one hash table.
    double runs() const { return query_.correlations.empty() ? 1 : 100; }

    bool depends_on_row(const AccessPath& path) const {
        bool depends = false;
        for (const Lookup& lookup : path.lookups) {
            lookup.each_test([&](const ColumnTest& test) {
                depends = depends || (test.op != Op::subquery &&
                                      (test.value->sources != 0 || reads_outer_row(*test.value)));
            });
        }
        return depends;
    }

    /// The conditions stay, because an index gives only candidates.
    bool take_index(Step& step, const std::vector<Condition>& usable, const Partial& partial) const {
        const Source& source = query_.sources[step.source];
        if (source.table == nullptr) return false;
        std::vector<AccessPath> paths;
        add_access_paths(*source.table, step.source, exprs_of(usable), ~source_bit(step.source), paths);

        // The other way is to hash the rows that the conditions on the table alone leave.
        double hashed_rows = row_count(source);
        for (const AccessPath& path : paths) {
            if (!depends_on_row(path)) hashed_rows = std::min(hashed_rows, path.estimated_rows);
        }
        double matches = hashed_rows;
        for (const Condition& condition : usable) {
            if (as_hash_key(*condition.expr, step.source)) matches *= condition.selectivity;
        }
        std::erase_if(paths, [&](const AccessPath& path) { return !depends_on_row(path); });
        if (paths.empty()) return false;
        AccessPath& best = *std::ranges::min_element(paths, {}, cost_of_search);
        const double probes = partial.rows * runs();
        // A table that the statement changes would have to be hashed again for each run.
        if (probes * cost_of_search(best) > cost_of_hashing(hashed_rows, probes, matches) && !source.changing)
            return false;

        std::vector<Condition> left_by_the_hash = usable;
        take_hash(step, left_by_the_hash);
        step.method = Method::index;
        step.probe_path = std::move(best);
        // A hash on the index's own columns finds no more than the index does.
        const Lookup& lookup = step.probe_path.lookups[0];
        const bool is_hashed_too = step.probe_path.lookups.size() == 1 && !lookup.low && !lookup.high;
        step.affordable_candidates = std::max(2.0, is_hashed_too ? 0 : matches * pair_cost / candidate_cost);
        return true;
    }

    bool take_distance(Step& step, std::vector<Condition>& usable, const Partial& partial) const {
        for (const Condition& condition : usable) {
            const std::optional<DistanceTest> test = as_distance_test(*condition.expr, step.source);
            if (!test ||
                std::ranges::any_of(test->own, [&](const Expr* axis) { return reads_outer_row(*axis); }))
                continue;
            if (test->radius_is_own && reads_outer_row(*test->radius)) continue;
            const Source& source = query_.sources[step.source];
            std::vector<const Column*> axes;
            for (const Expr* axis : test->own)
                axes.push_back(axis->op == Op::column ? axis->column : nullptr);
            const bool usable_index = source.table != nullptr && !test->radius_is_own;
            const Index* index = usable_index ? spatial_index_on(*source.table, axes) : nullptr;
            if (choose_distance_method(partial.rows, row_count(source),
                                       index != nullptr && is_current(*source.table, *index)) ==
                DistanceMethod::index) {
                step.spatial_index = index;
            } else if (partial.joined == 0 && (source.changing || !reads_outer_row(*condition.expr))) {
                continue;  // one centre: a scan does that
            }
            step.method = Method::distance;
            step.distance = *test;
            if (step.spatial_index == nullptr) take_tests(step, usable, true);
            return true;
        }
        return false;
    }

    bool reads_outer_row(const Expr& expr) const {
        bool reads = false;
        walk(expr, [&](const Expr& node) {
            // A subquery may read an outer row without naming it here.
            reads = reads || (node.op == Op::subquery && !query_.correlations.empty()) ||
                    (node.op == Op::parameter && std::ranges::count(query_.correlations, node.index) != 0);
        });
        return reads;
    }

    /// A correlated query runs once for each outer row, so even its first table is worth hashing.
    bool probes_outer_row(unsigned source, const std::vector<Condition>& usable) const {
        return std::ranges::any_of(usable, [&](const Condition& condition) {
            const std::optional<Equality> equality = as_equality(*condition.expr, source);
            return equality && reads_outer_row(*equality->other) && !reads_outer_row(*equality->own);
        });
    }

    static bool joins_keys(const Expr& expr) {
        return expr.op == Op::equal && expr.args[0]->op == Op::key && expr.args[1]->op == Op::key;
    }

    /// Adds to a scan every table that is joined to it on the key. Returns the rows that it should give.
    double cluster(Candidate& candidate, std::vector<Condition>& usable) const {
        Step& step = candidate.step;
        double rows = row_count(query_.sources[step.source]);
        for (std::size_t next = 0; has_keys(step.source) && next <= step.clustered.size(); ++next) {
            for (const Condition& condition :
                 conditions_[next == 0 ? step.source : step.clustered[next - 1]]) {
                const SourceSet fresh = condition.expr->sources & ~candidate.added;
                if (!joins_keys(*condition.expr) || fresh == 0) continue;
                const unsigned other = lowest_bit(fresh);
                if (!has_keys(other) || query_.sources[other].left_joined || query_.sources[other].past ||
                    query_.sources[step.source].past)
                    continue;
                step.clustered.push_back(other);
                candidate.added |= fresh;
                rows = std::min(rows, row_count(query_.sources[other]));
            }
        }
        usable = ready(0, candidate.added);
        if (has_keys(step.source))
            std::erase_if(usable, [](const Condition& condition) { return joins_keys(*condition.expr); });
        candidate.cost = rows * scan_cost;
        for (const Condition& condition : usable) rows *= condition.selectivity;
        return rows;
    }

    /// What is hashed is kept between the runs of a correlated query, so it must not read the outer row.
    void take_tests(Step& step, std::vector<Condition>& usable, bool kept) const {
        std::vector<Expr*> own;
        std::erase_if(usable, [&](const Condition& condition) {
            const SourceSet reads = condition.expr->sources;
            if (!std::has_single_bit(reads) ||
                (kept && (reads != source_bit(step.source) || reads_outer_row(*condition.expr))))
                return false;
            own.push_back(condition.expr);
            const std::optional<ColumnTest> test = as_column_test(*condition.expr, lowest_bit(reads));
            if (test && test->column->op == Op::column) {
                step.tests.push_back(*test);
                return true;
            }
            if (!kept || condition.expr->varies) return false;
            step.build_filters.push_back(condition.expr);
            return true;
        });
        std::vector<unsigned> sources = step.clustered;
        sources.insert(sources.begin(), step.source);
        for (const unsigned source : sources) {
            if (const Table* table = query_.sources[source].table)
                add_access_paths(*table, source, own, 0, step.paths.searches);
        }
    }

    std::optional<Equality> as_hash_key(const Expr& condition, unsigned source) const {
        const std::optional<Equality> equality = as_equality(condition, source);
        return equality && !reads_outer_row(*equality->own) ? equality : std::nullopt;
    }

    void take_hash(Step& step, std::vector<Condition>& usable) const {
        step.method = Method::hash;
        take_tests(step, usable, true);
        std::erase_if(usable, [&](const Condition& condition) {
            const std::optional<Equality> equality = as_hash_key(*condition.expr, step.source);
            if (!equality) return false;
            step.build_keys.push_back(equality->own);
            step.probes.push_back(equality->other);
            step.nulls_match.push_back(equality->nulls_match);
            return true;
        });
    }

    BoundQuery& query_;
    /// For each source, the query's conditions that read it, and those of its left join.
    std::vector<std::vector<Condition>> conditions_;
    std::vector<std::vector<Condition>> on_;
    /// Conditions such as `random() > 0`, which read no source but are decided for each row.
    std::vector<Expr*> last_;
};

/// If the query wants only the first rows in the order of a column, or its least or greatest value, lets the
/// scan go through an index in that order.
void use_index_order(BoundQuery& query) {
    // A left join gives the rows that match nothing at the end of each batch, so batches would change ties.
    if (query.steps.empty() || query.steps[0].method != Method::scan || query.distinct ||
        std::ranges::any_of(query.sources, &Source::left_joined))
        return;
    const Expr* key = nullptr;
    bool descending = false;
    if (query.grouped) {
        if (!query.group_by.empty() || query.aggregates.empty()) return;
        const AggregateKind kind = query.aggregates[0].kind;
        const auto samples = std::ranges::count(query.aggregates, AggregateKind::sample, &Aggregate::kind);
        if ((kind != AggregateKind::minimum && kind != AggregateKind::maximum) ||
            samples + 1 != std::ssize(query.aggregates))
            return;
        key = query.aggregates[0].args[0];
        descending = kind == AggregateKind::maximum;
    } else {
        if (query.limit == nullptr || query.order.empty()) return;
        key = query.outputs[query.order[0].column];
        descending = query.order[0].descending;
        if (key->op == Op::column && key->column->nullable && query.order[0].nulls_first == descending)
            return;
    }
    Step& scan = query.steps[0];
    if (key->op == Op::column &&
        (key->source == scan.source || std::ranges::count(scan.clustered, key->source) != 0)) {
        scan.paths.ordered = ordered_path(*query.sources[key->source].table, *key, query.conditions,
                                          descending, query.grouped);
    }
}

/// Marks the lanes that the plan reads. Conditions that became bitmap operations need none.
void mark_needs(BoundQuery& query) {
    for (Source& source : query.sources) source.needs_rows = source.needs_keys = false;
    const auto mark = [&](const std::vector<Expr*>& exprs) {
        for (const Expr* expr : exprs) {
            walk(*expr, [&](const Expr& node) {
                if (node.op == Op::key) query.sources[node.source].needs_keys = true;
                if (node.op == Op::column || node.op == Op::field)
                    query.sources[node.source].needs_rows = true;
            });
        }
    };
    for (const Step& step : query.steps) {
        for (const auto* exprs :
             {&step.probes, &step.build_keys, &step.build_filters, &step.on, &step.filters})
            mark(*exprs);
    }
    mark(query.grouped ? query.group_by : query.outputs);
    for (const Aggregate& aggregate : query.aggregates) mark(aggregate.args);
}

}  // namespace

void plan_query(BoundQuery& query) {
    switch (query.kind) {
    case BoundQuery::Kind::select:
        JoinPlanner(query).run();
        use_index_order(query);
        mark_needs(query);
        if (query.grouped)
            query.estimated_rows = query.group_by.empty() ? 1 : std::sqrt(query.estimated_rows);
        break;
    case BoundQuery::Kind::values:
        query.estimated_rows =
            static_cast<double>(query.outputs.size()) / static_cast<double>(query.columns.size());
        break;
    default:
        query.estimated_rows = query.kind == BoundQuery::Kind::recursive ? 100 : 0;
        for (const BoundQuery* part : query.parts) query.estimated_rows += part->estimated_rows;
    }
}

}  // namespace tabula::detail
