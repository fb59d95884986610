#include "world/typed_expr.hpp"

#include "base/error.hpp"

namespace tabula::detail {

Datum value_of(const Node& node) {
    if (node.type >= ValueType::text) return Datum::text({node.data, node.extent}, node.type);
    return node.type == ValueType::null ? Datum{} : Datum{{.large = node.bits}, 0, node.type};
}

Result<const Column*> column_of(const Node& node, const Schema& schema) {
    for (const Column& column : schema.columns) {
        if (column.offset == node.extent) return &column;
    }
    return fail(ErrorCode::not_found, "this member is not a column of {}; list it in TABULA_TABLE",
                schema.name);
}

Result<Expr*> bind_nodes(std::span<const Node> nodes, ExprPool& pool,
                         FunctionRef<Result<Expr*>(const Node&)> leaf) {
    constexpr Op ops[] = {Op::column,        Op::constant,  Op::negate, Op::logical_not, Op::add,
                          Op::subtract,      Op::multiply,  Op::divide, Op::remainder,   Op::bit_and,
                          Op::equal,         Op::not_equal, Op::less,   Op::less_equal,  Op::greater,
                          Op::greater_equal, Op::is,        Op::all,    Op::any};
    std::vector<Expr*> stack;
    for (const Node& node : nodes) {
        const Op op = ops[static_cast<unsigned>(node.kind)];
        if (node.kind <= Node::Kind::value) {
            TABULA_LET(bound, leaf(node));
            bound->raw = true;
            stack.push_back(bound);
        } else if (node.kind <= Node::Kind::logical_not) {
            stack.back() = pool.make(op, {stack.back()});
        } else {
            Expr* right = stack.back();
            stack.pop_back();
            Expr* left = stack.back();
            stack.back() = is_comparison(op)
                               ? pool.make(op, {pool.comparable(left, *right), pool.comparable(right, *left)})
                               : pool.make(op, {left, right});
        }
    }
    return stack.back();
}

}  // namespace tabula::detail
