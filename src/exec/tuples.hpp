#pragma once

#include <array>
#include <limits>
#include <span>
#include <vector>

#include "exec/row_buffer.hpp"
#include "plan/view_plan.hpp"

namespace tabula::detail {

inline constexpr std::uint32_t no_slot = 0xFFFFFFFF;

/// A view's matches: for each joined query, a slot (or `no_slot`, where a left join found nothing).
class Tuples {
public:
    std::array<SlotList, max_sides> slots;
    unsigned sides = 1;
    /// A bit for each side that may hold `no_slot`.
    unsigned left_joined = 0;

    std::size_t size() const { return slots[0].size(); }
    void truncate(std::size_t size);
    /// Makes tuple i what tuple `order[i]` was. `spare` is scratch.
    void reorder(std::span<const std::uint32_t> order, SlotList& spare);
};

/// Evaluates a view's expressions on slots.
class TupleEvaluator {
public:
    TupleEvaluator(const ViewPlan& plan, Context& context)
        : plan_(plan), context_(context), lanes_(plan.terms.size()), rows_(plan.terms.size()) {}

    /// For each side, its slots; null for a side that the expressions do not read.
    using Slots = std::array<const std::uint32_t*, max_sides>;
    static Slots slots_from(const Tuples& tuples, std::size_t first);

    Columns evaluate(std::span<Expr* const> exprs, const Slots& slots, unsigned size);
    Selection filter(std::span<Expr* const> conditions, const Slots& slots, unsigned size);

private:
    Batch batch(std::span<Expr* const> exprs, const Slots& slots, unsigned size);

    const ViewPlan& plan_;
    Context& context_;
    std::vector<Lane> lanes_;
    std::vector<std::vector<std::byte*>> rows_;
    std::vector<std::uint16_t> picked_;
    Projection projection_;
};

/// A number cell. NULL, or a row that is absent, gives NaN.
inline double read_number(const Column& column, const std::byte* row) {
    if (row != nullptr && column.type == ColumnType::float32 && !column.nullable)
        return load<float>(row + column.offset);
    return number_or_nan(row != nullptr ? read_raw(column, row) : Datum{});
}

}  // namespace tabula::detail
