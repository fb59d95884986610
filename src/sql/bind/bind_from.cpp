#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "sql/bind/binder.hpp"
#include "sql/bind/catalog_tables.hpp"
#include "sql/bind/recorded_tables.hpp"
#include "sql/parse/lexer.hpp"

namespace tabula::detail {

void Binder::from(std::span<const ParsedSource> parsed, Scope& scope) {
    BoundQuery& bound = *scope.query;
    if (parsed.size() > max_sources)
        fail_at(parsed[max_sources].place,
                fail(ErrorCode::limit, "a query joins at most {} tables", max_sources));
    // All up to the last right join becomes the first source.
    const auto joined = static_cast<unsigned>(
        std::find_if(parsed.rbegin(), parsed.rend(), [](const ParsedSource& each) { return each.right; })
            .base() -
        parsed.begin());
    if (joined != 0) right_join(parsed.first(joined), scope);
    for (const ParsedSource& each : parsed.subspan(joined)) {
        Range range = range_of_source(each);
        range.source = static_cast<unsigned>(bound.sources.size());
        Source added = source(each, scope, range);
        if (error_) return;
        if (uses_ && !range.table.empty()) uses_->push_back({each.table.place, range.table});
        added.name = range.name;
        added.left_joined = each.left;
        add_source(std::move(added), scope);
        scope.ranges.push_back(std::move(range));
    }
    const auto conditions_of = [&](unsigned i) -> std::vector<Expr*>& {
        return parsed[i].left ? bound.sources[scope.ranges[i].source].on : bound.conditions;
    };
    for (unsigned i = joined; i < parsed.size(); ++i) join_shared(parsed[i], i, scope, conditions_of(i));
    for (unsigned i = joined; i < parsed.size(); ++i) {
        if (parsed[i].on == nullptr) continue;
        Expr* on = condition_in("ON", *parsed[i].on, scope);
        if (parsed[i].left && (on->sources >> scope.ranges[i].source) > 1) {
            fail_at(parsed[i].on->place,
                    fail(ErrorCode::invalid, "the ON of a left join cannot use tables that come after it"));
        }
        split_conjuncts(on, conditions_of(i));
    }
}

Binder::Range Binder::range_of_source(const ParsedSource& parsed) {
    return {.name = parsed.alias ? parsed.alias.text : parsed.table.text,
            .needs_qualifier = parsed.needs_qualifier,
            .has_alias = bool(parsed.alias)};
}

void Binder::add_source(Source source, Scope& scope) {
    if (source.name.empty()) source.name = "subquery";
    source.side = static_cast<unsigned>(scope.query->sources.size());
    scope.query->sources.push_back(std::move(source));
}

/// Sets `range.table` too.
Source Binder::source(const ParsedSource& parsed, Scope& scope, Range& range) {
    Source bound;
    if (error_) return bound;
    if (!parsed.arguments.empty()) {
        bound.query = json_each(parsed, scope);
        return bound;
    }
    if (parsed.frame != nullptr && !uses_) {
        bound.table = past_table(parsed);
        bound.past = true;
        return bound;
    }
    if (parsed.query != nullptr) {
        bound.query = query(*parsed.query, scope.outer);
        return bound;
    }
    for (NamedQuery* named = named_; named != nullptr && !parsed.is_target; named = named->next) {
        if (!same_name(named->parsed->name.text, parsed.table.text)) continue;
        bound.query = use(*named, parsed.table);
        return bound;
    }
    const auto& views = session_.store.views.all();
    if (const auto view = views.find(lower(parsed.table.text));
        view != views.end() && session_.store.find(view->first) == nullptr) {
        bound.query = expand_view(std::get<ParsedCreate>(view->second->body), parsed.table);
        return bound;
    }
    if (is_recorded_table(session_, parsed.table.text) && (!uses_ || session_.recording != nullptr)) {
        bound.query = recorded_table(parsed.table);
        return bound;
    }
    if (const std::optional<ResultSet> rows = read_catalog_table(session_, parsed.table.text)) {
        bound.query = constant_rows(*rows);
        return bound;
    }
    const Result<Table*> table = session_.store.table(parsed.table.text);
    range.table = parsed.table.text;
    if (!table && uses_) {
        bound.query = constant_rows({.columns = {"?"}, .rows = {}});
        return bound;
    }
    if (!table) {
        fail_at(parsed.table.place, table.error());
        return bound;
    }
    bound.table = *table;
    bound.changing = changing_ == nullptr || changing_ == *table;
    for (BoundQuery* reader : open_) reader->reads_changing = reader->reads_changing || bound.changing;
    bound_.tables.push_back(*table);
    return bound;
}

/// Its arguments see the sources before it, which are all that the scope has yet.
BoundQuery* Binder::json_each(const ParsedSource& parsed, Scope& scope) {
    if (!same_name(parsed.table.text, "json_each") || parsed.arguments.size() > 2 ||
        parsed.frame != nullptr) {
        fail_at(parsed.table.place,
                fail(ErrorCode::invalid, "the only function that gives a table is json_each(json [, path])"));
        return nullptr;
    }
    std::vector<Expr*> arguments;
    for (const ParsedExpr* argument : parsed.arguments)
        arguments.push_back(expr_in("FROM", *argument, scope));
    BoundQuery* bound = open();
    bound->kind = BoundQuery::Kind::json_each;
    bound->outputs = std::move(arguments);
    bound->correlations = scope.query->correlations;
    bound->reads_changing = scope.query->reads_changing;
    for (const std::string_view name : json_each_columns)
        bound->columns.push_back({std::string(name), Affinity::blob});
    bound->columns.back().hidden = true;
    return close(bound);
}

BoundQuery* Binder::recorded_table(const Name& name) {
    BoundQuery* bound = open();
    if (const Status made = bind_recorded_table(session_, name.text, *bound); !made)
        fail_at(name.place, made.error());
    bound_.reads_catalog = true;
    return close(bound);
}

Table* Binder::past_table(const ParsedSource& parsed) {
    const Result<Table*> live = session_.store.table(parsed.table.text);
    if (!live) return fail_at(parsed.table.place, within("AS OF FRAME", live.error())), nullptr;
    // The frame is chosen once for the statement, so it sees no columns.
    BoundQuery* empty = open();
    Scope scope{empty, nullptr, open_.size()};
    NamedQuery* const before = std::exchange(named_, nullptr);
    const Expr* frame = expr_in("AS OF FRAME", *parsed.frame, scope);
    named_ = before;
    close(empty);
    return &bound_.past_tables.emplace_back(session_, **live, *frame).table();
}

/// A view sees only the catalog, and not the query that uses it.
BoundQuery* Binder::expand_view(const ParsedCreate& view, const Name& reference) {
    NamedQuery* const before = std::exchange(named_, nullptr);
    BoundQuery* bound = query(*view.query, nullptr);
    named_ = before;
    rename_columns(*bound, view.column_names);
    if (error_ && !std::exchange(error_names_view_, true)) {
        error_ = point_at(within(fmt::format("view {}", view.name.text), *error_), parsed_.text,
                          reference.place, session_.error_place);
    }
    return bound;
}

BoundQuery* Binder::constant_rows(const ResultSet& rows) {
    BoundQuery* bound = open();
    bound->kind = BoundQuery::Kind::values;
    for (const std::string& name : rows.columns) bound->columns.push_back({name});
    for (const std::vector<Value>& row : rows.rows) {
        for (const Value& value : row) bound->outputs.push_back(pool_.constant(Datum::of(value)));
    }
    bound_.reads_catalog = true;
    return close(bound);
}

Result<Table*> Binder::changeable_table(const Name& name) const {
    const std::string key = lower(name.text);
    if (session_.store.find(key) == nullptr &&
        (session_.store.views.all().contains(key) || std::ranges::count(catalog_table_names, key) != 0 ||
         key == changes_table_name)) {
        return fail(ErrorCode::invalid, "{} is a view, and can only be read", quote(name.text));
    }
    return session_.store.table(name.text);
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
Binder::SharedColumns Binder::join_shared(const ParsedSource& parsed, unsigned range, Scope& scope,
                                          std::vector<Expr*>& conditions) {
    const auto find_earlier = [&](std::string_view name) -> std::optional<Found> {
        for (unsigned earlier = 0; earlier < range; ++earlier) {
            if (const std::optional<Found> found = find_in(scope, earlier, name)) return found;
        }
        return std::nullopt;
    };
    std::vector<Name> shared = parsed.shared;
    if (parsed.natural) {
        each_column(scope, range, [&](Found, std::string_view name, bool hidden) {
            if (!hidden && find_earlier(name)) shared.push_back({std::string(name), parsed.place});
        });
    }
    SharedColumns pairs;
    for (const Name& name : shared) {
        const std::optional<Found> left = find_earlier(name.text);
        const std::optional<Found> right = find_in(scope, range, name.text);
        if (uses_ && (!left || !right)) continue;
        if (!left || !right) {
            fail_at(name.place, fail(ErrorCode::not_found, "no column {} in {}", quote(name.text),
                                     right ? "the tables before this join" : scope.source_of(range).name));
            break;
        }
        conditions.push_back(compare(Op::equal, column_expr(scope, *left), column_expr(scope, *right)));
        scope.ranges[range].merged.push_back(name.text);
        pairs.emplace_back(*left, *right);
    }
    return pairs;
}

}  // namespace tabula::detail
