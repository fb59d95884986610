#include "exec/scan.hpp"

#include <numeric>

namespace tabula::detail {

std::vector<Term> terms_of(const Plan& plan, const Cluster& cluster) {
    std::vector<Term> terms;
    terms.reserve(cluster.members.size());
    for (const auto [source, role] : cluster.members)
        terms.push_back({plan.query.sources[source].table, role, role != Role::excluded, false, false});
    return terms;
}

Scan::Scan(JoinSources& sources, const Step& step, Runtime& runtime)
    : sources_(sources), step_(step), runtime_(runtime), rows_(sources) {
    const Plan& plan = sources.plan;
    const Cluster& cluster = plan.clusters[step.cluster];
    if (cluster.kind == Cluster::Kind::tables)
        pages_.emplace(terms_of(plan, cluster), cluster, step.scan, runtime);
    if (cluster.kind != Cluster::Kind::query) return;
    query_ = make_operator(*plan.query.sources[cluster.members[0].source].query, runtime);
    sources.query_rows[step.cluster] = &query_rows_;
}

bool Scan::run(RowSink sink, bool keeps_rows, const PageScan::Quota* quota) {
    if (query_ != nullptr) return run_query(sink, keeps_rows);
    if (!pages_) {
        return in_batches(sources_.input->size(),
                          [&](std::size_t first, unsigned size) { return emit_numbers(first, size, sink); });
    }
    const auto emit_page = [&](const PageJoin& join) {
        rows_.show_page(step_.cluster, join.index(), join.mask());
        return emit(sink);
    };
    return pages_->run(emit_page, quota) && runtime_.context.proceed();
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
    return emit(sink);
}

bool Scan::emit(RowSink sink) {
    rows_.keep(step_.scan.filters, runtime_.context);
    return runtime_.context.proceed() && (rows_.size() == 0 || sink(rows_));
}

}  // namespace tabula::detail
