#include "expr/typed_expr.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace tabula::detail {
namespace {

bool is_in(const Column& column, const Node& member) {
    return column.offset >= member.extent && column.offset - member.extent < member.member_size;
}

Error not_a_column(const Schema& schema) {
    return fail(ErrorCode::not_found, "this member is not a column of {}; list it in TABULA_TABLE",
                schema.name);
}

Error several_columns(std::string_view first, std::string_view last) {
    return fail(ErrorCode::invalid,
                "this member stands for the columns {} to {}, and only one has a meaning here; name it as in "
                "col(&Row::member, &Struct::x)",
                first, last);
}

Result<Expr*> only(const Operand& operand) {
    if (operand.size() == 1) return operand[0];
    return several_columns(operand.front()->label, operand.back()->label);
}

/// Beside an enum column, a text stands for the enumerator of that name.
Result<Expr*> beside(Expr* own, const Expr& other, ExprPool& pool) {
    if (other.op != Op::column || !other.column->is_enum()) return own;
    if (own->op == Op::constant) {
        TABULA_LET(number, enum_value(*other.column, own->value));
        return pool.constant(number);
    }
    if (own->op == Op::parameter) return pool.number_of_name(Op::enumerator, own, *other.column);
    const bool is_text = own->op == Op::column && own->column->type == ColumnType::text;
    return is_text ? pool.number_of_name(Op::enum_number, own, *other.column) : own;
}

Result<Expr*> bind_pair(Op op, Expr* a, Expr* b, ExprPool& pool) {
    TABULA_LET(left, beside(a, *b, pool));
    TABULA_LET(right, beside(b, *a, pool));
    if (!is_comparison(op)) return pool.make(op, {left, right});
    return pool.make(op, {pool.comparable(left, *right), pool.comparable(right, *left)});
}

/// Two members of several columns are equal if each pair of columns is.
Result<Expr*> bind_binary(Op op, const Operand& left, const Operand& right, ExprPool& pool) {
    if (left.size() != right.size() || (op != Op::equal && op != Op::not_equal)) {
        TABULA_TRY(only(left).status());
        TABULA_TRY(only(right).status());
    }
    Operand pairs;
    for (std::size_t i = 0; i < left.size(); ++i) {
        TABULA_LET(pair, bind_pair(op, left[i], right[i], pool));
        pairs.push_back(pair);
    }
    return pairs.size() == 1 ? pairs[0] : pool.make(op == Op::equal ? Op::all : Op::any, pairs);
}

}  // namespace

Result<std::vector<const Column*>> columns_of(const Node& node, const Schema& schema) {
    std::vector<const Column*> columns;
    for (const Column& column : schema.columns) {
        if (is_in(column, node)) columns.push_back(&column);
    }
    if (columns.empty()) return not_a_column(schema);
    return columns;
}

Result<const Column*> column_of(const Node& node, const Schema& schema) {
    const Column* first = nullptr;
    const Column* last = nullptr;
    for (const Column& column : schema.columns) {
        if (!is_in(column, node)) continue;
        if (first == nullptr) first = &column;
        last = &column;
    }
    if (first == nullptr) return not_a_column(schema);
    if (first != last) return within(schema.name, several_columns(first->name, last->name));
    return first;
}

Result<Operand> bind_nodes(std::span<const Node> nodes, ExprPool& pool, BindLeaf leaf) {
    constexpr Op ops[] = {Op::column,        Op::constant,  Op::negate, Op::logical_not, Op::add,
                          Op::subtract,      Op::multiply,  Op::divide, Op::remainder,   Op::bit_and,
                          Op::equal,         Op::not_equal, Op::less,   Op::less_equal,  Op::greater,
                          Op::greater_equal, Op::is,        Op::all,    Op::any};
    std::vector<Operand> stack;
    for (const Node& node : nodes) {
        const Op op = ops[static_cast<unsigned>(node.kind)];
        if (node.kind <= Node::Kind::value) {
            TABULA_LET(bound, leaf(node));
            for (Expr* expr : bound) expr->raw = true;
            stack.push_back(std::move(bound));
        } else if (node.kind <= Node::Kind::logical_not) {
            TABULA_LET(operand, only(stack.back()));
            stack.back() = {pool.make(op, {operand})};
        } else {
            const Operand right = std::move(stack.back());
            stack.pop_back();
            TABULA_LET(both, bind_binary(op, stack.back(), right, pool));
            stack.back() = {both};
        }
    }
    return std::move(stack.back());
}

Result<Expr*> bind_condition(std::span<const Node> nodes, ExprPool& pool, BindLeaf leaf) {
    TABULA_LET(bound, bind_nodes(nodes, pool, leaf));
    return only(bound);
}

}  // namespace tabula::detail
