// The one sort: of SQL's ORDER BY, of its groups, and of a view's order.
#pragma once

#include "exec/row_buffer.hpp"
#include "query/bound_query.hpp"

namespace tabula::detail {

/// Negative if row `a` comes first, zero if neither does.
int compare_rows(const Datum* a, const Datum* b, std::span<const SortKey> order);

/// Rows that tie stay in the order in which they came. If only the first few are wanted, it keeps only the
/// rows that can still be among them.
class Sorter {
public:
    static constexpr std::uint64_t every_row = ~std::uint64_t{0} / 4;

    /// `order` must outlive it.
    Sorter(std::span<const SortKey> order, Context& context) : order_(order), context_(context) {}

    /// Forgets the last sort. At least one row is wanted.
    void start(std::uint64_t wanted = every_row);
    /// Copies the rows that may be wanted, and returns which those are.
    Selection add(Columns columns);
    void add(std::span<const Datum> row);
    /// The first `skipped` rows are not wanted after all, and need not be put in order.
    void finish(std::uint64_t skipped = 0);

    // These give the wanted rows in order, once it has finished.

    std::span<Datum*> rows();
    /// For each, how many rows had been copied before it.
    std::span<const std::uint32_t> arrivals();

private:
    struct Entry {
        /// It never orders two rows against their first key.
        std::uint64_t prefix;
        /// In `rows_`.
        std::uint32_t row;
        std::uint32_t arrival;
    };

    void enter(const Datum* row);
    Selection not_behind_cutoff(Columns columns);
    void prune(std::size_t width);

    std::span<const SortKey> order_;
    Context& context_;
    std::uint64_t wanted_ = every_row;
    RowBuffer rows_{context_};
    RowBuffer spare_{context_};
    UnsetVector<Entry> entries_;
    std::uint32_t arrived_ = 0;
    /// Whether rows with one prefix are sure to tie.
    bool prefixes_decide_ = false;
    /// The last row that is wanted so far, once there are that many.
    const Datum* cutoff_ = nullptr;

    UnsetVector<std::uint16_t> picked_;
    UnsetVector<Entry> spare_entries_;
    SlotList starts_;
    std::vector<Datum*> sorted_rows_;
    SlotList sorted_arrivals_;
};

}  // namespace tabula::detail
