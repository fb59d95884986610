// The operators that combine whole rows, and the assembly of a query's operators.
#include "exec/operator.hpp"

#include <algorithm>
#include <deque>

#include "base/error.hpp"
#include "exec/collation_keys.hpp"
#include "exec/json_each.hpp"
#include "exec/row_set.hpp"
#include "exec/select.hpp"
#include "exec/sort.hpp"
#include "exec/sorter.hpp"
#include "exec/windows.hpp"

namespace tabula::detail {
namespace {

CollationKeys collation_keys_of(const BoundQuery& query) {
    std::vector<Collation> collations;
    collations.reserve(query.columns.size());
    for (const OutputColumn& column : query.columns) collations.push_back(column.collating.kind);
    return CollationKeys(std::move(collations));
}

class Values final : public Operator {
public:
    Values(const BoundQuery& query, Context& context) : query_(query), context_(context) {}

    bool run(Sink sink) override {
        const std::size_t width = query_.columns.size();
        for (std::span<Expr* const> left = query_.outputs; !left.empty();) {
            rows_.clear();
            for (; !left.empty() && rows_.size() < max_batch; left = left.subspan(width)) {
                row_.clear();
                for (const Expr* expr : left.first(width)) row_.push_back(evaluate_fixed(*expr, context_));
                rows_.append(row_);
            }
            if (!context_.proceed() || !emitter_.emit(rows_.rows(), width, sink)) return false;
        }
        return true;
    }

private:
    const BoundQuery& query_;
    Context& context_;
    std::vector<Datum> row_;
    RowBuffer rows_{context_};
    RowEmitter emitter_;
};

class Streamed final : public Operator {
public:
    Streamed(const BoundQuery& query, Context& context) : query_(query), context_(context) {}

    bool run(Sink sink) override {
        Arena text;
        std::vector<StreamCondition> conditions;
        for (const auto& [column, op] : query_.compared)
            conditions.push_back(
                {column, op, keep(evaluate_fixed(*query_.outputs[conditions.size()], context_), text)});
        bool wants_more = context_.proceed();
        const auto flush = [&] {
            wants_more =
                wants_more && context_.proceed() && emitter_.emit(rows_.rows(), query_.columns.size(), sink);
            rows_.clear();
            return wants_more;
        };
        const Status read = query_.stream(conditions, context_, [&](std::span<const Datum> row) {
            rows_.append(row);
            return rows_.size() < max_batch || flush();
        });
        if (!read) context_.fail(read.error());
        return flush();
    }

private:
    const BoundQuery& query_;
    Context& context_;
    RowBuffer rows_{context_};
    RowEmitter emitter_;
};

/// Gives each row of `input` once, judging by the query's columns. With `other`, it gives only the
/// rows that are there too (for `intersect`) or are not (for `except`).
class Distinct final : public Operator {
public:
    Distinct(Context& context, OperatorPtr input, const BoundQuery& query, OperatorPtr other = nullptr,
             SetOp op = SetOp::except)
        : context_(context),
          input_(std::move(input)),
          other_(std::move(other)),
          keys_(collation_keys_of(query)),
          op_(op) {}

    bool run(Sink sink) override {
        seen_.clear();
        others_.clear();
        // For EXCEPT the other rows simply count as seen.
        RowSet& others = op_ == SetOp::intersect ? others_ : seen_;
        if (other_ != nullptr && !other_->run([&](Columns columns) {
                others.insert(keys_(columns));
                return true;
            }))
            return false;
        return input_->run([&](Columns columns) {
            const Columns keys = keys_(columns);
            Selection fresh = seen_.insert_new(keys);
            if (op_ == SetOp::intersect) {
                const std::span<const std::uint32_t> found = others_.find(keys);
                shared_.assign(fresh.picked, fresh.picked + fresh.size);
                std::erase_if(shared_, [&](std::uint16_t row) { return found[row] == RowSet::absent; });
                fresh = {static_cast<unsigned>(shared_.size()), shared_.data()};
            }
            return emitter_.emit(columns, fresh, sink);
        });
    }

private:
    Context& context_;
    OperatorPtr input_;
    OperatorPtr other_;
    CollationKeys keys_;
    SetOp op_;
    RowSet seen_{context_};
    RowSet others_{context_};
    std::vector<std::uint16_t> shared_;
    RowEmitter emitter_;
};

class Concatenation final : public Operator {
public:
    Concatenation(OperatorPtr first, OperatorPtr second)
        : first_(std::move(first)), second_(std::move(second)) {}
    bool run(Sink sink) override { return first_->run(sink) && second_->run(sink); }

private:
    OperatorPtr first_;
    OperatorPtr second_;
};

/// WITH RECURSIVE, a row at a time from a queue, which the query's ORDER BY makes a priority queue.
class Recursion final : public Operator {
public:
    Recursion(const BoundQuery& query, Runtime& runtime) : query_(query), context_(runtime.context) {
        for (const BoundQuery* part : query.parts) parts_.push_back(make_operator(*part, runtime));
    }

