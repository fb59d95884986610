#include "exec/scan.hpp"

#include <algorithm>

namespace tabula::detail {

SourceSet sources_of(const Step& step) {
    SourceSet sources = source_bit(step.source);
    for (const unsigned source : step.clustered) sources |= source_bit(source);
    return sources;
}

Scan::Scan(const BoundQuery& query, const Step& step, std::span<Expr* const> filters, Runtime runtime)
    : step_(step),
      filters_(filters),
      runtime_(runtime),
      sources_(step.clustered),
      lanes_(query, sources_of(step)) {
    if (const BoundQuery* input = query.sources[step.source].query) {
        input_ = make_operator(*input, runtime);
        return;
    }
    sources_.push_back(step.source);
    for (const unsigned source : sources_)
        terms_.push_back({query.sources[source].table, Role::required, true, false});
    pages_.resize(terms_.size());
}

bool Scan::run(BatchSink sink, bool keep_rows) {
    if (input_ == nullptr) return scan_tables(sink);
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

bool Scan::scan_tables(BatchSink sink) {
    test_values_.clear();
    for (const ColumnTest& test : step_.tests)
        test_values_.push_back(evaluate_fixed(*test.value, runtime_.context));
    PageJoin join(terms_.data(), static_cast<unsigned>(terms_.size()), pages_.data());
    while (join.next()) {
        for (std::size_t i = 0; i < step_.tests.size(); ++i) {
            const ColumnTest& test = step_.tests[i];
            const auto term =
                static_cast<std::size_t>(std::ranges::find(sources_, test.column->source) - sources_.begin());
            narrow(test, test_values_[i], *terms_[term].table, *pages_[term], join.mask());
        }
        if (!emit_page(join, sink)) return false;
    }
    return runtime_.context.proceed();
}

bool Scan::emit_page(const PageJoin& join, BatchSink sink) {
    const unsigned size = join.mask().count();
    lanes_.reserve(size);
    for (std::size_t term = 0; term < terms_.size(); ++term) {
        const Lane& lane = lanes_[sources_[term]];
        if (lane.rows != nullptr) terms_[term].table->locate(pages_[term], join.mask(), lane.rows);
        if (lane.keys == nullptr) continue;
        const bool singleton = terms_[term].table->schema().singleton;
        join.mask().each([key = lane.keys, first = join.index() * page_slots,
                          generations = pages_[term]->generations](unsigned offset) mutable {
            *key++ = Entity(first + offset, generations[offset]).id();
        });
        if (singleton) lane.keys[0] = 0;
    }
    return emit(size, sink);
}

bool Scan::emit(unsigned size, BatchSink sink) {
    if (size != 0 && !filters_.empty()) size = lanes_.keep(filters_, size, runtime_.context);
    return runtime_.context.proceed() && (size == 0 || sink(lanes_.batch(size)));
}

}  // namespace tabula::detail
