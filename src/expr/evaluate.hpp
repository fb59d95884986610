// Computes a bound expression for a batch of rows at a time.
#pragma once

#include <span>

#include <tabula/detail/page.hpp>

#include "expr/context.hpp"
#include "expr/expr.hpp"

namespace tabula::detail {

inline constexpr unsigned max_batch = page_slots;

/// One source's part of a batch. An array is null until something reads it.
struct Lane {
    std::byte* const* rows = nullptr;
    /// Entity ids; 0 where a left join found nothing, and in a singleton.
    const std::int64_t* keys = nullptr;
    /// Whether some rows may be null, or some keys 0.
    bool gaps = false;
};

/// Fills in the lanes of a batch when they are first read. So a join pays only for what its query uses.
class LaneFiller {
public:
    virtual void fill_rows(unsigned source) = 0;
    virtual void fill_keys(unsigned source) = 0;

protected:
    ~LaneFiller() = default;
};

/// Rows of a join. A value is read when an expression asks for it.
struct Batch {
    unsigned size = 0;
    const Lane* lanes = nullptr;
    /// Null if the lanes already have all that will be read.
    LaneFiller* filler = nullptr;

    std::byte* const* rows(unsigned source) const {
        if (lanes[source].rows == nullptr) filler->fill_rows(source);
        return lanes[source].rows;
    }
    const std::int64_t* keys(unsigned source) const {
        if (lanes[source].keys == nullptr) filler->fill_keys(source);
        return lanes[source].keys;
    }
};

/// Some of a batch's rows, in order.
struct Selection {
    unsigned size = 0;
    /// Null for the first `size` rows.
    const std::uint16_t* picked = nullptr;

    unsigned operator[](unsigned i) const { return picked != nullptr ? picked[i] : i; }
};

/// One value for each selected row (at least one), valid until the expression is next evaluated in this
/// context.
const Vector& evaluate(const Expr& expr, const Batch& batch, Selection selection, Context& context);

inline const Vector& evaluate(const Expr& expr, const Batch& batch, Context& context) {
    return evaluate(expr, batch, {batch.size}, context);
}

/// The value of an expression that reads no source.
inline Datum evaluate_fixed(const Expr& expr, Context& context) {
    return expr.op == Op::parameter ? context.parameter(expr.index) : evaluate(expr, {1}, context)[0];
}

/// The rows for which every condition is true. `picked` has room for the batch.
Selection filter(std::span<Expr* const> conditions, const Batch& batch, std::uint16_t* picked,
                 Context& context);

}  // namespace tabula::detail
