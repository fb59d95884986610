// A batch of rows on its way through a join.
//
// A row is one **id** for each cluster that has been joined: a slot for tables, and otherwise a number among
// the rows of a query or the tuples of an input. A step stores only the ids of its own cluster, and which row
// of the step before it each came from. Other ids, addresses and keys are looked up when something first
// reads them.
#pragma once

#include "exec/row_buffer.hpp"
#include "exec/tuples.hpp"
#include "plan/plan.hpp"

namespace tabula::detail {

/// What the steps of one route share: what their ids stand for, and a budget.
struct JoinSources {
    const Plan& plan;
    /// The matches of the query's `input`, if it has one.
    const Tuples* input;
    /// For each cluster that is a query, the rows that its scan has kept.
    std::vector<const RowBuffer*> query_rows;
    /// How many more rows the steps may try. Once it is negative, they stop.
    std::int64_t budget = 0;
};

class JoinedRows final : LaneFiller {
public:
    /// It starts as one row with no cluster, to which the first step joins.
    explicit JoinedRows(const JoinSources& sources);
    JoinedRows(const JoinedRows&) = delete;
    JoinedRows& operator=(const JoinedRows&) = delete;
    ~JoinedRows() = default;

    // Each of these starts a new batch. Their arguments must last as long as it, and `keep` changes the
    // lists.

    /// The rows of one page.
    void show_page(unsigned cluster, std::uint32_t page, const PageMask& mask);
    /// Row i is `ids[i]`, joined to row `origins[i]` of `earlier` if there is one.
    void show(unsigned cluster, std::span<std::uint32_t> ids, JoinedRows* earlier = nullptr,
              std::uint32_t* origins = nullptr);
    /// Part of a list of ids for each cluster.
    void show_lists(std::span<SlotList> lists, std::size_t first, unsigned size);

    unsigned size() const { return size_; }
    Batch batch() { return {size_, lanes_.data(), this}; }
    std::span<const std::uint32_t> ids(unsigned cluster);
    /// Of a source that is a table.
    std::span<const std::uint32_t> slots(unsigned source);
    void append_slots(unsigned source, SlotList& list);

    /// Null unless the rows are just those of one page.
    const PageMask* mask() const { return mask_; }
    std::uint32_t page() const { return page_; }

    /// Drops the rows that fail a condition.
    void keep(std::span<Expr* const> conditions, Context& context) {
        if (!conditions.empty() && size_ != 0) drop_failing(conditions, context);
    }
    void drop_first(unsigned count);

private:
    /// Where what is looked up for a source, or for the cluster of that number, is put.
    struct Room {
        SlotList ids;
        SlotList slots;
        UnsetVector<std::byte*> rows;
        UnsetVector<std::int64_t> keys;
        /// The cluster's ids, or null if they have not been looked up.
        std::uint32_t* known_ids = nullptr;
    };

    void start(unsigned cluster, unsigned size);
    void drop_failing(std::span<Expr* const> conditions, Context& context);
    void retain(Selection kept);
    void fill_rows(unsigned source) override;
    void fill_keys(unsigned source) override;

    const JoinSources& sources_;
    unsigned size_ = 1;
    unsigned own_cluster_ = 0;
    const PageMask* mask_ = nullptr;
    std::uint32_t page_ = 0;
    JoinedRows* earlier_ = nullptr;
    std::uint32_t* origins_ = nullptr;

    std::vector<Lane> lanes_;
    std::vector<Room> rooms_;
    UnsetVector<std::uint16_t> picked_;
};

/// Takes a batch, which is valid only during the call. Returns false when it wants no more.
using RowSink = FunctionRef<bool(JoinedRows&)>;

/// Calls `fn(first, size)` for each batch of `count` rows, until that returns false.
template <class Fn> bool in_batches(std::size_t count, Fn fn) {
    for (std::size_t first = 0; first < count; first += max_batch) {
        if (!fn(first, static_cast<unsigned>(std::min<std::size_t>(max_batch, count - first)))) return false;
    }
    return true;
}

}  // namespace tabula::detail
