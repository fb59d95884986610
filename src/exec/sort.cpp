#include "exec/sort.hpp"

#include <algorithm>
#include <numeric>

#include "base/error.hpp"
#include "exec/sorter.hpp"

namespace tabula::detail {
namespace {

class Limit final : public Operator {
public:
    Limit(const BoundQuery& query, OperatorPtr input, Context& context)
        : query_(query), input_(std::move(input)), context_(context) {}

    bool run(Sink sink) override {
        Window window = window_of(query_, context_);
        bool wanted = true;
        if (window.take == 0) return context_.proceed();
        input_->run([&](Columns columns) {
            const auto skipped = static_cast<unsigned>(std::min<std::uint64_t>(window.skip, columns.size));
            const auto taken =
                static_cast<unsigned>(std::min<std::uint64_t>(window.take, columns.size - skipped));
            window = {window.skip - skipped, window.take - taken};
            picked_.resize(skipped != 0 ? taken : 0);
            std::iota(picked_.begin(), picked_.end(), static_cast<std::uint16_t>(skipped));
            wanted = emitter_.emit(columns, {taken, skipped != 0 ? picked_.data() : nullptr}, sink);
            return wanted && window.take != 0;
        });
        return wanted && context_.proceed();
    }

private:
    const BoundQuery& query_;
    OperatorPtr input_;
    Context& context_;
    RowEmitter emitter_;
    std::vector<std::uint16_t> picked_;
};

class Sort final : public Operator {
public:
    Sort(const BoundQuery& query, OperatorPtr input, Context& context)
        : query_(query), input_(std::move(input)), context_(context), sorter_(query.order, context) {}

    bool run(Sink sink) override {
        const Window window = window_of(query_, context_);
        if (window.take == 0) return context_.proceed();
        sorter_.start(window.end());
        const bool complete = input_->run([&](Columns columns) {
            sorter_.add(columns);
            return context_.proceed();
        });
        if (!complete) return false;
        sorter_.finish(window.skip);
        return emitter_.emit(sorter_.rows(), query_.columns.size(), sink);
    }

private:
    const BoundQuery& query_;
    OperatorPtr input_;
    Context& context_;
    Sorter sorter_;
    RowEmitter emitter_;
};

/// For a LIMIT or an OFFSET that is not an integer as it stands. If it spells none, the run fails.
TABULA_COLD std::int64_t convert_count(Datum given, std::string_view clause, Context& context) {
    const Datum value = prefer_number(given);
    if (value.type == ValueType::integer) return value.as.integer;
    context.fail(fail(ErrorCode::mismatch, "{} needs an integer, not {}", clause, describe(value)));
    return 0;
}

}  // namespace

Window window_of(const BoundQuery& query, Context& context) {
    const auto count = [&](const Expr* expr, std::string_view clause, std::uint64_t otherwise) {
        if (expr == nullptr) return otherwise;
        const Datum value = evaluate_fixed(*expr, context);
        const std::int64_t number =
            value.type == ValueType::integer ? value.as.integer : convert_count(value, clause, context);
        return number < 0 ? otherwise : std::min(static_cast<std::uint64_t>(number), Sorter::every_row);
    };
    return {count(query.offset, "OFFSET", 0), count(query.limit, "LIMIT", Sorter::every_row)};
}

OperatorPtr make_sort(const BoundQuery& query, OperatorPtr input, Context& context) {
    return std::make_unique<Sort>(query, std::move(input), context);
}

OperatorPtr make_limit(const BoundQuery& query, OperatorPtr input, Context& context) {
    return std::make_unique<Limit>(query, std::move(input), context);
}

}  // namespace tabula::detail
