#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "expr/builtins.hpp"
#include "sql/bind/binder.hpp"
#include "sql/bind/session.hpp"

namespace tabula::detail {
namespace {

bool is_numeric(Affinity affinity) { return affinity >= Affinity::numeric; }

/// What SQLite applies to an operand of affinity `own` before comparing it with one of affinity `other`. It
/// applies the same to both, which changes nothing in a value that has been converted already.
Affinity conversion(Affinity own, const ValueTraits& traits, Affinity other) {
    if (is_numeric(own) || is_numeric(other))
        return !is_numeric(own) || traits.unconverted ? Affinity::numeric : Affinity::none;
    const bool as_text = own == Affinity::none
                             ? other == Affinity::text
                             : own == Affinity::text && other == Affinity::none && traits.unconverted;
    return as_text ? Affinity::text : Affinity::none;
}

/// As in SQLite, a compound that stands for a value has the affinity of its last part.
Affinity affinity_as_value(const BoundQuery& query, std::size_t column) {
    return (query.parts.empty() ? query : *query.parts.back()).columns[column].affinity;
}

/// Whether it is a call of distance() whose coordinates are float columns or given values.
bool is_distance_of_floats(const Expr& expr) {
    const auto is_float = [](const Expr* arg) { return arg->traits.floats; };
    const auto is_float_or_given = [](const Expr* arg) {
        return arg->traits.floats || (arg->is_fixed() && arg->affinity == Affinity::none);
    };
    return expr.op == Op::call && is_distance(*expr.function) && expr.args.size() % 2 == 0 &&
           std::ranges::any_of(expr.args, is_float) && std::ranges::all_of(expr.args, is_float_or_given);
}

bool is_flags(const Expr& value) {
    return value.traits.enumeration != nullptr && value.traits.enumeration->flags &&
           !value.traits.several_enums;
}

}  // namespace

std::vector<std::string_view> function_names(Session& session) {
    std::vector<std::string_view> names = names_of_functions_on_rows();
    names.insert(names.end(), {"coalesce", "ifnull", "iif"});
    for (const Function& known : session.functions) names.push_back(known.name);
    for (const std::string_view known : builtin_names()) names.push_back(known);
    return names;
}

Expr* Binder::expr(const ParsedExpr& parsed, Scope& scope) {
    const Nested nested(*this, parsed.place, 1);
    if (error_) return pool_.constant({});
    switch (parsed.kind) {
    case ParsedExpr::Kind::literal: return pool_.constant(Datum::of(parsed.value));
    case ParsedExpr::Kind::parameter: return pool_.parameter(parsed.parameter, std::string(parsed.place));
    case ParsedExpr::Kind::column: return column(parsed, scope);
    case ParsedExpr::Kind::operation: return operation(parsed, scope);
    case ParsedExpr::Kind::plus: return without_affinity(expr(*parsed.args[0], scope));
    case ParsedExpr::Kind::cast: {
        const Affinity affinity =
            parsed.name.text.empty() ? Affinity::numeric : affinity_of(parsed.name.text);
        Expr* value = expr(*parsed.args[0], scope);
        Expr* cast = pool_.make(Op::cast, {is_numeric(affinity) ? as_number(value) : value});
        cast->affinity = affinity;
        cast->collating = value->collating;
        return cast;
    }
    case ParsedExpr::Kind::collate: {
        Expr* value = expr(*parsed.args[0], scope);
        value->collating = {parsed.collation, Collating::Strength::written};
        return value;
    }
    case ParsedExpr::Kind::row:
        return fail_at(
            parsed.place,
            fail(ErrorCode::invalid, "a row value can only be compared, or assigned to a list of columns"));
    case ParsedExpr::Kind::between: return between(parsed, scope);
    case ParsedExpr::Kind::in_list: return in_list(parsed, scope);
    case ParsedExpr::Kind::searched_case: return choose(exprs(parsed.args, scope));
    case ParsedExpr::Kind::simple_case: return simple_case(parsed, scope);
    case ParsedExpr::Kind::call: return call(parsed, scope);
    default: return subquery(parsed, scope);
    }
}

/// Binds an expression of a clause that cannot hold aggregates or window functions.
Expr* Binder::expr_in(std::string_view clause, const ParsedExpr& parsed, Scope& scope) {
    const std::string_view before = std::exchange(scope.no_aggregates, clause);
    const bool allowed_windows = std::exchange(scope.allows_windows, false);
    Expr* bound = expr(parsed, scope);
    scope.allows_windows = allowed_windows;
    scope.no_aggregates = before;
    return bound;
}

Expr* Binder::condition_in(std::string_view clause, const ParsedExpr& parsed, Scope& scope) {
    return as_number(expr_in(clause, parsed, scope));
}

std::vector<Expr*> Binder::exprs(std::span<const ParsedExpr* const> parsed, Scope& scope) {
    std::vector<Expr*> bound;
    bound.reserve(parsed.size());
    for (const ParsedExpr* each : parsed) bound.push_back(expr(*each, scope));
    return bound;
}

Expr* Binder::operation(const ParsedExpr& parsed, Scope& scope) {
    std::vector<Expr*> args = exprs(parsed.args, scope);
    if (parsed.op >= Op::less && parsed.op <= Op::greater_equal) {
        test_range_in_float(args[0], {&args[1], 1});
        test_range_in_float(args[1], {args.data(), 1});
    }
    if (parsed.op >= Op::equal && parsed.op <= Op::is_not) return compare(parsed.op, args[0], args[1]);
    if (parsed.op == Op::concatenate) return pool_.make(parsed.op, std::move(args));
    if (parsed.op >= Op::add && parsed.op <= Op::shift_right) return arithmetic(parsed.op, args[0], args[1]);
    for (Expr*& arg : args) arg = as_number(arg);
    return pool_.make(parsed.op, std::move(args));
}

/// A text that is given beside an enum may name one of its enumerators, as in `effects | 'wet' | 'cold'`.
Expr* Binder::arithmetic(Op op, Expr* a, Expr* b) {
    const auto enum_in = [](const Expr* value) {
        return value->traits.enumeration != nullptr ? value->traits.enumeration : value->traits.computed_from;
    };
    const Column* enumeration = enum_in(a) != nullptr ? enum_in(a) : enum_in(b);
    const auto number = [&](Expr* value) {
        return as_number(enumeration != nullptr ? with_names_of(*enumeration, value) : value);
    };
    Expr* result = pool_.make(op, {number(a), number(b)});
    result->traits.computed_from = enumeration;
    return result;
}

/// Reads the given texts in `value` as names, also in `~'wet'` and `('wet' | 'cold')`. One that names no flag
/// is an error.
Expr* Binder::with_names_of(const Column& enumeration, Expr* value) {
    if (value->op == Op::constant ? value->value.type == ValueType::text
                                  : value->op == Op::parameter && value->traits.enumeration == nullptr)
        return pool_.number_of_name(enumeration.flags ? Op::enumerator : Op::enum_number, value, enumeration);
    if (value->traits.computed_from == nullptr &&
        (value->op == Op::bit_not || value->op == Op::bit_and || value->op == Op::bit_or)) {
        for (Expr*& arg : value->args) arg = with_names_of(enumeration, arg);
    }
    return value;
}

Expr* Binder::between(const ParsedExpr& parsed, Scope& scope) {
    std::vector<Expr*> args = exprs(parsed.args, scope);
    test_range_in_float(args[0], std::span(args).subspan(1));
    return reuse(args[0], [&](FunctionRef<Expr*()> value) {
        return pool_.make(Op::all, {compare(Op::greater_equal, value(), args[1]),
                                    compare(Op::less_equal, value(), args[2])});
    });
}

/// If `measure` is a distance between points of floats, makes its comparison with the radii the test that a
/// typed query makes. One distance is compared with another as it is, so that each equals itself.
void Binder::test_range_in_float(Expr* measure, std::span<Expr*> radii) {
    if (!is_distance_of_floats(*measure) ||
        std::ranges::any_of(radii, [](const Expr* radius) { return radius->traits.from_distance; }))
        return;
    measure->function = &float_distance(measure->args.size() / 2);
    for (Expr*& arg : measure->args) {
        if (!arg->traits.floats) arg = pool_.make(Op::narrow, {arg});
    }
    for (Expr*& radius : radii) {
        if (radius->traits.floats) continue;
        if (radius->is_leaf() && radius->op != Op::constant) {
            measure->args.push_back(pool_.clone(*radius));
            inherit(*measure);
        }
        Expr* narrowed = pool_.make(Op::narrow, {radius});
        narrowed->affinity = radius->affinity;
        narrowed->traits = radius->traits;
        radius = narrowed;
    }
}

Expr* Binder::as_number(Expr* value) {
    const Column* enumeration = value->traits.enumeration;
    if (enumeration == nullptr) return value;
    if (value->traits.several_enums) {
        return fail_at(
            {}, fail(ErrorCode::mismatch,
                     "{} mixes different enums, so its names have no numbers; CAST each to INTEGER first",
                     abbreviate(to_string(*value))));
    }
    if (value->op != Op::column || !value->column->is_enum())
        return pool_.number_of_name(Op::enum_number, value, *enumeration);
    Expr* number = pool_.clone(*value);
    number->raw = true;
    number->traits = {};
    return number;
}

/// WHEN, THEN, ..., ELSE
Expr* Binder::choose(std::vector<Expr*> args) {
    ValueTraits results = args.back()->traits;
    for (std::size_t i = 0; i + 1 < args.size(); i += 2) {
        args[i] = as_number(args[i]);
        results = either(results, args[i + 1]->traits);
    }
    Expr* chosen = pool_.make(Op::choose, std::move(args));
    chosen->traits = results;
    return chosen;
}

/// Says of an expression such as coalesce(...) that its value is always one of its arguments'.
Expr* Binder::one_of_its_arguments(Expr* expr) {
    if (!expr->args.empty()) expr->traits = expr->args[0]->traits;
    for (const Expr* arg : expr->args) expr->traits = either(expr->traits, arg->traits);
    return expr;
}

Expr* Binder::compare(Op op, Expr* a, Expr* b) {
    // Flags are equal whatever the order of their names.
    if ((op < Op::less || op > Op::greater_equal) && is_flags(*a) != is_flags(*b)) {
        Expr*& flags = is_flags(*a) ? a : b;
        Expr*& other = is_flags(*a) ? b : a;
        other = pool_.number_of_name(Op::enum_number, other, *flags->traits.enumeration);
        flags = as_number(flags);
        return pool_.make(op, {a, b});
    }
    const Collation collation = stronger(a->collating, b->collating).kind;
    const auto prepare = [&](Expr* own, const Expr* other) {
        // SQLite stores the rows of a compound in FROM as their column's type before it joins them.
        const bool is_text = own->op == Op::field && own->affinity == Affinity::text &&
                             own->traits.unconverted && !is_numeric(other->affinity);
        const Affinity affinity =
            is_text ? Affinity::text : conversion(own->affinity, own->traits, other->affinity);
        return collated(pool_.comparable(converted(own, affinity), *other), collation);
    };
    return pool_.make(op, {prepare(a, b), prepare(b, a)});
}

Expr* Binder::collated(Expr* value, Collation collation) {
    if (collation == Collation::binary) return value;
    Expr* key = pool_.make(Op::call, {value});
    key->function = &key_function(collation);
    return key;
}

Expr* Binder::converted(Expr* value, Affinity affinity) {
    const bool unchanged =
        value->op == Op::constant &&
        (affinity == Affinity::text ? !value->value.is_number() : value->value.type != ValueType::text);
    if (affinity == Affinity::none || unchanged) return value;
    Expr* result = pool_.make(Op::convert, {value});
    result->affinity = affinity;
    return result;
}

Expr* Binder::without_affinity(Expr* value) {
    if (value->affinity == Affinity::none) return value;
    Expr* plain = one_of_its_arguments(pool_.make(Op::coalesce, {value}));
    plain->collating = value->collating;
    return plain;
}

/// Lets `body` use a value any number of times, while it is computed once.
Expr* Binder::reuse(Expr* value, FunctionRef<Expr*(FunctionRef<Expr*()>)> body) {
    if (value->is_leaf()) return body([&] { return pool_.clone(*value); });
    Expr* let = pool_.make(Op::let, {value});
    let->args.push_back(body([&] {
        Expr* held = pool_.make(Op::held);
        held->holder = let;
        held->affinity = value->affinity;
        held->collating = value->collating;
        held->traits = value->traits;
        held->varies = true;
        return held;
    }));
    let->traits = let->args[1]->traits;
    inherit(*let);
    return let;
}

Expr* Binder::in_list(const ParsedExpr& parsed, Scope& scope) {
    constexpr std::size_t longest_compared = 8;
    std::vector<Expr*> items = exprs(parsed.args, scope);
    Expr* sought = items.front();
    items.erase(items.begin());
    if (items.empty()) return pool_.constant(Datum::boolean(false));
    if (items.size() > longest_compared && !bound_.is_check && !is_flags(*sought) &&
        std::ranges::all_of(items, [](const Expr* item) { return item->op == Op::constant; })) {
        BoundQuery* list = open();
        list->kind = BoundQuery::Kind::values;
        list->columns.resize(1);
        for (Expr* item : items) list->outputs.push_back(pool_.comparable(item, *sought));
        return subquery_expr({BoundSubquery::Kind::in, close(list), {}}, {}, {&sought, 1});
    }
    return reuse(sought, [&](FunctionRef<Expr*()> value) {
        for (Expr*& item : items) {
            if (items.size() > 1) item->collating = {};
            item = compare(Op::equal, value(), without_affinity(item));
        }
        return items.size() == 1 ? items[0] : pool_.make(Op::any, items);
    });
}

Expr* Binder::simple_case(const ParsedExpr& parsed, Scope& scope) {
    return reuse(expr(*parsed.args[0], scope), [&](FunctionRef<Expr*()> value) {
        std::vector<Expr*> args = exprs(std::span(parsed.args).subspan(1), scope);
        for (std::size_t i = 0; i + 1 < args.size(); i += 2) args[i] = compare(Op::equal, value(), args[i]);
        return choose(std::move(args));
    });
}

Expr* Binder::subquery(const ParsedExpr& parsed, Scope& scope) {
    const std::vector<Expr*> sought = exprs(parsed.args, scope);
    const bool varied = std::exchange(seen_.varies, false);
    std::vector<Capture> captures;
    std::vector<Capture>* const before = std::exchange(scope.captures, &captures);
    ++repeats_;
    BoundQuery* inner = query(*parsed.query, &scope);
    --repeats_;
    scope.captures = before;
    if (error_) return pool_.constant({});
    if (seen_.varies && parsed.width > 1) {
        return fail_at(parsed.place, fail(ErrorCode::invalid,
                                          "a subquery that gives a row value runs once for each of its "
                                          "columns, so it cannot call random() or the game's functions"));
    }
    seen_.varies = seen_.varies || varied;
    const std::size_t width = sought.empty() ? parsed.width : sought.size();
    if (parsed.kind != ParsedExpr::Kind::exists && inner->columns.size() != width) {
        return fail_at(parsed.place, fail(ErrorCode::invalid, "this subquery must give {}, not {}",
                                          width == 1 ? "one column" : fmt::format("{} columns", width),
                                          inner->columns.size()));
    }
    BoundSubquery bound{BoundSubquery::Kind::scalar, inner, {}, {}, parsed.part};
    if (parsed.kind != ParsedExpr::Kind::scalar_query)
        bound.kind = !sought.empty() ? BoundSubquery::Kind::in : BoundSubquery::Kind::exists;
    inner->any_order = bound.kind != BoundSubquery::Kind::scalar && inner->limit == nullptr;
    std::vector<Expr*> args;
    for (const Capture& captured : captures) {
        bound.captures.push_back(captured.parameter);
        args.push_back(captured.value);
    }
    return subquery_expr(std::move(bound), std::move(args), sought);
}

Expr* Binder::subquery_expr(BoundSubquery bound, std::vector<Expr*> args, std::span<Expr* const> sought) {
    const std::size_t index = bound_.subqueries.size();
    std::string label =
        fmt::format("{}subquery {}", bound.kind == BoundSubquery::Kind::exists ? "EXISTS " : "", index + 1);
    for (std::size_t i = 0; i < sought.size(); ++i) {
        Expr* const value = sought[i];
        const OutputColumn& column = bound.query->columns[i];
        const Affinity inner = affinity_as_value(*bound.query, i);
        const Collation collation = stronger(value->collating, column.collating).kind;
        bound.conversions.emplace_back(conversion(inner, column.traits, value->affinity), collation);
        args.push_back(
            collated(converted(value, conversion(value->affinity, value->traits, inner)), collation));
    }
    if (!sought.empty()) label = fmt::format("{} IN {}", abbreviate(to_string(sought, ", ")), label);
    Expr* result = pool_.make(Op::subquery, std::move(args));
    result->index = static_cast<unsigned>(index);
    result->label = std::move(label);
    result->is_membership = sought.size() == 1;
    if (bound.kind == BoundSubquery::Kind::scalar) {
        result->affinity = affinity_as_value(*bound.query, bound.column);
        result->traits = bound.query->columns[bound.column].traits;
    }
    bound_.subqueries.push_back(std::move(bound));
    return result;
}

bool Binder::check_arity(const ParsedExpr& parsed, std::size_t fewest, std::size_t most) {
    const std::size_t given = parsed.args.size();
    if (given >= fewest && given <= most) return true;
    const std::string_view bound = fewest == most ? "" : given < fewest ? "at least " : "at most ";
    const std::size_t count = given < fewest ? fewest : most;
    fail_at(parsed.place, fail(ErrorCode::invalid, "{}() takes {}{} argument{}, not {}", parsed.name.text,
                               bound, count, count == 1 ? "" : "s", given));
    return false;
}

const Function* Binder::find_function(const std::string& name) const {
    const auto& functions = session_.functions;
    const auto found = std::find_if(functions.rbegin(), functions.rend(),
                                    [&](const Function& function) { return function.name == name; });
    return found != functions.rend() ? &*found : find_builtin(name);
}

/// The JSON text of a value, or NULL. What a JSON function or json_each gives as JSON is not quoted again.
Expr* Binder::as_json(Expr* value, const Scope& scope) {
    if (value->op == Op::call && giving_json(*value->function) != nullptr) {
        value->function = giving_json(*value->function);
        return value;
    }
    if (value->op == Op::coalesce || value->op == Op::choose || value->op == Op::let) {
        for (std::size_t i = 0; i < value->args.size(); ++i) {
            const bool is_result = value->op == Op::coalesce || i % 2 == 1 || i + 1 == value->args.size();
            if (is_result) value->args[i] = as_json(value->args[i], scope);
        }
        return value;
    }
    Expr* quoted = pool_.make(Op::call, {value});
    quoted->function = &json_of_value();
    const bool is_of_json_each = value->op == Op::field && scope.query->sources[value->source].query->kind ==
                                                               BoundQuery::Kind::json_each;
    if (!is_of_json_each || json_each_columns[value->index] != "value") return quoted;
    Expr* container = pool_.clone(*value);
    container->index = std::size(json_each_columns) - 1;
    return pool_.make(Op::coalesce, {container, quoted});
}

Expr* Binder::call(const ParsedExpr& parsed, Scope& scope) {
    if (Expr* const on_rows = call_on_rows(parsed, scope)) return on_rows;
    const std::string name = lower(parsed.name.text);
    const Function* function = find_function(name);
    if (name == "coalesce" || name == "ifnull") {
        check_arity(parsed, 2, name == "ifnull" ? 2 : Function::any_count);
        return one_of_its_arguments(pool_.make(Op::coalesce, exprs(parsed.args, scope)));
    }
    if (name == "iif") {
        return check_arity(parsed, 3, 3) ? choose(exprs(parsed.args, scope)) : pool_.constant({});
    }
    if (function == nullptr && uses_) {
        exprs(parsed.args, scope);
        return pool_.constant({});
    }
    if (function == nullptr) {
        return fail_at(parsed.name.place,
                       fail(ErrorCode::not_found, "no function {}{}", quote(abbreviate(parsed.name.text)),
                            suggest(name, function_names(session_))));
    }
    check_arity(parsed, function->fewest_args, function->most_args);
    std::vector<Expr*> args = exprs(parsed.args, scope);
    if (takes_numbers(*function)) {
        for (Expr*& arg : args) arg = as_number(arg);
    }
    for (std::size_t i = 0; i < args.size(); ++i) {
        if (puts_into_json(*function, i)) args[i] = as_json(args[i], scope);
    }
    if (gives_an_argument(*function) &&
        std::ranges::any_of(args, [](const Expr* arg) { return arg->collating.kind != Collation::binary; }))
        return fail_at(parsed.place,
                       fail(ErrorCode::invalid, "{}() compares bytes, and takes no COLLATE; use CASE", name));
    Expr* result = pool_.make(Op::call, std::move(args));
    result->function = function;
    result->varies = result->varies || function->varies;
    seen_.varies = seen_.varies || function->varies;
    result->traits.from_distance = result->traits.from_distance || is_distance(*function);
    return gives_an_argument(*function) ? one_of_its_arguments(result) : result;
}

}  // namespace tabula::detail
