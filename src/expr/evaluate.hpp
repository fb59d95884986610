// Computes a bound expression for a batch of rows at a time.
#pragma once

#include <span>

#include <tabula/detail/page.hpp>

#include "expr/context.hpp"
#include "expr/expr.hpp"

namespace tabula::detail {

inline constexpr unsigned max_batch = page_slots;

/// One source's part of a batch. An array is null if nothing reads it.
struct Lane {
    std::byte** rows = nullptr;
    /// Entity ids; 0 where a left join found nothing, and in a singleton.
    std::int64_t* keys = nullptr;
    /// Whether some rows may be null, or some keys 0.
    bool gaps = false;
};

/// Rows of a join. Joins move only addresses; a value is read when an expression asks for it.
struct Batch {
    unsigned size = 0;
    const Lane* lanes = nullptr;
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
inline Datum evaluate_fixed(const Expr& expr, Context& context) { return evaluate(expr, {1}, context)[0]; }

/// The rows for which every condition is true. `picked` has room for the batch.
Selection filter(std::span<Expr* const> conditions, const Batch& batch, std::uint16_t* picked,
                 Context& context);

}  // namespace tabula::detail
