#include "exec/tuples.hpp"

namespace tabula::detail {

void Tuples::truncate(std::size_t size) {
    for (unsigned side = 0; side < sides && size < slots[side].size(); ++side) slots[side].resize(size);
}

void Tuples::reorder(std::span<const std::uint32_t> order, SlotList& spare) {
    for (unsigned side = 0; side < sides; ++side) {
        spare.resize(order.size());
        for (std::size_t i = 0; i < order.size(); ++i) spare[i] = slots[side][order[i]];
        slots[side].assign(spare.begin(), spare.end());
    }
}

TupleEvaluator::Slots TupleEvaluator::slots_from(const Tuples& tuples, std::size_t first) {
    Slots slots = {};
    for (unsigned side = 0; side < tuples.sides; ++side) slots[side] = tuples.slots[side].data() + first;
    return slots;
}

Batch TupleEvaluator::batch(std::span<Expr* const> exprs, const Slots& slots, unsigned size) {
    SourceSet terms = 0;
    for (const Expr* expr : exprs) terms |= expr->sources;
    for (; terms != 0; terms &= terms - 1) {
        const unsigned term = lowest_bit(terms);
        const Table& table = *plan_.terms[term].table;
        const std::uint32_t* from = slots[plan_.side_of_term[term]];
        std::vector<std::byte*>& rows = rows_[term];
        rows.resize(std::max<std::size_t>(rows.size(), std::bit_ceil(size)));
        bool gaps = false;
        for (unsigned i = 0; i < size; ++i) gaps |= (rows[i] = table.find(from[i])) == nullptr;
        lanes_[term] = {rows.data(), nullptr, gaps};
    }
    return {size, lanes_.data()};
}

Columns TupleEvaluator::evaluate(std::span<Expr* const> exprs, const Slots& slots, unsigned size) {
    return projection_(exprs, batch(exprs, slots, size), {size}, context_);
}

Selection TupleEvaluator::filter(std::span<Expr* const> conditions, const Slots& slots, unsigned size) {
    picked_.resize(max_batch);
    return detail::filter(conditions, batch(conditions, slots, size), picked_.data(), context_);
}

}  // namespace tabula::detail
