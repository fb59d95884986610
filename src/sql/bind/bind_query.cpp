#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "sql/bind/binder.hpp"
#include "sql/bind/recorded_tables.hpp"
#include "sql/parse/limits.hpp"

namespace tabula::detail {
namespace {

bool reads_table(const ParsedSelect& select, std::string_view name) {
    return std::ranges::any_of(select.from, [&](const ParsedSource& source) {
        return source.table && source.arguments.empty() && same_name(source.table.text, name);
    });
}

/// A compound's columns have the names and affinities of its first part, and the values of all.
void unite(std::span<OutputColumn> whole, std::span<const OutputColumn> part) {
    for (std::size_t i = 0; i < whole.size(); ++i) {
        if (whole[i].collating.strength == Collating::Strength::none) whole[i].collating = part[i].collating;
        whole[i].traits = either(whole[i].traits, part[i].traits);
        if (whole[i].affinity != part[i].affinity) whole[i].traits.unconverted = true;
    }
}

std::ptrdiff_t count_enums(std::span<const OutputColumn> columns) {
    return std::ranges::count_if(
        columns, [](const OutputColumn& column) { return column.traits.enumeration != nullptr; });
}

/// The most operators of the query's plan that can lie between its result and one of its sources.
unsigned count_steps(const ParsedQuery& query) {
    std::size_t widest = 0;
    for (const ParsedSelect& select : query.selects) {
        // A join with too many tables has an error of its own.
        const std::size_t tables = std::min<std::size_t>(select.from.size(), max_sources);
        widest = std::max(widest, tables + (select.distinct ? 1 : 0) + (select.group_by.empty() ? 0 : 1));
    }
    const bool sorts_or_limits = !query.order.empty() || query.limit != nullptr;
    const std::size_t for_windows = query.has_windows ? 3 : 0;
    return static_cast<unsigned>(query.selects.size() + widest + for_windows + (sorts_or_limits ? 1 : 0));
}

/// The x of `x COLLATE NOCASE`, which may be the number or the name of an output.
const ParsedExpr& without_collation(const ParsedExpr& term) {
    return term.kind == ParsedExpr::Kind::collate ? without_collation(*term.args[0]) : term;
}

Collation collation_of(const ParsedExpr& term, const OutputColumn& output) {
    return term.kind == ParsedExpr::Kind::collate ? term.collation : output.collating.kind;
}

}  // namespace

Result<BoundQuery*> Binder::bind(const ParsedQuery& parsed) {
    BoundQuery* bound = query(parsed, nullptr);
    if (error_) return *error_;
    return bound;
}

std::vector<NameUse> Binder::survey(const ParsedQuery& parsed) {
    uses_.emplace();
    query(parsed, nullptr);
    return *std::exchange(uses_, std::nullopt);
}

BoundQuery* Binder::open() { return open_.emplace_back(&bound_.queries.emplace_back()); }

BoundQuery* Binder::close(BoundQuery* query) {
    open_.pop_back();
    query->number = static_cast<unsigned>(bound_.in_order.size());
    bound_.in_order.push_back(query);
    return query;
}

/// `self` is the entry of WITH that this query defines, if any.
BoundQuery* Binder::query(const ParsedQuery& parsed, Scope* outer, NamedQuery* self) {
    const Nested nested(*this, parsed.selects[0].place, count_steps(parsed));
    BoundQuery* bound = open();
    if (error_) return close(bound);

    NamedQuery* const named_before = named_;
    std::deque<NamedQuery> entries;
    for (const ParsedNamedQuery& entry : parsed.with)
        named_ = &entries.emplace_back(NamedQuery{&entry, outer, named_});
    for (NamedQuery& entry : entries) {
        entry.visible = named_;
        entry.declared_open_count = open_.size();
        entry.declared_repeats = repeats_;
    }

    if (parsed.selects.size() == 1) {
        select(parsed.selects[0], parsed.order, *bound, outer);
    } else {
        compound(parsed, *bound, outer, self);
    }
    Scope nothing{bound, nullptr, open_.size()};
    if (parsed.limit != nullptr) bound->limit = expr_in("LIMIT", *parsed.limit, nothing);
    if (parsed.offset != nullptr) bound->offset = expr_in("OFFSET", *parsed.offset, nothing);
    named_ = named_before;
    // The statement's own entries are shared by all its queries, such as that of RETURNING.
    if (open_.size() > 1) {
        for (const ParsedNamedQuery& entry : parsed.with) expansions_.erase(entry.query);
    }
    return close(bound);
}

void Binder::compound(const ParsedQuery& parsed, BoundQuery& bound, Scope* outer, NamedQuery* self) {
    const auto add_part = [&](BoundQuery& whole, const ParsedSelect& select_part) {
        BoundQuery* part = open();
        select(select_part, {}, *part, outer);
        whole.parts.push_back(close(part));
        if (whole.parts.size() == 1) whole.columns = part->columns;
        if (part->columns.size() == whole.columns.size()) return unite(whole.columns, part->columns);
        fail_at(select_part.place,
                fail(ErrorCode::invalid, "this query has {} columns, and the one before it has {}",
                     part->columns.size(), whole.columns.size()));
    };
    const std::span selects(parsed.selects);
    std::size_t plain = 1;
    while (plain < selects.size() &&
           (self == nullptr || !reads_table(selects[plain], self->parsed->name.text)))
        ++plain;
    const bool recursive = plain < selects.size();

    BoundQuery* start = recursive ? open() : &bound;
    start->kind = BoundQuery::Kind::compound;
    start->set_ops.assign(parsed.set_ops.begin(),
                          parsed.set_ops.begin() + static_cast<std::ptrdiff_t>(plain) - 1);
    for (const ParsedSelect& part : selects.first(plain)) add_part(*start, part);

    if (recursive) {
        bound.kind = BoundQuery::Kind::recursive;
        bound.parts = {close(start)};
        bound.columns = start->columns;
        rename_columns(bound, self->parsed->columns);
        bound.distinct = parsed.set_ops[plain - 1] == SetOp::union_distinct;
        bound.first_parameter = bound_.parameter_count;
        bound_.parameter_count += static_cast<unsigned>(bound.columns.size());
        self->recursion = &bound;
        self->open_count = open_.size();
        seen_.recurs = true;
        ++repeats_;
        const auto add_recursive_parts = [&] {
            for (std::size_t i = plain; i < selects.size(); ++i) {
                if (parsed.set_ops[i - 1] > SetOp::union_distinct ||
                    !reads_table(selects[i], self->parsed->name.text)) {
                    fail_at(selects[i].place,
                            fail(ErrorCode::invalid,
                                 "the recursive parts must come last, each after UNION or UNION ALL"));
                }
                add_part(bound, selects[i]);
                if (bound.parts.back()->grouped || bound.parts.back()->reads_windows())
                    fail_at(selects[i].place,
                            fail(ErrorCode::invalid,
                                 "a recursive part cannot aggregate, or call a window function"));
            }
        };
        // A column may turn out to hold an enum's names only once the parts that read it are bound.
        for (std::ptrdiff_t enums = -1; !error_ && enums != count_enums(bound.columns);) {
            enums = count_enums(bound.columns);
            bound.parts.resize(1);
            add_recursive_parts();
            if (uses_) break;
        }
        --repeats_;
        self->recursion = nullptr;
    }
    for (const ParsedOrder& key : parsed.order) {
        const unsigned column = compound_order_column(without_collation(*key.expr), parsed, bound);
        if (error_) return;
        bound.order.push_back(
            {column, key.descending, key.nulls_first, collation_of(*key.expr, bound.columns[column])});
    }
}

void Binder::select(const ParsedSelect& parsed, std::span<const ParsedOrder> order, BoundQuery& bound,
                    Scope* outer) {
    Scope scope{&bound, outer, open_.size()};
    if (!parsed.rows.empty()) {
        if (!order.empty())
            fail_at(order[0].expr->place, fail(ErrorCode::invalid, "VALUES cannot have an ORDER BY"));
        return values(parsed, scope);
    }
    from(parsed.from, scope);
    if (parsed.no_aggregates) scope.no_aggregates = "a change";
    scope.named_windows = parsed.windows;
    scope.allows_windows = !parsed.no_aggregates;
    outputs(parsed.outputs, scope);
    scope.allows_windows = false;
    if (error_) return;
    bound.distinct = parsed.distinct;
    bound.grouped = !parsed.group_by.empty() || !bound.aggregates.empty();
    scope.sees_aliases = true;
    if (parsed.where != nullptr)
        split_conjuncts(condition_in("WHERE", *parsed.where, scope), bound.conditions);
    pass_conditions_to_streams(bound, bound_.queries);

    scope.no_aggregates = "GROUP BY";
    for (const ParsedExpr* key : parsed.group_by) bound.group_by.push_back(group_key(*key, scope));
    scope.no_aggregates = bound.grouped ? "" : "the ORDER BY of a query that does not aggregate";
    if (parsed.having != nullptr) {
        if (!bound.grouped)
            fail_at(parsed.having->place, fail(ErrorCode::invalid, "HAVING needs GROUP BY or an aggregate"));
        split_conjuncts(as_number(expr(*parsed.having, scope)), bound.having);
    }
    scope.allows_windows = true;
    for (const ParsedOrder& key : order) bound.order.push_back(sort_key(key, scope));
    if (std::max(bound.group_by.size(), order.size()) > max_outputs) {
        fail_at(parsed.place,
                fail(ErrorCode::limit, "GROUP BY and ORDER BY have at most {} terms", max_outputs));
    }
    if (error_) return;
    for (std::vector<Expr*>* list : {&bound.outputs, &bound.having, &scope.window_inputs}) {
        for (Expr*& value : *list) value = bound.grouped ? over_groups(value, bound) : value;
    }
    if (!scope.windows.empty()) put_windows_between(scope);
}

Expr* Binder::group_key(const ParsedExpr& parsed, Scope& scope) {
    if (const std::optional<unsigned> position =
            ordinal(without_collation(parsed), scope.outputs.size(), "GROUP BY"))
        return collated(output_expr(scope.outputs[*position], scope),
                        collation_of(parsed, scope.query->columns[*position]));
    Expr* key = expr(parsed, scope);
    return collated(key, key->collating.kind);
}

void Binder::values(const ParsedSelect& parsed, Scope& scope) {
    BoundQuery& bound = *scope.query;
    bound.kind = BoundQuery::Kind::values;
    for (std::size_t i = 0; i < parsed.rows[0].size(); ++i)
        bound.columns.push_back({fmt::format("column{}", i + 1)});
    for (const std::vector<const ParsedExpr*>& row : parsed.rows) {
        for (std::size_t i = 0; i < row.size(); ++i) {
            bound.outputs.push_back(expr_in("VALUES", *row[i], scope));
            bound.columns[i].traits = either(bound.columns[i].traits, bound.outputs.back()->traits);
        }
    }
}

void Binder::outputs(std::span<const ParsedOutput> parsed, Scope& scope) {
    for (const ParsedOutput& output : parsed) {
        if (output.expr != nullptr) {
            std::string name(output.alias ? output.alias.text : output.place);
            if (!output.alias && output.expr->kind == ParsedExpr::Kind::column) {
                const std::optional<Found> found = find(scope, *output.expr);
                name = found ? name_of(scope, *found) : output.expr->name.text;
            }
            add_output(scope, {output.expr, {}, output.alias}, std::move(name));
        } else {
            const std::size_t before = scope.outputs.size();
            for (unsigned source = 0; source < scope.ranges.size(); ++source) {
                if (output.table && !same_name(scope.ranges[source].name, output.table.text)) continue;
                note_qualifier(scope.ranges[source], output.table);
                each_column(scope, source, [&](Found found, std::string_view name, bool hidden) {
                    if (hidden || (!output.table && is_merged(scope.ranges[source], name))) return;
                    found.is_qualified = bool(output.table);
                    add_output(scope, {nullptr, found, {}}, std::string(name));
                });
            }
            if (scope.outputs.size() == before)
                fail_at(output.place, fail(ErrorCode::not_found, "{} matches no column", output.place));
        }
        if (scope.outputs.size() > max_outputs)
            fail_at(output.place, fail(ErrorCode::limit, "a query has at most {} columns", max_outputs));
        if (error_) return;
    }
}

void Binder::add_output(Scope& scope, Output output, std::string name) {
    Expr* bound = output_expr(output, scope);
    scope.query->outputs.push_back(bound);
    scope.query->columns.push_back(
        {std::move(name), bound->affinity, bound->traits, false, bound->collating});
    scope.outputs.push_back(std::move(output));
}

Expr* Binder::output_expr(const Output& output, Scope& scope) {
    if (output.expr == nullptr) return column_expr(scope, output.found);
    const bool before = std::exchange(scope.sees_aliases, false);
    Expr* bound = expr(*output.expr, scope);
    scope.sees_aliases = before;
    return bound;
}

/// The output that a term such as the 2 in ORDER BY 2 stands for.
std::optional<unsigned> Binder::ordinal(const ParsedExpr& parsed, std::size_t count,
                                        std::string_view clause) {
    if (parsed.kind == ParsedExpr::Kind::plus) return ordinal(*parsed.args[0], count, clause);
    if (parsed.kind != ParsedExpr::Kind::literal || parsed.value.type() != ValueType::integer)
        return std::nullopt;
    const std::int64_t position = parsed.value.as_integer();
    if (position >= 1 && std::cmp_less_equal(position, count)) return static_cast<unsigned>(position) - 1;
    fail_at(parsed.place, fail(ErrorCode::invalid, "{} {} is not among the query's columns, 1 to {}", clause,
                               position, count));
    return std::nullopt;
}

/// The output that a term of ORDER BY gives by its number or its name.
std::optional<unsigned> Binder::output_named(const ParsedExpr& parsed, Scope& scope) {
    if (const std::optional<unsigned> position = ordinal(parsed, scope.outputs.size(), "ORDER BY"))
        return *position;
    for (unsigned i = 0; parsed.kind == ParsedExpr::Kind::column && !parsed.table && i < scope.outputs.size();
         ++i) {
        const Output& output = scope.outputs[i];
        if ((!output.alias && output.expr != nullptr) ||
            !same_name(scope.query->columns[i].name, parsed.name.text))
            continue;
        if (output.expr == nullptr) note_column(scope, output.found, parsed);
        return i;
    }
    return std::nullopt;
}

SortKey Binder::sort_key(const ParsedOrder& parsed, Scope& scope) {
    if (const std::optional<unsigned> named = output_named(without_collation(*parsed.expr), scope))
        return {*named, parsed.descending, parsed.nulls_first,
                collation_of(*parsed.expr, scope.query->columns[*named])};
    std::vector<Expr*>& outputs = scope.query->outputs;
    Expr* key = expr(*parsed.expr, scope);
    auto found = std::ranges::find_if(
        outputs, [&](const Expr* output) { return !key->varies && same(*output, *key); });
    if (found == outputs.end()) found = outputs.insert(found, key);
    return {static_cast<unsigned>(found - outputs.begin()), parsed.descending, parsed.nulls_first,
            key->collating.kind};
}

unsigned Binder::compound_order_column(const ParsedExpr& parsed, const ParsedQuery& whole,
                                       const BoundQuery& bound) {
    if (const std::optional<unsigned> position = ordinal(parsed, bound.columns.size(), "ORDER BY"))
        return *position;
    if (error_) return 0;
    if (uses_ && parsed.kind == ParsedExpr::Kind::column) note_compound_order(parsed, whole);
    const auto named = [&](const BoundQuery& part) {
        return static_cast<unsigned>(
            std::ranges::find_if(part.columns,
                                 [&](const OutputColumn& column) {
                                     return same_name(column.name, parsed.kind == ParsedExpr::Kind::column
                                                                       ? std::string_view(parsed.name.text)
                                                                       : parsed.place);
                                 }) -
            part.columns.begin());
    };
    if (named(bound) < bound.columns.size()) return named(bound);
    for (const BoundQuery* part : bound.parts) {
        if (named(*part) < bound.columns.size()) return named(*part);
    }
    for (const ParsedSelect& select_part : whole.selects) {
        for (unsigned i = 0; select_part.outputs.size() == bound.columns.size() && i < bound.columns.size();
             ++i) {
            if (same_name(select_part.outputs[i].place, parsed.place)) return i;
        }
    }
    fail_at(parsed.place,
            fail(ErrorCode::invalid, "the ORDER BY of a compound query must name one of its columns"));
    return 0;
}

/// A term of a compound's ORDER BY names whatever the first output of that name does.
void Binder::note_compound_order(const ParsedExpr& parsed, const ParsedQuery& whole) {
    for (const ParsedSelect& part : whole.selects) {
        for (const ParsedOutput& output : part.outputs) {
            if (output.expr == nullptr) continue;
            const Name& name = output.alias ? output.alias : output.expr->name;
            if (!same_name(name.text, parsed.name.text)) continue;
            const auto use = std::ranges::find(*uses_, name.place.data(),
                                               [](const NameUse& known) { return known.place.data(); });
            if (use != uses_->end()) uses_->push_back({parsed.name.place, use->table, use->column});
            return;
        }
    }
}

}  // namespace tabula::detail
