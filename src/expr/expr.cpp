#include "expr/expr.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "expr/function.hpp"

namespace tabula::detail {
namespace {

std::string_view symbol(Op op) {
    constexpr std::string_view symbols[] = {
        " + ", " - ",  " * ", " / ",  " % ", " || ", " & ",  " | ",      " << ",  " >> ",
        " = ", " <> ", " < ", " <= ", " > ", " >= ", " IS ", " IS NOT ", " AND ", " OR "};
    return symbols[static_cast<unsigned>(op) - static_cast<unsigned>(Op::add)];
}

std::string_view affinity_name(Affinity affinity) {
    constexpr std::string_view names[] = {"", "BLOB", "TEXT", "NUMERIC", "INTEGER", "REAL"};
    return names[static_cast<unsigned>(affinity)];
}

std::string operand(const Expr& expr) {
    if (expr.op >= Op::convert && expr.op <= Op::enumerator) return operand(*expr.args[0]);
    const bool infix = (expr.op >= Op::add && expr.op <= Op::any) || expr.op == Op::let;
    return infix ? fmt::format("({})", to_string(expr)) : to_string(expr);
}

std::string case_to_string(const Expr& expr) {
    std::string text = "CASE";
    for (std::size_t i = 0; i + 1 < expr.args.size(); i += 2) {
        text += fmt::format(" WHEN {} THEN {}", to_string(*expr.args[i]), to_string(*expr.args[i + 1]));
    }
    return fmt::format("{} ELSE {} END", text, to_string(*expr.args.back()));
}

}  // namespace

Op mirror(Op op) {
    switch (op) {
    case Op::less: return Op::greater;
    case Op::less_equal: return Op::greater_equal;
    case Op::greater: return Op::less;
    case Op::greater_equal: return Op::less_equal;
    default: return op;
    }
}

ValueTraits either(const ValueTraits& a, const ValueTraits& b) {
    const bool enums_differ = a.enumeration != nullptr && b.enumeration != nullptr &&
                              !same_enumerators(*a.enumeration, *b.enumeration);
    return {a.enumeration != nullptr ? a.enumeration : b.enumeration,
            a.several_enums || b.several_enums || enums_differ, a.floats && b.floats,
            a.from_distance || b.from_distance, a.unconverted || b.unconverted};
}

void inherit(Expr& expr) {
    for (const Expr* arg : expr.args) {
        expr.sources |= arg->sources;
        expr.varies = expr.varies || arg->varies;
        expr.traits.from_distance = expr.traits.from_distance || arg->traits.from_distance;
    }
}

Expr* ExprPool::make(Op op, std::vector<Expr*> args) {
    Expr& expr = nodes_.emplace_back();
    expr.op = op;
    expr.args = std::move(args);
    inherit(expr);
    return &expr;
}

Expr* ExprPool::constant(Datum value) {
    Expr* expr = make(Op::constant);
    expr->value = keep(value, text_);
    return expr;
}

Expr* ExprPool::parameter(unsigned index, std::string label) {
    Expr* expr = make(Op::parameter);
    expr->index = index;
    expr->label = std::move(label);
    return expr;
}

Expr* ExprPool::field(unsigned source, unsigned index, Affinity affinity, std::string label) {
    Expr* expr = make(Op::field);
    expr->source = source;
    expr->sources = source_bit(source);
    expr->index = index;
    expr->affinity = affinity;
    expr->label = std::move(label);
    return expr;
}

Expr* ExprPool::column(unsigned source, const Column& column, std::string label) {
    Expr* expr = field(source, 0, column.affinity(), std::move(label));
    expr->op = Op::column;
    expr->column = &column;
    expr->traits = {.enumeration = column.is_enum() ? &column : nullptr,
                    .floats = column.type == ColumnType::float32};
    return expr;
}

Expr* ExprPool::key(unsigned source, std::string label) {
    Expr* expr = field(source, 0, Affinity::integer, std::move(label));
    expr->op = Op::key;
    return expr;
}

Expr* ExprPool::comparable(Expr* value, const Expr& other) {
    const bool narrows =
        other.op == Op::column && other.column->type == ColumnType::float32 && value->is_fixed();
    return narrows ? make(Op::narrow, {value}) : value;
}

Expr* ExprPool::number_of_name(Op op, Expr* value, const Column& enumeration) {
    Expr* expr = make(op, {value});
    expr->column = &enumeration;
    return expr;
}

Expr* ExprPool::clone(const Expr& leaf) {
    Expr* copy = make(leaf.op);
    copy->affinity = leaf.affinity;
    copy->traits = leaf.traits;
    copy->raw = leaf.raw;
    copy->varies = leaf.varies;
    copy->source = leaf.source;
    copy->index = leaf.index;
    copy->sources = leaf.sources;
    copy->column = leaf.column;
    copy->holder = leaf.holder;
    copy->value = leaf.value;
    copy->label = leaf.label;
    return copy;
}

bool same(const Expr& a, const Expr& b) {
    return a.op == b.op && a.source == b.source && a.index == b.index && a.column == b.column &&
           a.raw == b.raw && a.function == b.function && a.holder == b.holder && a.affinity == b.affinity &&
           a.value.type == b.value.type && compare(a.value, b.value) == 0 &&
           std::ranges::equal(a.args, b.args, [](const Expr* x, const Expr* y) { return same(*x, *y); });
}

void split_conjuncts(Expr* expr, std::vector<Expr*>& conjuncts) {
    if (expr->op != Op::all) return conjuncts.push_back(expr);
    for (Expr* arg : expr->args) split_conjuncts(arg, conjuncts);
}

std::string to_string(const Expr& expr) {
    switch (expr.op) {
    case Op::constant: return describe(expr.value);
    case Op::held: return "it";
    case Op::let: return fmt::format("{} where it is {}", operand(*expr.args[1]), operand(*expr.args[0]));
    case Op::negate: return fmt::format("-{}", operand(*expr.args[0]));
    case Op::logical_not: return fmt::format("NOT {}", operand(*expr.args[0]));
    case Op::bit_not: return fmt::format("~{}", operand(*expr.args[0]));
    case Op::cast:
        return fmt::format("CAST({} AS {})", to_string(*expr.args[0]), affinity_name(expr.affinity));
    case Op::convert:
    case Op::narrow:
    case Op::widen:
    case Op::enum_number:
    case Op::enumerator: return to_string(*expr.args[0]);
    case Op::choose: return case_to_string(expr);
    case Op::coalesce:
        if (expr.args.size() == 1) return fmt::format("+{}", operand(*expr.args[0]));
        return fmt::format("coalesce({})", to_string(expr.args, ", "));
    case Op::call: return fmt::format("{}({})", expr.function->name, to_string(expr.args, ", "));
    default: break;
    }
    if (expr.op < Op::add || expr.op > Op::any) return expr.label;
    std::string text;
    for (const Expr* arg : expr.args) text.append(text.empty() ? "" : symbol(expr.op)).append(operand(*arg));
    return text;
}

std::string to_string(std::span<Expr* const> exprs, std::string_view separator) {
    std::string text;
    for (const Expr* expr : exprs) {
        const bool ambiguous = expr->op == Op::any && exprs.size() > 1;
        text.append(text.empty() ? "" : separator).append(ambiguous ? operand(*expr) : to_string(*expr));
    }
    return text;
}

}  // namespace tabula::detail
