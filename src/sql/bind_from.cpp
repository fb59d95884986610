#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "sql/binder.hpp"

namespace tabula::detail {

void Binder::from(std::span<const ParsedSource> parsed, Scope& scope) {
    BoundQuery& bound = *scope.query;
    if (parsed.size() > max_sources)
        fail_at(parsed[max_sources].place,
                fail(ErrorCode::limit, "a query joins at most {} tables", max_sources));
    for (const ParsedSource& each : parsed) {
        Source added = source(each, scope);
        if (error_) return;
        const std::string& name = each.alias ? each.alias.text : each.table.text;
        added.name = name.empty() ? "subquery" : name;
        added.left_joined = each.left;
        bound.sources.push_back(std::move(added));
        scope.ranges.push_back({name});
    }
    for (unsigned i = 0; i < parsed.size(); ++i) {
        join_shared(parsed[i], i, scope, parsed[i].left ? bound.sources[i].on : bound.conditions);
    }
    for (unsigned i = 0; i < parsed.size(); ++i) {
        if (parsed[i].on == nullptr) continue;
        Expr* on = expr_in("ON", *parsed[i].on, scope);
        if (parsed[i].left && (on->sources >> i) > 1) {
            fail_at(parsed[i].on->place,
                    fail(ErrorCode::invalid, "the ON of a left join cannot use tables that come after it"));
        }
        split_conjuncts(on, parsed[i].left ? bound.sources[i].on : bound.conditions);
    }
}

Source Binder::source(const ParsedSource& parsed, Scope& scope) {
    Source bound;
    if (error_) return bound;
    if (parsed.query != nullptr) {
        bound.query = query(*parsed.query, scope.outer);
        return bound;
    }
    for (NamedQuery* named = named_; named != nullptr; named = named->next) {
        if (!same_name(named->parsed->name.text, parsed.table.text)) continue;
        bound.query = expand(*named, parsed.table);
        return bound;
    }
    const Result<Table*> table = store_.table(parsed.table.text);
    if (!table) {
        fail_at(parsed.table.place, table.error());
        return bound;
    }
    bound.table = *table;
    bound_.tables.push_back(*table);
    return bound;
}

/// Each use of a named query is bound by itself, with the names that its definition sees.
BoundQuery* Binder::expand(NamedQuery& named, const Name& reference) {
    if (named.recursion != nullptr && open_.size() == named.open_count + 1) return current_row(named);
    if (named.expanding) {
        fail_at(reference.place,
                fail(ErrorCode::invalid, "{} can use itself only in the FROM of a part after UNION",
                     quote(reference.text)));
        return nullptr;
    }
    named.expanding = true;
    NamedQuery* const before = std::exchange(named_, named.visible);
    BoundQuery* bound = query(*named.parsed->query, named.outer, &named);
    named_ = before;
    named.expanding = false;
    rename_columns(*bound, named.parsed->columns);
    return bound;
}

BoundQuery* Binder::current_row(const NamedQuery& named) {
    BoundQuery* row = open();
    row->kind = BoundQuery::Kind::values;
    row->columns = named.recursion->columns;
    for (unsigned i = 0; i < row->columns.size(); ++i) {
        const unsigned parameter = named.recursion->first_parameter + i;
        row->outputs.push_back(pool_.parameter(parameter, row->columns[i].name));
        correlate(named.open_count, parameter);
    }
    return close(row);
}

void Binder::rename_columns(BoundQuery& bound, std::span<const Name> names) {
    if (names.empty()) return;
    if (names.size() != bound.columns.size()) {
        fail_at(names[0].place, fail(ErrorCode::invalid, "{} names are given for a query of {} columns",
                                     names.size(), bound.columns.size()));
        return;
    }
    for (std::size_t i = 0; i < names.size(); ++i) bound.columns[i].name = names[i].text;
}

/// The conditions of USING and NATURAL.
void Binder::join_shared(const ParsedSource& parsed, unsigned source, Scope& scope,
                         std::vector<Expr*>& conditions) {
    const auto find_earlier = [&](std::string_view name) -> std::optional<Found> {
        for (unsigned earlier = 0; earlier < source; ++earlier) {
            if (const std::optional<Found> found = find_in(scope, earlier, name)) return found;
        }
        return std::nullopt;
    };
    std::vector<Name> shared = parsed.shared;
    if (parsed.natural) {
        each_column(scope, source, [&](Found, std::string_view name, bool hidden) {
            if (!hidden && find_earlier(name)) shared.push_back({std::string(name), parsed.place});
        });
    }
    for (const Name& name : shared) {
        const std::optional<Found> left = find_earlier(name.text);
        const std::optional<Found> right = find_in(scope, source, name.text);
        if (!left || !right) {
            fail_at(name.place,
                    fail(ErrorCode::not_found, "no column {} in {}", quote(name.text),
                         right ? "the tables before this join" : scope.query->sources[source].name));
            return;
        }
        conditions.push_back(compare(Op::equal, column_expr(scope, *left), column_expr(scope, *right)));
        scope.ranges[source].merged.push_back(name.text);
    }
}

}  // namespace tabula::detail
