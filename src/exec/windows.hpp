#pragma once

#include "exec/operator.hpp"

namespace tabula::detail {

/// For a query of the kind `windows`. Its rows come in the order of the first window.
OperatorPtr make_windows(const BoundQuery& query, Runtime& runtime);

}  // namespace tabula::detail
