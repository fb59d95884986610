#include "plan/explain.hpp"

#include <fmt/format.h>

#include <set>
#include <utility>

namespace tabula::detail {
namespace {

/// It recurses as deep as the query, so the functions that format text are kept out of those that recurse.
class Explainer {
public:
    Explainer(const Plans& plans, const Analysis* analysis) : plans_(plans), analysis_(analysis) {}

    std::vector<std::string> lines;

    TABULA_COLD void add(std::string_view line) {
        lines.push_back(std::string(depth_ * 2, ' ').append(line));
    }

    void nested(const BoundQuery& inner) {
        ++depth_;
        query(inner);
        --depth_;
    }

    void query(const BoundQuery& bound) {
        constexpr std::string_view set_ops[] = {"union all", "union", "intersect", "except"};
        if (bound.runs_once) {
            const bool is_first = shown_.insert(&bound).second;
            add(is_first ? "keep the rows of" : "the rows kept above");
            if (!is_first) return;
        }
        if (bound.kind == BoundQuery::Kind::select) select(bound);
        for (std::size_t i = 0; i < bound.parts.size(); ++i) {
            if (bound.kind == BoundQuery::Kind::recursive) add(i == 0 ? "start with" : "then for each row");
            if (bound.kind == BoundQuery::Kind::compound && i > 0)
                add(set_ops[static_cast<unsigned>(bound.set_ops[i - 1])]);
            bound.parts.size() > 1 ? nested(*bound.parts[i]) : query(*bound.parts[i]);
        }
        add_last_lines(bound);
    }

private:
    void select(const BoundQuery& bound) {
        const Plan& plan = plans_[bound.number];
        if (!plan.guards.empty()) add_exprs("only if", plan.guards, " AND ");
        const bool has_run = analysis_ != nullptr && analysis_->routes.contains(&plan);
        const Route& route = has_run ? *analysis_->routes.at(&plan) : plan.route;
        if (route.steps.empty()) add("one row");
        for (const Step& step : route.steps) {
            const Cluster& cluster = plan.clusters[step.cluster];
            add_step(plan, step, &step == route.steps.data());
            if (cluster.kind == Cluster::Kind::input) nested(*bound.input);
            if (cluster.kind == Cluster::Kind::query) nested(*bound.sources[cluster.members[0].source].query);
        }
        if (route.resequences) add("sort into the written order");
        if (bound.grouped)
            bound.group_by.empty() ? add("aggregate") : add_exprs("group by", bound.group_by, ", ");
        if (!bound.having.empty()) add_exprs("having", bound.having, " AND ");
    }

    TABULA_COLD void add_exprs(std::string_view words, std::span<Expr* const> exprs,
                               std::string_view separator) {
        add(fmt::format("{} {}", words, to_string(exprs, separator)));
    }

    TABULA_COLD void add_last_lines(const BoundQuery& bound) {
        if (bound.kind == BoundQuery::Kind::values)
            add(fmt::format("values ({})", bound.outputs.size() / bound.columns.size()));
        if (bound.kind == BoundQuery::Kind::json_each)
            add(fmt::format("json_each({})", to_string(bound.outputs, ", ")));
        if (bound.kind == BoundQuery::Kind::streamed) {
            std::string line = "read " + bound.stream_name;
            for (const auto& compared : bound.compared)
                line += (&compared == bound.compared.data() ? ", skipping by " : ", ") +
                        bound.columns[compared.first].name;
            add(std::move(line));
        }
        for (const WindowCall& window : bound.windows) add(fmt::format("window {}", window.label));
        if (bound.distinct) add("distinct");
        std::string keys;
        for (const SortKey& key : bound.order) {
            const std::string name = bound.kind == BoundQuery::Kind::select
                                         ? to_string(*bound.outputs[key.column])
                                         : bound.columns[key.column].name;
            keys += fmt::format("{}{}{}", keys.empty() ? "" : ", ", name, key.descending ? " DESC" : "");
        }
        if (!keys.empty()) add(fmt::format("order by {}", keys));
        if (bound.limit != nullptr)
            add(fmt::format("limit {}{}", to_string(*bound.limit),
                            bound.offset != nullptr ? " offset " + to_string(*bound.offset) : ""));
    }

