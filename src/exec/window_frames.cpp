#include "exec/window_frames.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "exec/sorter.hpp"
#include "expr/scalar.hpp"

namespace tabula::detail {

Partition::Partition(const WindowCall& call, Context& context)
    : call_(call), context_(context), order_(std::span(call.keys).subspan(call.partition_keys)) {
    const bool by_value = call.frame.unit == WindowFrame::Unit::range;
    for (std::size_t side = 0; side < 2; ++side) {
        if (call.offsets[side] == nullptr) continue;
        const Datum offset = offsets_[side] = prefer_number(evaluate_fixed(*call.offsets[side], context));
        if (!(by_value ? offset.is_number() : offset.type == ValueType::integer) || !(to_real(offset) >= 0)) {
            context.fail(fail(ErrorCode::mismatch, "the frame of {} needs {} from 0 up, not {}", call.label,
                              by_value ? "a number" : "an integer", describe(offset)));
        }
    }
}

void Partition::assign(std::span<Datum* const> rows) {
    rows_ = rows;
    groups_.clear();
    starts_.clear();
    for (std::size_t row = 0; row < rows.size(); ++row) {
        if (row == 0 || compare_rows(rows[row - 1], rows[row], order_) != 0) starts_.push_back(row);
        groups_.push_back(starts_.size() - 1);
    }
    starts_.push_back(rows.size());
}

std::size_t Partition::edge_by_value(std::size_t row, std::size_t side) const {
    SortKey key = order_[0];
    const unsigned column = std::exchange(key.column, 0);
    const Datum own = rows_[row][column];
    if (!own.is_number() || is_nan(own)) return starts_[groups_[row] + side];
    const bool adds = (call_.frame.edges[side] == WindowFrame::Edge::following) != key.descending;
    Arena unused;
    const Datum limit = apply_binary(adds ? Op::add : Op::subtract, own, offsets_[side], unused, context_);
    const auto is_before_edge = [&](const Datum* other) {
        const int order = compare_rows(other + column, &limit, {&key, 1});
        return side == 0 ? order < 0 : order <= 0;
    };
    return static_cast<std::size_t>(std::ranges::partition_point(rows_, is_before_edge) - rows_.begin());
}

std::size_t Partition::edge_of(std::size_t row, std::size_t side) const {
    using Edge = WindowFrame::Edge;
    const Edge edge = call_.frame.edges[side];
    if (edge == Edge::unbounded_preceding) return 0;
    if (edge == Edge::unbounded_following) return rows_.size();
    if (call_.frame.unit == WindowFrame::Unit::range && edge != Edge::current_row)
        return edge_by_value(row, side);

    const bool counts_rows = call_.frame.unit == WindowFrame::Unit::rows;
    const std::size_t count = counts_rows ? rows_.size() : starts_.size() - 1;
    const std::size_t own = (counts_rows ? row : groups_[row]) + side;
    const auto offset = static_cast<std::size_t>(std::min<std::uint64_t>(offsets_[side].as.large, count));
    const std::size_t place =
        edge == Edge::preceding ? own - std::min(own, offset) : std::min(own + offset, count);
    return counts_rows ? place : starts_[place];
}

FramePieces Partition::frame_of(std::size_t row) const {
    using Exclusion = WindowFrame::Exclusion;
    const RowRange whole = {edge_of(row, 0), edge_of(row, 1)};
    const Exclusion exclusion = call_.frame.exclusion;
    if (exclusion == Exclusion::none) return {whole, {}, {}};
    const RowRange itself = {row, row + 1};
    const RowRange excluded = exclusion == Exclusion::current_row ? itself : peers_of(row);
    const bool keeps_itself = exclusion == Exclusion::ties && row >= whole.first && row < whole.end;
    return {RowRange{whole.first, std::min(whole.end, excluded.first)}, keeps_itself ? itself : RowRange{},
            RowRange{std::max(whole.first, excluded.end), whole.end}};
}

}  // namespace tabula::detail
