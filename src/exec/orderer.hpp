// A quicker way to the order of a view that has no join, for the kinds of order that games ask for in every
// frame.
//
// The general `Sorter` starts from nothing each time. These keep what they have learnt from one run to the
// next. That never shows: they give the same rows in the same order.
#pragma once

#include "exec/joined_rows.hpp"

namespace tabula::detail {

class Orderer {
public:
    Orderer() = default;
    Orderer(const Orderer&) = delete;
    Orderer& operator=(const Orderer&) = delete;
    virtual ~Orderer() = default;

    /// Returns false if it cannot serve this run.
    virtual bool start() = 0;
    /// The matches must come in slot order.
    virtual void add(JoinedRows& rows) = 0;
    virtual void finish(SlotList& sorted) = 0;
};

/// For an order by plain columns of numbers or keys, of 16 bytes in all. Null for any other.
std::unique_ptr<Orderer> make_kept_order(const BoundQuery& query, HotState& hot);
/// For `parents_first`. Null unless its column is declared a hierarchy.
std::unique_ptr<Orderer> make_kept_depths(const HierarchyStep& step, const HotState& hot);

}  // namespace tabula::detail