    static std::string name(const Source& source) {
        if (source.table == nullptr) return source.name;
        return describe_table(*source.table) +
               (source.name != source.table->schema().name ? " as " + source.name : "");
    }

    static std::string name(const Cluster& cluster, const BoundQuery& bound) {
        if (cluster.kind == Cluster::Kind::input) return "subquery";
        std::string required;
        std::string others;
        for (const auto [number, role] : cluster.members) {
            const Source& source = bound.sources[number];
            if (role == Role::required) required.append(required.empty() ? "" : " & ").append(name(source));
            if (role == Role::optional) others += " with optional " + source.name;
            if (role == Role::excluded && source.table->size() != 0) others += " without " + source.name;
        }
        return required + others;
    }

    const StepReport* report_of(const Step& step) const {
        if (analysis_ == nullptr) return nullptr;
        const auto found = analysis_->steps.find(&step);
        return found != analysis_->steps.end() ? &found->second : nullptr;
    }

    static std::string planned_way(const ScanPaths& paths) {
        if (paths.ordered) return describe_order(*paths.ordered);
        return paths.searches.empty() ? "" : describe_path(paths.searches[0]);
    }

    static std::string method(const Step& step, const StepReport* report) {
        const std::string way = report != nullptr ? report->scanned_through : planned_way(step.scan.paths);
        const std::string scan = way.empty() ? "" : " using " + way;
        switch (step.method) {
        case Method::key: return fmt::format(" by key {}", to_string(*step.probes[0]));
        case Method::distance: return scan + " by distance with a grid";
        case Method::nearest:
            if (step.spatial_index == nullptr || (report != nullptr && report->has_built))
                return scan + " by nearest with a tree";
            return " by nearest using index " + step.spatial_index->spec.name;
        case Method::lateral: return " for each row";
        case Method::hash:
            if (step.probes.empty()) return scan + " with every row";
            return fmt::format("{} by hash of {} = {}", scan, to_string(step.build_keys, ", "),
                               to_string(step.probes, ", "));
        default: return scan;
        }
    }

    TABULA_COLD void add_step(const Plan& plan, const Step& step, bool is_first) {
        const Cluster& cluster = plan.clusters[step.cluster];
        const StepReport* report = report_of(step);
        const bool searches =
            step.search && (report != nullptr ? !report->has_built : step.search->should_suffice);
        const char* verb = cluster.left_joined ? "left join" : "join";
        if (is_first) verb = step.method == Method::scan ? "scan" : "find";
        std::string line =
            fmt::format("{} {}{}", verb, name(cluster, plan.query),
                        searches ? " using " + describe_path(step.search->path) : method(step, report));

        std::vector<Expr*> conditions =
            searches || step.method == Method::distance || step.method == Method::nearest
                ? step.rechecks
                : step.scan.conditions;
        conditions.insert(conditions.end(), step.on.begin(), step.on.end());
        if (cluster.left_joined && !conditions.empty())
            line += " on " + to_string(std::exchange(conditions, {}), " AND ");
        conditions.insert(conditions.end(), step.filters.begin(), step.filters.end());
        if (!conditions.empty()) line += " where " + to_string(conditions, " AND ");
        if (analysis_ != nullptr) {
            const StepReport done = report != nullptr ? *report : StepReport();
            line += fmt::format(" -> {} rows, {:.3f} ms", done.rows, done.seconds * 1e3);
        }
        add(line);
    }

    const Plans& plans_;
    const Analysis* analysis_;
    std::set<const BoundQuery*> shown_;
    std::size_t depth_ = 0;
};

}  // namespace

std::vector<std::string> explain_plan(const BoundQuery& query, const std::deque<BoundSubquery>& subqueries,
                                      const Plans& plans, const std::optional<Analysis>& analysis) {
    Explainer explainer(plans, analysis ? &*analysis : nullptr);
    explainer.query(query);
    for (std::size_t i = 0; i < subqueries.size(); ++i) {
        explainer.add(fmt::format("subquery {}{}", i + 1,
                                  subqueries[i].query->correlations.empty() ? "" : ", for each row"));
        explainer.nested(*subqueries[i].query);
    }
    if (analysis) explainer.add(fmt::format("touched {} rows", analysis->touched_rows));
    return std::move(explainer.lines);
}

}  // namespace tabula::detail
