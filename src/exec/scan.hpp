#pragma once

#include <optional>

#include "exec/joined_rows.hpp"
#include "exec/operator.hpp"
#include "exec/table_scan.hpp"

namespace tabula::detail {

/// Reads the rows of a step's cluster that meet the conditions of its `ScanPlan`, in the order of their ids.
class Scan {
public:
    Scan(JoinSources& sources, const Step& step, Runtime& runtime);

    /// The ids of a cluster that is a query hold only until the next batch, unless `keeps_rows` is set.
    bool run(RowSink sink, bool keeps_rows, const TableScan::Quota* quota = nullptr);
    /// What the last run went through, as in "index health_team". Empty if it read every row.
    std::string describe_way() const { return tables_ ? tables_->describe_way() : ""; }

private:
    bool run_query(RowSink sink, bool keeps_rows);
    bool emit_numbers(std::size_t first, unsigned size, RowSink sink);

    const JoinSources& sources_;
    const Step& step_;
    Runtime& runtime_;
    JoinedRows rows_;

    /// For tables.
    std::optional<TableScan> tables_;
    /// For a query.
    OperatorPtr query_;
    RowBuffer query_rows_{runtime_.context};
    SlotList numbers_;
};

}  // namespace tabula::detail
