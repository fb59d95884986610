#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "sql/bind/binder.hpp"
#include "sql/bind/session.hpp"
#include "sql/parse/lexer.hpp"
#include "sql/parse/limits.hpp"

namespace tabula::detail {

Binder::Binder(Session& session, const ParsedStatement& parsed, BoundStatement& bound)
    : session_(session), parsed_(parsed), bound_(bound), pool_(bound.exprs) {
    bound.parameter_count = parsed.parameter_count;
}

Binder::Nested::Nested(Binder& binder, std::string_view place, unsigned steps)
    : binder_(binder), outer_(binder.depth_) {
    if (outer_.levels == 0) binder.stack_.start();
    binder.reach({1, steps}, place);
    binder.depth_ = {outer_.levels + 1, outer_.steps + steps};
    constexpr std::size_t nodes_in_a_query = 20;
    if (binder.pool_.size() + binder.bound_.queries.size() * nodes_in_a_query > max_expressions) {
        binder.fail_at(place,
                       fail(ErrorCode::limit, "the statement expands to more than {} values and operators",
                            max_expressions));
    }
}

Expr* Binder::fail_at(std::string_view place, Error error) {
    if (!error_) error_ = point_at(std::move(error), parsed_.text, place, session_.error_place);
    return pool_.constant({});
}

void Binder::reach(Depth below, std::string_view place) {
    Depth& deepest = seen_.deepest;
    deepest = {std::max(deepest.levels, depth_.levels + below.levels),
               std::max(deepest.steps, depth_.steps + below.steps)};
    if (deepest.levels > max_depth)
        fail_at(place, fail(ErrorCode::limit, "the statement is nested more than {} deep", max_depth));
    if (stack_.is_spent() || !stack_.holds_steps(deepest.steps)) fail_at(place, StackBudget::refusal());
}

void Binder::each_column(const Scope& scope, unsigned range,
                         FunctionRef<void(Found, std::string_view, bool)> fn) {
    const Source& from = scope.source_of(range);
    int index = 0;
    if (from.table == nullptr) {
        const Range& own = scope.ranges[range];
        const std::span all(from.query->columns);
        for (const OutputColumn& column :
             all.subspan(own.first_column, own.column_count.value_or(all.size())))
            fn({range, index++}, column.name, column.hidden);
        return;
    }
    fn({range, Found::key}, key_column, from.table->schema().hidden_key);
    for (const Column& column : from.table->schema().columns)
        fn({range, index++}, column.name, column.hidden);
}

std::optional<Binder::Found> Binder::find_in(const Scope& scope, unsigned range, std::string_view name) {
    std::optional<Found> found;
    each_column(scope, range, [&](Found column, std::string_view candidate, bool /*hidden*/) {
        if (!found && same_name(candidate, name)) found = column;
    });
    return found;
}

std::string_view Binder::name_of(const Scope& scope, Found found) {
    const Source& from = scope.source_of(found.range);
    if (found.column == Found::key) return key_column;
    const auto index = static_cast<std::size_t>(found.column) + scope.ranges[found.range].first_column;
    return from.table != nullptr ? from.table->schema().columns[index].name : from.query->columns[index].name;
}

bool Binder::is_merged(const Range& range, std::string_view name) {
    return std::ranges::any_of(range.merged,
                               [&](const std::string& merged) { return same_name(merged, name); });
}

std::optional<Binder::Found> Binder::find(const Scope& scope, const ParsedExpr& column) {
    std::optional<Found> found;
    for (unsigned place = 0; place < scope.ranges.size(); ++place) {
        const Range& range = scope.ranges[place];
        if (column.table ? !same_name(range.name, column.table.text)
                         : range.needs_qualifier || is_merged(range, column.name.text))
            continue;
        const std::optional<Found> here = find_in(scope, place, column.name.text);
        if (!here) continue;
        if (found) {
            fail_at(column.place, fail(ErrorCode::invalid, "column {} is in both {} and {}; say which",
                                       quote(column.name.text), scope.ranges[found->range].name, range.name));
        }
        found = here;
        found->is_qualified = bool(column.table);
    }
    return found;
}

Expr* Binder::column_expr(const Scope& scope, Found found) {
    const Range& range = scope.ranges[found.range];
    const Source& from = scope.source_of(found.range);
    std::string label(name_of(scope, found));
    if (scope.ranges.size() > 1)
        label = fmt::format("{}.{}", range.name.empty() ? from.name : range.name, label);
    if (found.column == Found::key) return pool_.key(range.source, std::move(label));
    const bool is_merged = !found.is_qualified && range.merged_into.contains(found.column);
    const unsigned index = is_merged ? range.merged_into.at(found.column)
                                     : range.first_column + static_cast<unsigned>(found.column);
    if (from.table != nullptr) {
        Expr* cell = pool_.column(range.source, from.table->schema().columns[index], std::move(label));
        cell->collating.strength = Collating::Strength::of_column;
        if (const auto& former_enum = session_.former_enum; former_enum && !cell->column->is_enum())
            cell->traits.enumeration = former_enum(from.table->schema(), *cell->column);
        return cell;
    }
    const OutputColumn& column = from.query->columns[index];
    Expr* field = pool_.field(range.source, index, column.affinity, std::move(label));
    field->collating = {column.collating.kind, Collating::Strength::of_column};
    field->traits = column.traits;
    if (!column.traits.unconverted || column.affinity != Affinity::real) return field;
    // SQLite reads the integers of a REAL column as reals.
    Expr* widened = pool_.make(Op::widen, {field});
    widened->affinity = field->affinity;
    widened->collating = field->collating;
    widened->traits = field->traits;
    return widened;
}

Expr* Binder::column(const ParsedExpr& parsed, Scope& scope) {
    if (const std::optional<Found> found = find(scope, parsed)) {
        note_column(scope, *found, parsed);
        return column_expr(scope, *found);
    }
    if (!parsed.table && scope.sees_aliases) {
        for (const Output& output : scope.outputs) {
            if (output.alias && same_name(output.alias.text, parsed.name.text))
                return output_expr(output, scope);
        }
    }
    for (Scope* owner = scope.outer; owner != nullptr; owner = owner->outer) {
        if (const std::optional<Found> found = find(*owner, parsed)) {
            note_column(*owner, *found, parsed);
            return capture(*owner, *found);
        }
    }
    if (!parsed.table && same_name(parsed.name.place, "true")) return pool_.constant(Datum::boolean(true));
    if (!parsed.table && same_name(parsed.name.place, "false")) return pool_.constant(Datum::boolean(false));
    if (!uses_)
        return is_text_in_quotes(parsed, scope) ? pool_.constant(Datum::text(parsed.name.text))
                                                : no_such_column(parsed, scope);
    note_unknown_column(scope, parsed);
    return pool_.constant({});
}

/// For a name that no column has. Where there are columns, it is more likely a slip, unless it is in a
/// script.
bool Binder::is_text_in_quotes(const ParsedExpr& column, const Scope& scope) {
    if (column.table || !column.place.starts_with('"')) return false;
    bool sees_columns = false;
    for (const Scope* each = &scope; each != nullptr; each = each->outer)
        sees_columns = sees_columns || !each->ranges.empty();
    if (!sees_columns) return true;
    if (!session_.input.is_script || !lies_in(column.place, parsed_.text)) return false;
    // SQLite would find a column of that name.
    const std::string name = lower(column.name.text);
    if (name == "rowid" || name == "oid" || name == "_rowid_" || session_.names_left_out.contains(name))
        return false;
    bound_.quoted_texts.push_back(column.place);
    return true;
}

void Binder::note_qualifier(const Range& range, const Name& qualifier) {
    if (uses_ && qualifier && !range.has_alias && !range.table.empty())
        uses_->push_back({qualifier.place, range.table});
}

void Binder::note_column(const Scope& scope, Found found, const ParsedExpr& parsed) {
    const Range& range = scope.ranges[found.range];
    note_qualifier(range, parsed.table);
    if (uses_ && !range.table.empty()) uses_->push_back({parsed.name.place, range.table, parsed.name.text});
}

void Binder::note_unknown_column(const Scope& scope, const ParsedExpr& parsed) {
    for (const Scope* each = &scope; each != nullptr; each = each->outer) {
        for (unsigned place = 0; place < each->ranges.size(); ++place) {
            const bool fits = parsed.table ? same_name(each->ranges[place].name, parsed.table.text)
                                           : each->source_of(place).table == nullptr;
            if (fits) note_column(*each, {place, 0}, parsed);
        }
    }
}

/// An outer query's column reaches a subquery as a parameter.
Expr* Binder::capture(Scope& owner, Found found) {
    Expr* value = column_expr(owner, found);
    std::vector<Capture>& captures = *owner.captures;
    auto known =
        std::ranges::find_if(captures, [&](const Capture& other) { return same(*other.value, *value); });
    if (known == captures.end()) known = captures.insert(known, {value, bound_.parameter_count++});
    correlate(owner.open_count, known->parameter);
    Expr* parameter = pool_.parameter(
        known->parameter, fmt::format("{}.{}", owner.ranges[found.range].name, name_of(owner, found)));
    parameter->affinity = value->affinity;
    parameter->collating = value->collating;
    parameter->traits = value->traits;
    return parameter;
}

void Binder::correlate(std::size_t open_count, unsigned parameter) {
    for (BoundQuery* inner : std::span(open_).subspan(open_count)) {
        if (std::ranges::count(inner->correlations, parameter) == 0) inner->correlations.push_back(parameter);
    }
}

Expr* Binder::no_such_column(const ParsedExpr& parsed, const Scope& scope) {
    std::vector<std::string_view> tables;
    std::vector<std::string_view> columns;
    std::string searched;
    for (const Scope* each = &scope; each != nullptr; each = each->outer) {
        for (unsigned place = 0; place < each->ranges.size(); ++place) {
            const std::string& table = each->ranges[place].name;
            tables.push_back(table);
            if (parsed.table && !same_name(table, parsed.table.text)) continue;
            searched.append(searched.empty() ? " in " : ", ").append(each->source_of(place).name);
            each_column(*each, place, [&](Found, std::string_view name, bool) { columns.push_back(name); });
        }
    }
    if (parsed.table && searched.empty()) {
        return fail_at(parsed.table.place,
                       fail(ErrorCode::not_found, "no table {} in this query{}",
                            quote(abbreviate(parsed.table.text)), suggest(parsed.table.text, tables)));
    }
    for (const Output& output : scope.outputs) {
        if (output.alias && scope.sees_aliases) columns.push_back(output.alias.text);
    }
    std::string hint = suggest(parsed.name.text, columns);
    if (hint.empty() && parsed.name.place.starts_with('"')) hint = " (text goes in single quotes)";
    return fail_at(parsed.name.place,
                   fail(ErrorCode::not_found, "no column {}{}{}", quote(abbreviate(parsed.name.text)),
                        abbreviate(searched, 120), hint));
}

}  // namespace tabula::detail
