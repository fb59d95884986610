// Walks a join on the key a page at a time, with column tests applied to its bitmaps.
//
// It asks each of its paths how many candidates it has for the values of this run, and visits only the pages
// of the fewest. If all have many, it reads every page. So an index never makes it much slower, whatever the
// planner estimated. Either way the rows come in slot order.
#pragma once

#include <span>
#include <vector>

#include <tabula/detail/function_ref.hpp>
#include <tabula/detail/page_join.hpp>

#include "exec/operator.hpp"

namespace tabula::detail {

class PageScan {
public:
    /// Returns false when it wants no more. It may narrow the mask further.
    using PageSink = FunctionRef<bool(PageJoin&)>;

    /// For a caller that sorts the rows as the ordered path does, and keeps the first few.
    struct Quota {
        std::size_t wanted;
        /// How many it has got so far, after its own conditions.
        FunctionRef<std::size_t()> found;
    };

    /// There is a term for each member of the cluster. The plan must outlive the scan.
    PageScan(std::vector<Term> terms, const Cluster& cluster, const ScanPlan& plan, Runtime& runtime);

    /// With a quota it may leave out rows that sort behind those wanted. Only rows that tie are then sure to
    /// come in slot order.
    bool run(PageSink sink, const Quota* quota = nullptr);
    /// What the last run went through, as in "index health_team". Empty if it read every page.
    std::string describe_way() const;

private:
    enum class Walk : std::uint8_t { done, stopped, given_up };

    bool visit(PageJoin& join, PageSink sink) const;
    void evaluate_tests();
    /// How many candidates a lookup may give and still be the quickest way.
    std::size_t most_for(const Lookup& lookup) const;
    bool try_search(const AccessPath& path, std::size_t most);
    /// Lists the candidates of the path that has the fewest, unless all have too many.
    void choose_search(const Index* except);
    Walk walk_in_order(PageSink sink, const Quota& quota);
    bool visit_the_rest(PageSink sink);
    bool visit_slots(SlotList& candidates, PageSink sink);

    std::vector<Term> terms_;
    Runtime& runtime_;
    std::span<const ColumnTest> tests_;
    const ScanPaths& paths_;
    std::vector<Page*> pages_;
    std::vector<std::size_t> test_terms_;
    std::vector<Datum> test_values_;
    /// Which tests are left to apply.
    std::vector<std::size_t> open_tests_;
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
