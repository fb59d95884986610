// From the nodes that C++ conditions are made of to the bound expressions that SQL uses too.
#pragma once

#include <span>

#include <tabula/condition.hpp>
#include <tabula/detail/function_ref.hpp>

#include "catalog/schema.hpp"
#include "expr/expr.hpp"

namespace tabula::detail {

Datum value_of(const Node& node);

/// The column that a node names in its table's schema.
Result<const Column*> column_of(const Node& node, const Schema& schema);

/// `leaf` binds each column and value.
Result<Expr*> bind_nodes(std::span<const Node> nodes, ExprPool& pool,
                         FunctionRef<Result<Expr*>(const Node&)> leaf);

}  // namespace tabula::detail
