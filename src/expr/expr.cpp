#include "expr/expr.hpp"

#include <algorithm>

#include "expr/builtins.hpp"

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

bool is_infix(Op op) { return op >= Op::add && op <= Op::any; }
bool is_implicit(Op op) { return op >= Op::convert && op <= Op::referred; }

/// It recurses as deep as the expression, so it appends to one text and keeps its frames small.
class ExprWriter {
public:
    std::string text;

    void write(const Expr& expr) {
        if (is_implicit(expr.op)) return write(*expr.args[0]);
        switch (expr.op) {
        case Op::constant: text += describe(expr.value); return;
        case Op::held: text += "it"; return;
        case Op::let: operand("", *expr.args[1]); return operand(" where it is ", *expr.args[0]);
        case Op::negate: return operand("-", *expr.args[0]);
        case Op::logical_not: return operand("NOT ", *expr.args[0]);
        case Op::bit_not: return operand("~", *expr.args[0]);
        case Op::cast:
            after("CAST(", *expr.args[0]);
            text.append(" AS ").append(affinity_name(expr.affinity)).append(")");
            return;
        case Op::choose: return choice(expr);
        case Op::coalesce:
            return expr.args.size() == 1 ? operand("+", *expr.args[0]) : call("coalesce", expr.args);
        case Op::call: return written_call(expr);
        case Op::square_distance: return call("distance", expr.args);
        case Op::in_range:
            call("distance", std::span(expr.args).first(expr.args.size() - 1));
            return operand(" <= ", *expr.args.back());
        default: break;
        }
        if (!is_infix(expr.op)) {
            text += expr.label;
            return;
        }
        for (std::size_t i = 0; i < expr.args.size(); ++i)
            operand(i == 0 ? "" : symbol(expr.op), *expr.args[i]);
    }

    void list(std::span<Expr* const> exprs, std::string_view separator) {
        for (std::size_t i = 0; i < exprs.size(); ++i) {
            const std::string_view before = i == 0 ? "" : separator;
            const bool ambiguous = exprs[i]->op == Op::any && exprs.size() > 1;
            ambiguous ? operand(before, *exprs[i]) : after(before, *exprs[i]);
        }
    }

private:
    void after(std::string_view words, const Expr& expr) {
        text += words;
        write(expr);
    }

    /// In brackets, if it has operands of its own.
    void operand(std::string_view words, const Expr& expr) {
        if (is_implicit(expr.op)) return operand(words, *expr.args[0]);
        if (!is_infix(expr.op) && expr.op != Op::let) return after(words, expr);
        text += words;
        after("(", expr);
        text += ')';
    }

    void call(std::string_view name, std::span<Expr* const> args) {
        text.append(name).append("(");
        list(args, ", ");
        text += ')';
    }

    /// Without the radii that the binder adds to a distance().
    void written_call(const Expr& expr) {
        if (expr.function->is_operator()) {
            operand("", *expr.args[0]);
            return operand(expr.function->name, *expr.args[1]);
        }
        const std::size_t axes = axes_of_distance(*expr.function, expr.args.size());
        call(expr.function->name, std::span(expr.args).first(axes != 0 ? 2 * axes : expr.args.size()));
    }

    void choice(const Expr& expr) {
        text += "CASE";
        for (std::size_t i = 0; i + 1 < expr.args.size(); i += 2) {
            after(" WHEN ", *expr.args[i]);
            after(" THEN ", *expr.args[i + 1]);
        }
        after(" ELSE ", *expr.args.back());
        text += " END";
    }
};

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
        if (arg->collating.strength == Collating::Strength::written)
            expr.collating = stronger(expr.collating, arg->collating);
        expr.varies = expr.varies || arg->varies;
        expr.traits.from_distance = expr.traits.from_distance || arg->traits.from_distance;
    }
}

Expr* ExprPool::make(Op op, std::vector<Expr*> args) {
    Expr& expr = nodes_.emplace_back();
    expr.number = static_cast<unsigned>(nodes_.size()) - 1;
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

bool ExprPool::calls_varying_function() const {
    return std::ranges::any_of(nodes_,
                               [](const Expr& node) { return node.op == Op::call && node.function->varies; });
}

Expr* ExprPool::clone(const Expr& leaf) {
    Expr* copy = make(leaf.op);
    copy->affinity = leaf.affinity;
    copy->collating = leaf.collating;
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
    ExprWriter writer;
    writer.write(expr);
    return std::move(writer.text);
}

std::string to_string(std::span<Expr* const> exprs, std::string_view separator) {
    ExprWriter writer;
    writer.list(exprs, separator);
    return std::move(writer.text);
}

}  // namespace tabula::detail
