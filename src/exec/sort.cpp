#include "exec/sort.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "base/error.hpp"

namespace tabula::detail {
namespace {

constexpr std::uint64_t every_row = std::numeric_limits<std::uint64_t>::max() / 4;

struct Window {
    std::uint64_t skip = 0;
    std::uint64_t take = every_row;
};

Window window_of(const BoundQuery& query, Context& context) {
    const auto count = [&](const Expr* expr, std::string_view clause, std::uint64_t otherwise) {
        if (expr == nullptr) return otherwise;
        const Datum value = prefer_number(evaluate_fixed(*expr, context));
        if (value.type != ValueType::integer) {
            context.fail(fail(ErrorCode::mismatch, "{} needs an integer, not {}", clause, describe(value)));
            return std::uint64_t{0};
        }
        return value.as.integer < 0 ? otherwise : std::min(value.as.large, every_row);
    };
    return {count(query.offset, "OFFSET", 0), count(query.limit, "LIMIT", every_row)};
}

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

/// Under a LIMIT it keeps only the rows that can still be among the first.
class Sort final : public Operator {
public:
    Sort(const BoundQuery& query, OperatorPtr input, Context& context)
        : query_(query), input_(std::move(input)), context_(context) {}

    bool run(Sink sink) override {
        const Window window = window_of(query_, context_);
        if (window.take == 0) return context_.proceed();
        const std::uint64_t wanted = window.skip + window.take;
        rows_.clear();
        cutoff_ = nullptr;
        const bool complete = input_->run([&](Columns columns) {
            add(columns);
            if (rows_.size() >= 2 * wanted + 64) prune(at_most_all(wanted), columns.vectors.size());
            return context_.proceed();
        });
        if (!complete) return false;
        sort_rows(rows_.rows(), query_.order);
        const std::span<Datum*> rows =
            rows_.rows().first(at_most_all(wanted)).subspan(at_most_all(window.skip));
        return emitter_.emit(rows, query_.columns.size(), sink);
    }

private:
    std::size_t at_most_all(std::uint64_t count) const {
        return static_cast<std::size_t>(std::min<std::uint64_t>(count, rows_.size()));
    }

    void add(Columns columns) {
        if (cutoff_ == nullptr) return rows_.append(columns);
        const SortKey& key = query_.order.front();
        const Vector& first = *columns.vectors[key.column];
        const Datum cutoff = cutoff_[key.column];
        const auto append_unless = [&](auto later) {
            for (unsigned i = 0; i < columns.size; ++i) {
                if (!later(i)) rows_.append(columns, i);
            }
        };
        const auto append_typed = [&](auto Payload::* member) {
            const Payload* cells = first.cells();
            const auto limit = cutoff.as.*member;
            if (key.descending) return append_unless([=](unsigned i) { return cells[i].*member < limit; });
            append_unless([=](unsigned i) { return cells[i].*member > limit; });
        };
        if (first.is(cutoff.type) && cutoff.type == ValueType::real) return append_typed(&Payload::real);
        if (first.is(cutoff.type) && cutoff.type == ValueType::integer)
            return append_typed(&Payload::integer);
        append_unless([&](unsigned i) { return compare_values(first[i], cutoff, key) > 0; });
    }

    void prune(std::size_t wanted, std::size_t width) {
        sort_rows(rows_.rows(), query_.order);
        spare_.clear();
        for (const Datum* row : rows_.rows().first(wanted)) cutoff_ = spare_.append({row, width});
        rows_.swap(spare_);
    }

    const BoundQuery& query_;
    OperatorPtr input_;
    Context& context_;
    RowBuffer rows_{context_};
    RowBuffer spare_{context_};
    /// The last row that is wanted so far, once there are that many.
    const Datum* cutoff_ = nullptr;
    RowEmitter emitter_;
};

}  // namespace

int compare_values(Datum a, Datum b, const SortKey& key) {
    if (a.is_null() != b.is_null()) return a.is_null() == key.nulls_first ? -1 : 1;
    return key.descending ? compare(b, a) : compare(a, b);
}

std::uint64_t sort_prefix(Datum value, const SortKey& key) {
    if (value.is_null()) return key.nulls_first ? 0 : ~std::uint64_t{0};
    return key.descending ? ~order_prefix(value) : order_prefix(value);
}

int compare_rows(const Datum* a, const Datum* b, std::span<const SortKey> order) {
    for (const SortKey& key : order) {
        if (const int result = compare_values(a[key.column], b[key.column], key); result != 0) return result;
    }
    return 0;
}

void sort_rows(std::span<Datum*> rows, std::span<const SortKey> order) {
    if (order.empty() || rows.size() < 2) return;
    struct Entry {
        std::uint64_t prefix;
        Datum* row;
    };
    std::vector<Entry> entries;
    entries.reserve(rows.size());
    for (Datum* row : rows) entries.push_back({sort_prefix(row[order[0].column], order[0]), row});
    std::ranges::stable_sort(entries, [&](const Entry& a, const Entry& b) {
        return a.prefix != b.prefix ? a.prefix < b.prefix : compare_rows(a.row, b.row, order) < 0;
    });
    std::ranges::transform(entries, rows.begin(), &Entry::row);
}

std::uint64_t rows_wanted(const BoundQuery& query, Context& context) {
    const Window window = window_of(query, context);
    return window.skip + window.take;
}

OperatorPtr make_sort(const BoundQuery& query, OperatorPtr input, Context& context) {
    return std::make_unique<Sort>(query, std::move(input), context);
}

OperatorPtr make_limit(const BoundQuery& query, OperatorPtr input, Context& context) {
    return std::make_unique<Limit>(query, std::move(input), context);
}

}  // namespace tabula::detail
