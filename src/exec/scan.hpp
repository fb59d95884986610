#pragma once

#include <optional>

#include "exec/lanes.hpp"
#include "exec/page_scan.hpp"

namespace tabula::detail {

/// Reads a step's source from end to end, with the tables that are clustered with it and the step's tests.
class Scan {
public:
    /// Gives only the rows that meet `filters`.
    Scan(const BoundQuery& query, const Step& step, std::span<Expr* const> filters, Runtime runtime);

    /// The rows of a source that is a query last only until the next batch, unless `keep_rows` is set.
    bool run(BatchSink sink, bool keep_rows, const PageScan::Quota* quota = nullptr);

private:
    bool emit_page(const PageJoin& join, BatchSink sink);
    bool emit(unsigned size, BatchSink sink);

    const Step& step_;
    std::span<Expr* const> filters_;
    Runtime runtime_;
    Lanes lanes_;

    std::optional<PageScan> pages_;

    OperatorPtr input_;
    RowBuffer rows_{runtime_.context};
};

/// The step's source and those that are clustered with it.
SourceSet sources_of(const Step& step);

}  // namespace tabula::detail
