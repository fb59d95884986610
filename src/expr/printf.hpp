#pragma once

#include "expr/function.hpp"

namespace tabula::detail {

/// SQL's printf(format, ...), as SQLite has it.
Datum format_values(const Call& call);

}  // namespace tabula::detail
