#include "exec/scan.hpp"

namespace tabula::detail {

namespace {

void list_keys(const Page& page, std::uint32_t index, const PageMask& mask, std::int64_t* keys) {
    const auto key_at = [generations = page.generations, first = index * page_slots](std::size_t offset) {
        return Entity(first + static_cast<std::uint32_t>(offset), generations[offset]).id();
    };
    if (mask.count() == page_slots) return in_blocks(page_slots, [=](std::size_t i) { keys[i] = key_at(i); });
    mask.each([&](unsigned offset) { *keys++ = key_at(offset); });
}

}  // namespace

SourceSet sources_of(const Step& step) {
    SourceSet sources = source_bit(step.source);
    for (const unsigned source : step.clustered) sources |= source_bit(source);
    return sources;
}

Scan::Scan(const BoundQuery& query, const Step& step, std::span<Expr* const> filters, Runtime runtime)
    : step_(step),
      filters_(filters),
      runtime_(runtime),

      lanes_(query, sources_of(step)) {
    if (const BoundQuery* input = query.sources[step.source].query) {
        input_ = make_operator(*input, runtime);
        return;
    }
    std::vector<unsigned> sources = step.clustered;
    sources.push_back(step.source);
    std::vector<Term> terms;
    terms.reserve(sources.size());
    for (const unsigned source : sources)
        terms.push_back({query.sources[source].table, Role::required, true, false, false});
    pages_.emplace(std::move(terms), std::move(sources), step.tests, step.paths);
}

bool Scan::run(BatchSink sink, bool keep_rows, const PageScan::Quota* quota) {
    if (pages_)
        return pages_->run(
                   runtime_.context, [&](const PageJoin& join) { return emit_page(join, sink); }, quota) &&
               runtime_.context.proceed();
    rows_.clear();
    return input_->run([&](Columns columns) {
        if (!keep_rows) rows_.clear();
        lanes_.reserve(columns.size);
        std::byte** rows = lanes_[step_.source].rows;
        for (unsigned i = 0; rows != nullptr && i < columns.size; ++i)
            rows[i] = reinterpret_cast<std::byte*>(rows_.append(columns, i));
        return emit(columns.size, sink);
    });
}

bool Scan::emit_page(const PageJoin& join, BatchSink sink) {
    const unsigned size = join.mask().count();
    lanes_.reserve(size);
    for (std::size_t term = 0; term < pages_->terms().size(); ++term) {
        const Table& table = *pages_->terms()[term].table;
        const Lane& lane = lanes_[pages_->sources()[term]];
        if (lane.rows != nullptr) table.locate(pages_->page(term), join.mask(), lane.rows);
        if (lane.keys == nullptr) continue;
        list_keys(*pages_->page(term), join.index(), join.mask(), lane.keys);
        if (table.schema().singleton) lane.keys[0] = 0;
    }
    return emit(size, sink);
}

bool Scan::emit(unsigned size, BatchSink sink) {
    if (size != 0 && !filters_.empty()) size = lanes_.keep(filters_, size, runtime_.context);
    return runtime_.context.proceed() && (size == 0 || sink(lanes_.batch(size)));
}

}  // namespace tabula::detail
