// Typed loops for the common cases. Each returns false if the batch needs the general rules instead.
#pragma once

#include "expr/expr.hpp"

namespace tabula::detail {

bool try_binary(Op op, const Vector& a, const Vector& b, unsigned count, Vector& result);

/// Reads a column from `rows[picked[i]]`, or from `rows[i]` if `picked` is null. No row may be null.
bool try_gather(const Column& column, std::byte* const* rows, const std::uint16_t* picked, unsigned count,
                Vector& result);

/// Writes a column of rows that lie side by side. After a failure some of its cells may hold anything.
bool try_scatter(const Column& column, const Vector& values, unsigned count, std::byte* rows,
                 std::size_t stride);

}  // namespace tabula::detail
