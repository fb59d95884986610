#pragma once

#include "exec/joined_rows.hpp"

namespace tabula::detail {

/// Puts the rows of a join that was reordered back into the query's order: that of the ids of its first
/// cluster, then of its second, and so on. So a plan never shows in a result.
class Resequencer {
public:
    Resequencer(const JoinSources& sources, const Route& route, Context& context);

    void clear();
    /// If the route starts with the first cluster, it hands on the rows that no later one can come before.
    /// Returns false if the sink did, or if the run has failed.
    bool add(JoinedRows& rows, RowSink sink);
    /// Hands on the rest.
    bool replay(RowSink sink);
    /// Whether it holds so many rows that another route should be taken, if there is one.
    bool is_crowded() const;

private:
    std::uint64_t bytes() const;
    /// Both keep the order of rows that tie.
    void sort_by(unsigned cluster);
    void sort_by_digit(unsigned cluster, std::uint32_t lowest, unsigned shift, unsigned bits);

    Context& context_;
    /// The clusters from this one on were joined in their order, and so need no sorting.
    unsigned first_in_order_;
    bool streams_;
    /// For each cluster, its ids.
    std::vector<SlotList> lists_;
    std::vector<SlotList> held_back_;
    JoinedRows rows_;
    SlotList starts_;
    SlotList places_;
    SlotList spare_;
};

}  // namespace tabula::detail