    bool run(Sink sink) override {
        seen_.clear();
        waiting_.clear();
        queue_.clear();
        arrivals_ = 0;
        const auto enqueue = [&](Columns columns) { return add(columns); };
        if (!parts_[0]->run(enqueue)) return false;
        while (!queue_.empty()) {
            std::ranges::pop_heap(queue_, later());
            current_.clear();
            const Datum* row = current_.append({queue_.back().row, query_.columns.size()});
            queue_.pop_back();
            if (queue_.empty()) waiting_.clear();
            if (!emitter_.emit(current_.rows(), query_.columns.size(), sink)) return false;
            for (unsigned i = 0; i < query_.columns.size(); ++i)
                context_.set_parameter(query_.first_parameter + i, row[i]);
            for (const OperatorPtr& part : std::span(parts_).subspan(1)) {
                if (!part->run(enqueue)) return false;
            }
        }
        return true;
    }

private:
    struct Queued {
        const Datum* row;
        std::uint64_t arrival;
    };

    struct Later {
        std::span<const SortKey> order;
        bool operator()(const Queued& a, const Queued& b) const {
            const int result = compare_rows(a.row, b.row, order);
            return result != 0 ? result > 0 : a.arrival > b.arrival;
        }
    };
    Later later() const { return {query_.order}; }

    bool add(Columns columns) {
        const Selection rows = query_.distinct ? seen_.insert_new(keys_(columns)) : Selection{columns.size};
        for (unsigned i = 0; i < rows.size; ++i) {
            queue_.push_back({waiting_.append(columns, rows[i]), arrivals_++});
            std::ranges::push_heap(queue_, later());
        }
        return context_.proceed();
    }

    const BoundQuery& query_;
    Context& context_;
    std::vector<OperatorPtr> parts_;
    CollationKeys keys_ = collation_keys_of(query_);
    RowSet seen_{context_};
    RowBuffer waiting_{context_};
    RowBuffer current_{context_};
    std::vector<Queued> queue_;
    std::uint64_t arrivals_ = 0;
    RowEmitter emitter_;
};

/// Gives the same rows at each run, until a value that they depend on changes. Its runs may nest.
class KeptRows final : public Operator {
public:
    KeptRows(const BoundQuery& query, OperatorPtr input, Context& context)
        : query_(query), input_(std::move(input)), context_(context) {}

    bool run(Sink sink) override {
        if (context_.renew(filled_, query_.correlations)) {
            rows_.clear();
            input_->run([&](Columns columns) {
                rows_.append({columns.vectors.first(query_.columns.size()), columns.size});
                return context_.proceed();
            });
        }
        if (running_ == emitters_.size()) emitters_.emplace_back();
        RowEmitter& emitter = emitters_[running_++];
        const Finally ended([&] { --running_; });
        return context_.proceed() && emitter.emit(rows_.rows(), query_.columns.size(), sink);
    }

private:
    const BoundQuery& query_;
    OperatorPtr input_;
    Context& context_;
    std::uint64_t filled_ = 0;
    RowBuffer rows_{context_};
    /// One for each run that is under way.
    std::deque<RowEmitter> emitters_;
    std::size_t running_ = 0;
};

/// Runs an operator that it does not own.
class Borrowed final : public Operator {
public:
    explicit Borrowed(Operator& shared) : shared_(shared) {}
    bool run(Sink sink) override { return shared_.run(sink); }

private:
    Operator& shared_;
};

OperatorPtr make_compound(const BoundQuery& query, Runtime& runtime) {
    OperatorPtr result = make_operator(*query.parts[0], runtime);
    for (std::size_t i = 0; i < query.set_ops.size(); ++i) {
        const SetOp op = query.set_ops[i];
        OperatorPtr next = make_operator(*query.parts[i + 1], runtime);
        if (op == SetOp::intersect || op == SetOp::except) {
            result =
                std::make_unique<Distinct>(runtime.context, std::move(result), query, std::move(next), op);
            continue;
        }
        result = std::make_unique<Concatenation>(std::move(result), std::move(next));
        const bool made_distinct_later =
            i + 1 < query.set_ops.size() && query.set_ops[i + 1] != SetOp::union_all;
        if (op == SetOp::union_distinct && !made_distinct_later)
            result = std::make_unique<Distinct>(runtime.context, std::move(result), query);
    }
    return result;
}

OperatorPtr make_streaming(const BoundQuery& query, Runtime& runtime) {
    using Kind = BoundQuery::Kind;
    OperatorPtr result;
    switch (query.kind) {
    case Kind::select:
        result = make_select(query, runtime);
        if (query.distinct) result = std::make_unique<Distinct>(runtime.context, std::move(result), query);
        break;
    case Kind::values: result = std::make_unique<Values>(query, runtime.context); break;
    case Kind::json_each: result = make_json_each(query, runtime.context); break;
    case Kind::streamed: result = std::make_unique<Streamed>(query, runtime.context); break;
    case Kind::compound: result = make_compound(query, runtime); break;
    case Kind::windows: result = make_windows(query, runtime); break;
    case Kind::recursive: result = std::make_unique<Recursion>(query, runtime); break;
    }
    if (!query.order.empty() && query.kind != Kind::recursive)
        return make_sort(query, std::move(result), runtime.context);
    return query.limit != nullptr ? make_limit(query, std::move(result), runtime.context) : std::move(result);
}

}  // namespace

OperatorPtr make_operator(const BoundQuery& query, Runtime& runtime) {
    if (!query.runs_once) return make_streaming(query, runtime);
    OperatorPtr& shared = runtime.shared[&query];
    if (shared == nullptr)
        shared = std::make_unique<KeptRows>(query, make_streaming(query, runtime), runtime.context);
    return std::make_unique<Borrowed>(*shared);
}

}  // namespace tabula::detail
