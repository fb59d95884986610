#pragma once

#include "exec/operator.hpp"

namespace tabula::detail {

/// A SELECT up to and including its outputs: the join, the grouping and the projection.
OperatorPtr make_select(const BoundQuery& query, Runtime& runtime);

}  // namespace tabula::detail
