#include "exec/select.hpp"

#include <algorithm>
#include <deque>

#include "exec/accumulator.hpp"
#include "exec/join.hpp"
#include "exec/row_set.hpp"
#include "exec/sorter.hpp"

namespace tabula::detail {
namespace {

class PlainSelect final : public Operator {
public:
    PlainSelect(const BoundQuery& query, Runtime& runtime)
        : query_(query), context_(runtime.context), join_(query, runtime) {}

    bool run(Sink sink) override {
        return join_.run([&](JoinedRows& rows) {
            const Columns columns = projection_(query_.outputs, rows.batch(), {rows.size()}, context_);
            return context_.proceed() && sink(columns);
        });
    }

private:
    const BoundQuery& query_;
    Context& context_;
    Join join_;
    Projection projection_;
};

std::vector<SortKey> order_of_keys(const BoundQuery& query) {
    std::vector<SortKey> order(query.group_by.size());
    for (unsigned i = 0; i < order.size(); ++i) order[i] = {i, false, true};
    return order;
}

class GroupedSelect final : public Operator {
public:
    GroupedSelect(const BoundQuery& query, Runtime& runtime)
        : query_(query), context_(runtime.context), join_(query, runtime), key_order_(order_of_keys(query)) {
        bool extremes = false;
        for (const Aggregate& aggregate : query.aggregates) {
            accumulators_.emplace_back(aggregate, context_);
            extremes = extremes || aggregate.kind == AggregateKind::minimum ||
                       aggregate.kind == AggregateKind::maximum;
        }
        // As in SQLite, a bare column beside min() or max() comes from the row that holds the extreme.
        if (extremes && query.aggregates.back().kind == AggregateKind::sample)
            leads_ = std::make_unique<bool[]>(max_batch);
    }

    bool run(Sink sink) override {
        groups_.clear();
        for (Accumulator& accumulator : accumulators_) {
            accumulator.clear();
            accumulator.resize(group_count());
        }
        if (!join_.run([&](JoinedRows& rows) { return add(rows.batch()); })) return false;
        sort_groups();
        const std::span<Datum*> rows = results_.rows();
        const auto emit_batch = [&](std::size_t first, unsigned size) {
            return emit(rows.subspan(first, size), sink);
        };
        if (!in_batches(rows.size(), emit_batch)) return false;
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

    void sort_groups() {
        results_.start();
        const RowBuffer& keys = groups_.rows();
        for (std::size_t group = 0; group < group_count() && !context_.failed(); ++group) {
            row_.clear();
            for (std::size_t i = 0; i < query_.group_by.size(); ++i) row_.push_back(keys[group][i]);
            for (const Accumulator& accumulator : accumulators_) row_.push_back(accumulator.result(group));
            results_.add(row_);
        }
        results_.finish();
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

    Sorter results_{key_order_, context_};
    std::vector<Datum> row_;
    std::vector<std::byte*> addresses_;
    std::vector<std::uint16_t> picked_;
};

}  // namespace

OperatorPtr make_select(const BoundQuery& query, Runtime& runtime) {
    if (query.grouped) return std::make_unique<GroupedSelect>(query, runtime);
    return std::make_unique<PlainSelect>(query, runtime);
}

}  // namespace tabula::detail
