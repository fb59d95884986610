// Applies a column test to rows where they lie, in the column's own type and several at a time.
#pragma once

#include <tabula/detail/table.hpp>

#include "expr/column_test.hpp"

namespace tabula::detail {

/// `value` is what `test.value` gave.
bool passes_test(const ColumnTest& test, Datum value, const std::byte* row);

/// Takes the rows that fail the test out of `mask`.
void narrow(const ColumnTest& test, Datum value, const Table& table, const Page& page, PageMask& mask);

}  // namespace tabula::detail
