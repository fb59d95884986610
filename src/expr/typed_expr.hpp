// From the nodes that C++ conditions are made of to the bound expressions that SQL uses too.
#pragma once

#include <span>

#include <tabula/condition.hpp>
#include <tabula/detail/function_ref.hpp>

#include "catalog/schema.hpp"
#include "expr/expr.hpp"

namespace tabula::detail {

inline Datum value_of(const Node& node) {
    if (node.type >= ValueType::text) return Datum::text({node.data, node.extent}, node.type);
    return {{.large = node.type == ValueType::null ? 0 : node.bits}, 0, node.type};
}

/// The columns of the member that a node names in its table's schema.
Result<std::vector<const Column*>> columns_of(const Node& node, const Schema& schema);
/// The same where only one column has a meaning.
Result<const Column*> column_of(const Node& node, const Schema& schema);

/// An expression for a value, or one for each column of a member.
using Operand = std::vector<Expr*>;
using BindLeaf = FunctionRef<Result<Operand>(const Node&)>;

/// Gives several expressions only if the nodes are just one member.
Result<Operand> bind_nodes(std::span<const Node> nodes, ExprPool& pool, BindLeaf leaf);
Result<Expr*> bind_condition(std::span<const Node> nodes, ExprPool& pool, BindLeaf leaf);

}  // namespace tabula::detail
