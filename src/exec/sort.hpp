#pragma once

#include "exec/operator.hpp"

namespace tabula::detail {

int compare_values(Datum a, Datum b, const SortKey& key);
/// A number that never orders two values against `compare_values`.
std::uint64_t sort_prefix(Datum value, const SortKey& key);

/// Negative if row `a` comes first, zero if neither does.
int compare_rows(const Datum* a, const Datum* b, std::span<const SortKey> order);

/// Rows that compare equal keep their order.
void sort_rows(std::span<Datum*> rows, std::span<const SortKey> order);

/// The query's OFFSET and LIMIT together.
std::uint64_t rows_wanted(const BoundQuery& query, Context& context);

/// Applies the query's ORDER BY, LIMIT and OFFSET to `input`, and drops the columns that only sorting needs.
OperatorPtr make_sort(const BoundQuery& query, OperatorPtr input, Context& context);
/// The same without the ORDER BY.
OperatorPtr make_limit(const BoundQuery& query, OperatorPtr input, Context& context);

}  // namespace tabula::detail
