// Reads a cluster of tables, either a page at a time or through an index.
//
// It asks each of its paths how many candidates it has for the values of this run, and visits only the
// fewest. If all have many, it reads every page, and applies its column tests to their bitmaps. So an index
// never makes it much slower, whatever the planner estimated. Either way the rows come in slot order.
#pragma once

#include "exec/joined_rows.hpp"
#include "exec/operator.hpp"

namespace tabula::detail {

class TableScan {
public:
    /// For a caller that sorts the rows as the ordered path does, and keeps the first few.
    struct Quota {
        std::size_t wanted;
        /// How many it has got so far, after its own conditions.
        FunctionRef<std::size_t()> found;
    };

    /// `rows` is where it makes its batches.
    TableScan(const Plan& plan, const Step& step, JoinedRows& rows, Runtime& runtime);

    /// With a quota it may leave out rows that sort behind those wanted. Only rows that tie are then sure to
    /// come in slot order.
    bool run(RowSink sink, const Quota* quota);
    /// What the last run went through, as in "index health_team". Empty if it read every page.
    std::string describe_way() const;

private:
    enum class Walk : std::uint8_t { done, stopped, given_up };

    /// How many candidates a lookup may give and still be the quickest way.
    std::size_t most_for(const Lookup& lookup) const;
    bool try_search(const AccessPath& path, std::size_t most);
    /// Lists the candidates of the path that has the fewest, unless all have too many.
    void choose_search(const Index* except);
    Walk walk_in_order(RowSink sink, const Quota& quota);

    /// Narrows the current page's mask, and leaves in `open_tests_` those that need a batch.
    void apply_tests(PageMask& mask);
    bool visit_pages(RowSink sink);
    bool visit_candidates(RowSink sink);
    /// The slots have rows in `offering`. It sorts them, and takes out some that fail.
    bool visit_slots(SlotList& slots, const Table& offering, RowSink sink);
    bool emit(RowSink sink);

    const ScanPlan& plan_;
    unsigned cluster_;
    JoinedRows& rows_;
    Runtime& runtime_;
    std::vector<Term> terms_;
    std::vector<Page*> pages_;
    /// For each of the plan's tests, the term that it reads and its value in this run.
    std::vector<std::size_t> test_terms_;
    std::vector<Datum> test_values_;
    /// The conditions of the tests that candidates have yet to meet.
    std::vector<Expr*> open_tests_;

    SlotList candidates_;
    /// Whose candidates those are, or null.
    const AccessPath* searched_ = nullptr;
    /// What a walk in order has visited.
    SlotList walked_;
    bool walk_sufficed_ = false;
    SlotList batch_;
    SlotList spare_;
};

}  // namespace tabula::detail
