// The hash table of joins, groups, DISTINCT and IN.
#pragma once

#include "exec/integer_set.hpp"
#include "exec/row_buffer.hpp"

namespace tabula::detail {

/// The different rows seen so far, numbered in the order in which they came. NULLs are equal.
class RowSet {
public:
    static constexpr std::uint32_t absent = IntegerSet::absent;

    explicit RowSet(Context& context) : context_(context), rows_(context) {}
    RowSet(const RowSet&) = delete;
    RowSet& operator=(const RowSet&) = delete;
    ~RowSet() { context_.held_bytes -= charged_; }

    std::size_t size() const { return holds_integers_ ? integers_.size() : rows_.size(); }
    /// By number. If the run has failed, some may be missing.
    RowBuffer& rows();

    /// Each row's number, valid until the next call. A new row gets the number `size()`.
    std::span<const std::uint32_t> insert(Columns columns);
    /// The same, with `absent` for rows that are new.
    std::span<const std::uint32_t> find(Columns columns);
    /// Inserts the rows, and returns those that were new.
    Selection insert_new(Columns columns);
    void clear();

private:
    struct Entry {
        std::uint32_t hash;
        std::uint32_t row = absent;
    };

    void find_among_integers(const Vector& values, unsigned size);
    void stop_holding_integers();
    void charge_for_integers();
    template <bool Insert, class Equals> void look_up(Columns columns, Equals equals);
    template <bool Insert> void look_up(Columns columns);
    void enter(Entry entry);
    void grow();

    Context& context_;

    /// Whether each row so far is one integer. If so they are in `integers_`, and in `rows_` only once it is
    /// asked for.
    bool holds_integers_ = true;
    IntegerSet integers_;
    std::size_t charged_ = 0;

    RowBuffer rows_;
    std::vector<Entry> entries_;
    std::vector<Entry> spare_;

    SlotList numbers_;
    std::vector<std::uint16_t> fresh_;
};

}  // namespace tabula::detail
