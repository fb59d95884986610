// The rows of one partition of a window, and which of them are in each row's frame.
#pragma once

#include <array>

#include "exec/row_buffer.hpp"
#include "query/bound_query.hpp"

namespace tabula::detail {

/// Places in a partition.
struct RowRange {
    std::size_t first = 0;
    std::size_t end = 0;

    std::size_t size() const { return end > first ? end - first : 0; }
    bool operator==(const RowRange&) const = default;
};

/// A frame is what lies before the excluded rows, then the row itself if only its ties are excluded, and then
/// what lies after. From row to row, no edge of these moves backwards.
using FramePieces = std::array<RowRange, 3>;

class Partition {
public:
    /// A wrong offset makes the run fail.
    Partition(const WindowCall& call, Context& context);

    /// The rows must be in order, and last until the next call.
    void assign(std::span<Datum* const> rows);

    std::span<Datum* const> rows() const { return rows_; }
    /// Rows that tie are a group. These count from 0.
    std::size_t group_of(std::size_t row) const { return groups_[row]; }
    RowRange peers_of(std::size_t row) const { return {starts_[groups_[row]], starts_[groups_[row] + 1]}; }
    FramePieces frame_of(std::size_t row) const;

private:
    /// `side` is 0 for the frame's first row, and 1 for its end.
    std::size_t edge_of(std::size_t row, std::size_t side) const;
    std::size_t edge_by_value(std::size_t row, std::size_t side) const;

    const WindowCall& call_;
    Context& context_;
    std::span<const SortKey> order_;
    std::array<Datum, 2> offsets_ = {};
    std::span<Datum* const> rows_;
    std::vector<std::size_t> groups_;
    /// Of each group, and then the number of rows.
    std::vector<std::size_t> starts_;
};

}  // namespace tabula::detail
