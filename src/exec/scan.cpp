#include "exec/scan.hpp"

#include <numeric>

namespace tabula::detail {

Scan::Scan(JoinSources& sources, const Step& step, Runtime& runtime)
    : sources_(sources), step_(step), runtime_(runtime), rows_(sources) {
    const Plan& plan = sources.plan;
    const Cluster& cluster = plan.clusters[step.cluster];
    if (cluster.kind == Cluster::Kind::tables) tables_.emplace(plan, step, rows_, runtime);
    if (cluster.kind != Cluster::Kind::query) return;
    query_ = make_operator(*plan.query.sources[cluster.members[0].source].query, runtime);
    sources.query_rows[step.cluster] = &query_rows_;
}

bool Scan::run(RowSink sink, bool keeps_rows, const TableScan::Quota* quota) {
    if (query_ != nullptr) return run_query(sink, keeps_rows);
    if (tables_) return tables_->run(sink, quota) && runtime_.context.proceed();
    return in_batches(sources_.input->size(),
                      [&](std::size_t first, unsigned size) { return emit_numbers(first, size, sink); });
}

bool Scan::run_query(RowSink sink, bool keeps_rows) {
    query_rows_.clear();
    return query_->run([&](Columns columns) {
        if (!keeps_rows) query_rows_.clear();
        const std::size_t first = query_rows_.size();
        query_rows_.append(columns);
        return !runtime_.context.failed() && emit_numbers(first, columns.size, sink);
    });
}

bool Scan::emit_numbers(std::size_t first, unsigned size, RowSink sink) {
    numbers_.resize(size);
    std::iota(numbers_.begin(), numbers_.end(), static_cast<std::uint32_t>(first));
    rows_.show(step_.cluster, numbers_);
    rows_.keep(step_.scan.filters, runtime_.context);
    return runtime_.context.proceed() && (rows_.size() == 0 || sink(rows_));
}

}  // namespace tabula::detail
