#pragma once

#include "exec/operator.hpp"

namespace tabula::detail {

/// A query's OFFSET and LIMIT.
struct Window {
    std::uint64_t skip;
    std::uint64_t take;

    std::uint64_t end() const { return skip + take; }
};

Window window_of(const BoundQuery& query, Context& context);

/// Applies the query's ORDER BY, LIMIT and OFFSET to `input`, and drops the columns that only sorting needs.
OperatorPtr make_sort(const BoundQuery& query, OperatorPtr input, Context& context);
/// The same without the ORDER BY.
OperatorPtr make_limit(const BoundQuery& query, OperatorPtr input, Context& context);

}  // namespace tabula::detail
