#include "exec/select.hpp"

#include <algorithm>
#include <deque>

#include "exec/accumulator.hpp"
#include "exec/join.hpp"
#include "exec/sort.hpp"

namespace tabula::detail {
namespace {

class PlainSelect final : public Operator {
public:
    PlainSelect(const BoundQuery& query, Runtime runtime)
        : query_(query), context_(runtime.context), join_(query, runtime) {}

    bool run(Sink sink) override {
        return join_.run([&](const Batch& batch) {
            const Columns columns = projection_(query_.outputs, batch, {batch.size}, context_);
            return context_.proceed() && sink(columns);
        });
    }

private:
    const BoundQuery& query_;
    Context& context_;
    Join join_;
    Projection projection_;
};

class GroupedSelect final : public Operator {
public:
    GroupedSelect(const BoundQuery& query, Runtime runtime)
        : query_(query), context_(runtime.context), join_(query, runtime) {
        bool extremes = false;
        for (const Aggregate& aggregate : query.aggregates) {
            accumulators_.emplace_back(aggregate, context_);
            extremes = extremes || aggregate.kind == AggregateKind::minimum ||
                       aggregate.kind == AggregateKind::maximum;
        }
        // As in SQLite, a bare column beside min() or max() comes from the row that holds the extreme.
        if (extremes && query.aggregates.back().kind == AggregateKind::sample)
            leads_ = std::make_unique<bool[]>(max_batch);
        for (unsigned i = 0; i < query.group_by.size(); ++i) key_order_.push_back({i, false, true});
    }

    bool run(Sink sink) override {
        groups_.clear();
        for (Accumulator& accumulator : accumulators_) {
            accumulator.clear();
            accumulator.resize(group_count());
        }
        if (!join_.run([&](const Batch& batch) { return add(batch); })) return false;
        collect();
        sort_rows(results_.rows(), key_order_);
        for (std::span<Datum*> rows = results_.rows(); !rows.empty();) {
            const auto size = static_cast<unsigned>(std::min<std::size_t>(rows.size(), max_batch));
            if (!emit(rows.first(size), sink)) return false;
            rows = rows.subspan(size);
        }
        return context_.proceed();
    }

private:
    std::size_t group_count() const { return query_.group_by.empty() ? 1 : groups_.size(); }

    bool add(const Batch& batch) {
        const std::uint32_t* groups = nullptr;
        if (!query_.group_by.empty())
            groups = groups_.insert(projection_(query_.group_by, batch, {batch.size}, context_)).data();
        if (leads_ != nullptr) std::fill_n(leads_.get(), batch.size, false);
        for (Accumulator& accumulator : accumulators_) {
            accumulator.resize(group_count());
            accumulator.add(batch, groups, leads_.get());
        }
        return context_.proceed();
    }

    void collect() {
        results_.clear();
        for (std::size_t group = 0; group < group_count(); ++group) {
            row_.clear();
            for (std::size_t i = 0; i < query_.group_by.size(); ++i) row_.push_back(groups_.rows()[group][i]);
            for (const Accumulator& accumulator : accumulators_) row_.push_back(accumulator.result(group));
            results_.append(row_);
        }
    }

    bool emit(std::span<Datum*> rows, Sink sink) {
        addresses_.clear();
        for (Datum* row : rows) addresses_.push_back(reinterpret_cast<std::byte*>(row));
        picked_.resize(rows.size());
        const Lane lane{addresses_.data()};
        const Batch batch{static_cast<unsigned>(rows.size()), &lane};
        const Selection kept = filter(query_.having, batch, picked_.data(), context_);
        if (kept.size == 0) return true;
        const Columns columns = projection_(query_.outputs, batch, kept, context_);
        return context_.proceed() && sink(columns);
    }

    const BoundQuery& query_;
    Context& context_;
    Join join_;
    Projection projection_;
    RowSet groups_{context_};
    std::deque<Accumulator> accumulators_;
    std::unique_ptr<bool[]> leads_;
    std::vector<SortKey> key_order_;

    RowBuffer results_{context_};
    std::vector<Datum> row_;
    std::vector<std::byte*> addresses_;
    std::vector<std::uint16_t> picked_;
};

}  // namespace

OperatorPtr make_select(const BoundQuery& query, Runtime runtime) {
    if (query.grouped) return std::make_unique<GroupedSelect>(query, runtime);
    return std::make_unique<PlainSelect>(query, runtime);
}

}  // namespace tabula::detail
