#include "plan/explain.hpp"

#include <fmt/format.h>

#include <set>

namespace tabula::detail {
namespace {

/// It recurses as deep as the query, so the functions that format text are kept out of those that recurse.
class Explainer {
public:
    explicit Explainer(bool analyzed) : analyzed_(analyzed) {}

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
        if (!bound.guards.empty()) add_exprs("only if", bound.guards, " AND ");
        if (bound.steps.empty()) add("one row");
        for (const Step& step : bound.steps) {
            add_step(bound, step);
            if (const BoundQuery* inner = bound.sources[step.source].query) nested(*inner);
        }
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
        if (bound.distinct) add("distinct");
        std::string keys;
        for (const SortKey& key : bound.order) {
            const std::string name = key.column < bound.columns.size()
                                         ? bound.columns[key.column].name
                                         : to_string(*bound.outputs[key.column]);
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

    static std::string method(const Step& step) {
        const ScanPaths& paths = step.paths;
        std::string index = paths.searches.empty() ? "" : " using " + describe_path(paths.searches[0]);
        if (paths.ordered) index = " using the order of index " + paths.ordered->lookup.index->spec.name;
        switch (step.method) {
        case Method::key: return fmt::format(" by key {}", to_string(*step.probes[0]));
        case Method::index: return " using " + describe_path(step.probe_path);
        case Method::distance:
            return step.spatial_index != nullptr ? " by distance using index " + step.spatial_index->spec.name
                                                 : index + " by distance with a grid";
        case Method::hash:
            if (step.probes.empty()) return index + " with every row";
            return fmt::format("{} by hash of {} = {}", index, to_string(step.build_keys, ", "),
                               to_string(step.probes, ", "));
        default: return index;
        }
    }

    TABULA_COLD void add_step(const BoundQuery& bound, const Step& step) {
        const Source& source = bound.sources[step.source];
        const bool first = &step == bound.steps.data();
        std::string line = fmt::format("{} {}",
                                       step.method == Method::scan ? "scan"
                                       : first                     ? "find"
                                       : source.left_joined        ? "left join"
                                                                   : "join",
                                       name(source));
        for (const unsigned other : step.clustered) line.append(" & ").append(name(bound.sources[other]));
        line += method(step);
        std::string conditions;
        const auto add_condition = [&](const Expr& condition) {
            conditions.append(conditions.empty() ? " where " : " AND ").append(to_string(condition));
        };
        // A join through an index has these only for the hash that it may turn to.
        if (step.method != Method::index) {
            for (const ColumnTest& test : step.tests) add_condition(*test.condition);
            for (const Expr* filter : step.build_filters) add_condition(*filter);
        }
        for (const auto* exprs : {&step.on, &step.filters}) {
            for (const Expr* condition : *exprs) add_condition(*condition);
        }
        line += conditions;
        if (analyzed_) line += fmt::format(" -> {} rows, {:.3f} ms", step.actual_rows, step.seconds * 1e3);
        add(line);
    }

    bool analyzed_;
    std::set<const BoundQuery*> shown_;
    std::size_t depth_ = 0;
};

}  // namespace

std::vector<std::string> explain_plan(const BoundQuery& query, const std::deque<BoundSubquery>& subqueries,
                                      bool analyzed) {
    Explainer explainer(analyzed);
    explainer.query(query);
    for (std::size_t i = 0; i < subqueries.size(); ++i) {
        explainer.add(fmt::format("subquery {}{}", i + 1,
                                  subqueries[i].query->correlations.empty() ? "" : ", for each row"));
        explainer.nested(*subqueries[i].query);
    }
    return std::move(explainer.lines);
}

}  // namespace tabula::detail
