// Functions of many rows: aggregates, and window functions.
//
// Each is bound as a placeholder. When its SELECT is complete, the outputs are rewritten to read the groups,
// and then the rows that the windows give.
#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "sql/bind/binder.hpp"
#include "sql/parse/limits.hpp"

namespace tabula::detail {
namespace {

struct NamedAggregate {
    std::string_view name;
    AggregateKind kind;
    std::size_t most_args;
};

constexpr NamedAggregate aggregates[] = {{"count", AggregateKind::count, 1},
                                         {"sum", AggregateKind::sum, 1},
                                         {"total", AggregateKind::total, 1},
                                         {"avg", AggregateKind::average, 1},
                                         {"min", AggregateKind::minimum, 1},
                                         {"max", AggregateKind::maximum, 1},
                                         {"group_concat", AggregateKind::concatenation, 2}};

struct NamedWindowFunction {
    std::string_view name;
    WindowCall::Kind kind;
    std::size_t fewest_args;
    std::size_t most_args;
};

constexpr NamedWindowFunction window_functions[] = {{"row_number", WindowCall::Kind::row_number, 0, 0},
                                                    {"rank", WindowCall::Kind::rank, 0, 0},
                                                    {"dense_rank", WindowCall::Kind::dense_rank, 0, 0},
                                                    {"percent_rank", WindowCall::Kind::percent_rank, 0, 0},
                                                    {"cume_dist", WindowCall::Kind::cume_dist, 0, 0},
                                                    {"ntile", WindowCall::Kind::ntile, 1, 1},
                                                    {"lag", WindowCall::Kind::lag, 1, 3},
                                                    {"lead", WindowCall::Kind::lead, 1, 3},
                                                    {"first_value", WindowCall::Kind::first_value, 1, 1},
                                                    {"last_value", WindowCall::Kind::last_value, 1, 1},
                                                    {"nth_value", WindowCall::Kind::nth_value, 2, 2}};

bool is_extreme(AggregateKind kind) {
    return kind == AggregateKind::minimum || kind == AggregateKind::maximum;
}

/// Its place in the list, to which it is added unless it is there.
unsigned place_among(std::vector<Expr*>& list, Expr* value) {
    const auto found =
        std::ranges::find_if(list, [&](const Expr* known) { return !value->varies && same(*known, *value); });
    const auto place = static_cast<unsigned>(found - list.begin());
    if (found == list.end()) list.push_back(value);
    return place;
}

}  // namespace

std::vector<std::string_view> names_of_functions_on_rows() {
    std::vector<std::string_view> names;
    for (const NamedAggregate& known : aggregates) names.push_back(known.name);
    for (const NamedWindowFunction& known : window_functions) names.push_back(known.name);
    return names;
}

Expr* Binder::call_on_rows(const ParsedExpr& parsed, Scope& scope) {
    const std::string name = lower(parsed.name.text);
    const bool is_scalar = find_function(name) != nullptr;
    const NamedAggregate* named = std::ranges::find(aggregates, name, &NamedAggregate::name);
    if (named != std::end(aggregates) && (!is_scalar || parsed.args.size() < 2)) {
        if (!check_arity(parsed, name == "count" ? 0 : 1, parsed.distinct ? 1 : named->most_args))
            return pool_.constant({});
        return parsed.window != nullptr
                   ? window_call(parsed, {WindowCall::Kind::aggregate, named->kind}, scope)
                   : aggregate(parsed, named->kind, scope);
    }
    if (parsed.filter != nullptr)
        return fail_at(parsed.place, fail(ErrorCode::invalid, "only an aggregate can have a FILTER"));
    const NamedWindowFunction* windowed =
        std::ranges::find(window_functions, name, &NamedWindowFunction::name);
    const bool is_window_function = windowed != std::end(window_functions);
    if (parsed.window == nullptr) {
        if (is_scalar || !is_window_function) return nullptr;
        return fail_at(parsed.place, fail(ErrorCode::invalid, "{}() needs OVER (...)", name));
    }
    if (!is_window_function) {
        return fail_at(parsed.name.place, fail(ErrorCode::not_found, "no window function {}{}",
                                               quote(abbreviate(parsed.name.text)),
                                               suggest(name, names_of_functions_on_rows())));
    }
    return check_arity(parsed, windowed->fewest_args, windowed->most_args)
               ? window_call(parsed, {windowed->kind}, scope)
               : pool_.constant({});
}

/// An aggregate's arguments. Each aggregate passes over NULL, so that is what a FILTER makes of the first.
std::vector<Expr*> Binder::aggregated(const ParsedExpr& parsed, AggregateKind kind, Scope& scope) {
    const auto bind_inside = [&](const ParsedExpr& arg) {
        return parsed.window != nullptr ? expr(arg, scope) : expr_in("another aggregate", arg, scope);
    };
    std::vector<Expr*> args;
    for (const ParsedExpr* arg : parsed.args) {
        Expr* value = bind_inside(*arg);
        args.push_back(kind >= AggregateKind::sum && kind <= AggregateKind::average ? as_number(value)
                                                                                    : value);
    }
    if (args.empty() && (parsed.filter != nullptr || parsed.window != nullptr))
        args.push_back(pool_.constant(Datum::integer(1)));
    if (parsed.filter == nullptr) return args;
    const Collating collating = args[0]->collating;
    args[0] = choose({bind_inside(*parsed.filter), args[0], pool_.constant({})});
    args[0]->collating = collating;
    return args;
}

Expr* Binder::aggregate(const ParsedExpr& parsed, AggregateKind kind, Scope& scope) {
    if (!scope.no_aggregates.empty()) {
        return fail_at(parsed.place,
                       fail(ErrorCode::invalid, "an aggregate cannot be used in {}", scope.no_aggregates));
    }
    Aggregate wanted{kind, parsed.distinct, aggregated(parsed, kind, scope), abbreviate(parsed.place)};
    const Expr* const first = wanted.args.empty() ? nullptr : wanted.args[0];
    if (first == nullptr) wanted.kind = AggregateKind::count_rows;
    if (first != nullptr) wanted.collation = first->collating.kind;
    std::vector<Aggregate>& known = scope.query->aggregates;
    auto found = std::ranges::find_if(known, [&](const Aggregate& other) {
        return other.kind == wanted.kind && other.distinct == wanted.distinct &&
               other.collation == wanted.collation &&
               std::ranges::equal(other.args, wanted.args,
                                  [](const Expr* a, const Expr* b) { return same(*a, *b); });
    });
    if (found == known.end()) found = known.insert(found, std::move(wanted));
    Expr* result = pool_.field(0, static_cast<unsigned>(found - known.begin()), Affinity::none, found->label);
    result->op = Op::aggregate;
    if (first == nullptr) return result;
    result->traits.from_distance = first->traits.from_distance;
    if (is_extreme(kind)) result->traits = first->traits;
    if (first->collating.strength == Collating::Strength::written) result->collating = first->collating;
    return result;
}

Expr* Binder::window_call(const ParsedExpr& parsed, WindowCall call, Scope& scope) {
    using Kind = WindowCall::Kind;
    if (!scope.allows_windows)
        return fail_at(parsed.place, fail(ErrorCode::invalid,
                                          "a window function can be used only in a query's columns and its "
                                          "ORDER BY; to test one, put it in a subquery"));
    if (parsed.distinct)
        return fail_at(parsed.place, fail(ErrorCode::invalid, "a window function cannot have DISTINCT"));
    if (scope.windows.size() == max_outputs)
        return fail_at(parsed.place,
                       fail(ErrorCode::limit, "a query has at most {} window functions", max_outputs));
    scope.allows_windows = false;
    const std::vector<Expr*> args =
        call.kind == Kind::aggregate ? aggregated(parsed, call.aggregate, scope) : exprs(parsed.args, scope);
    for (Expr* arg : args) call.args.push_back(place_among(scope.window_inputs, arg));
    bind_window(whole_window(*parsed.window, scope.named_windows), call, scope);
    scope.allows_windows = true;

    call.label = abbreviate(parsed.place);
    Expr* result = pool_.field(0, static_cast<unsigned>(scope.windows.size()), Affinity::none, call.label);
    result->op = Op::window;
    if (call.kind == Kind::aggregate ? is_extreme(call.aggregate) : call.kind >= Kind::lag) {
        call.collation = args[0]->collating.kind;
        result->traits = args.size() == 3 ? either(args[0]->traits, args[2]->traits) : args[0]->traits;
    }
    scope.windows.push_back(std::move(call));
    return result;
}

/// With what it takes from the windows that it names.
ParsedWindow Binder::whole_window(const ParsedWindow& parsed, std::span<const ParsedWindow* const> named) {
    ParsedWindow whole = parsed;
    while (whole.base && !error_) {
        const Name wanted = whole.base;
        while (!named.empty() && !same_name(named.back()->name.text, wanted.text))
            named = named.first(named.size() - 1);
        if (named.empty()) {
            fail_at(wanted.place, fail(ErrorCode::not_found, "no window {}", quote(abbreviate(wanted.text))));
            break;
        }
        const ParsedWindow& base = *named.back();
        named = named.first(named.size() - 1);
        // Only `OVER name`, which has no brackets, may take a frame.
        if (!whole.partition.empty() || (!whole.order.empty() && !base.order.empty()) ||
            (base.frame && !whole.place.empty()))
            fail_at(wanted.place, fail(ErrorCode::invalid,
                                       "a window can only add an ORDER BY or a frame to {}, if that has none",
                                       quote(wanted.text)));
        whole.base = base.base;
        whole.place = base.place;
        whole.partition = base.partition;
        if (!base.order.empty()) whole.order = base.order;
        if (base.frame) std::tie(whole.frame, whole.offsets) = std::tie(base.frame, base.offsets);
    }
    return whole;
}

void Binder::bind_window(const ParsedWindow& parsed, WindowCall& call, Scope& scope) {
    const auto add_key = [&](const ParsedOrder& key) {
        Expr* value = expr(*key.expr, scope);
        call.keys.push_back({place_among(scope.window_inputs, value), key.descending, key.nulls_first,
                             value->collating.kind});
    };
    for (const ParsedExpr* key : parsed.partition) add_key({key, false, true});
    call.partition_keys = call.keys.size();
    std::ranges::for_each(parsed.order, add_key);
    call.frame = parsed.frame.value_or(WindowFrame{});
    for (std::size_t side = 0; side < 2; ++side) {
        if (parsed.offsets[side] == nullptr) continue;
        Scope nothing{scope.query, nullptr, open_.size()};
        call.offsets[side] = expr_in("a frame", *parsed.offsets[side], nothing);
        if (call.frame.unit == WindowFrame::Unit::range && parsed.order.size() != 1)
            fail_at(
                parsed.offsets[side]->place,
                fail(ErrorCode::invalid, "a RANGE with an offset needs exactly one term in its ORDER BY"));
    }
}

/// Makes an expression over the query's sources into one over its groups.
Expr* Binder::over_groups(Expr* expr, BoundQuery& bound) {
    const auto field = [&](std::size_t index) {
        Expr* made =
            pool_.field(0, static_cast<unsigned>(index), expr->affinity, abbreviate(to_string(*expr)));
        made->traits = expr->traits;
        return made;
    };
    const std::size_t keys = bound.group_by.size();
    if (expr->op == Op::window) return expr;
    if (expr->op == Op::aggregate) return field(keys + expr->index);
    for (std::size_t i = 0; i < keys && expr->sources != 0; ++i) {
        if (same(*expr, *bound.group_by[i])) return field(i);
    }
    if (expr->op == Op::column || expr->op == Op::key || expr->op == Op::field) {
        auto found = std::ranges::find_if(bound.aggregates, [&](const Aggregate& known) {
            return known.kind == AggregateKind::sample && same(*known.args[0], *expr);
        });
        if (found == bound.aggregates.end())
            found = bound.aggregates.insert(found, {AggregateKind::sample, false, {expr}, expr->label});
        return field(keys + static_cast<std::size_t>(found - bound.aggregates.begin()));
    }
    for (Expr*& arg : expr->args) arg = over_groups(arg, bound);
    expr->sources = 0;
    inherit(*expr);
    return expr;
}

/// Makes an expression into one over the rows that the windows give. `results` gets its window functions.
Expr* Binder::over_windows(Expr* expr, Scope& scope, std::vector<Expr*>& results) {
    if (expr->op == Op::window) return results.emplace_back(expr);
    if (expr->op == Op::column || expr->op == Op::key || expr->op == Op::field) {
        Expr* field = pool_.field(0, place_among(scope.window_inputs, expr), expr->affinity, expr->label);
        field->traits = expr->traits;
        return field;
    }
    for (Expr*& arg : expr->args) arg = over_windows(arg, scope, results);
    expr->sources = 0;
    inherit(*expr);
    return expr;
}

/// Moves a SELECT's FROM, WHERE and groups into a query of their own, and has it read their windows instead.
void Binder::put_windows_between(Scope& scope) {
    BoundQuery& outer = *scope.query;
    std::vector<Expr*> results;
    for (Expr*& output : outer.outputs) output = over_windows(output, scope, results);
    if (scope.window_inputs.empty()) scope.window_inputs.push_back(pool_.constant({}));
    for (Expr* result : results) {
        result->op = Op::field;
        result->index += static_cast<unsigned>(scope.window_inputs.size());
    }

    BoundQuery& windows = *open();
    BoundQuery& rows = *open();
    for (BoundQuery* inner : {&windows, &rows}) {
        inner->correlations = outer.correlations;
        inner->reads_changing = outer.reads_changing;
    }
    rows.sources = std::exchange(outer.sources, {});
    rows.conditions = std::exchange(outer.conditions, {});
    rows.grouped = std::exchange(outer.grouped, false);
    rows.group_by = std::exchange(outer.group_by, {});
    rows.aggregates = std::exchange(outer.aggregates, {});
    rows.having = std::exchange(outer.having, {});
    rows.outputs = scope.window_inputs;
    rows.columns.resize(rows.outputs.size());

    windows.kind = BoundQuery::Kind::windows;
    windows.parts = {close(&rows)};
    windows.windows = std::move(scope.windows);
    windows.columns.resize(rows.columns.size() + windows.windows.size());
    Source source;
    source.name = "windows";
    source.query = close(&windows);
    add_source(std::move(source), scope);
}

}  // namespace tabula::detail
