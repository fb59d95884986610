#pragma once

#include <span>
#include <vector>

#include <tabula/detail/function_ref.hpp>
#include <tabula/detail/page_join.hpp>

#include "expr/context.hpp"
#include "plan/access.hpp"

namespace tabula::detail {

/// Walks a join on the key a page at a time, with column tests applied to its bitmaps. If an index gives
/// few enough candidates it visits only their pages. Either way the rows come in slot order.
class PageScan {
public:
    /// Returns false when it wants no more. It may narrow the mask further.
    using PageSink = FunctionRef<bool(PageJoin&)>;

    /// `sources[i]` is what the tests call `terms[i]`. The tests and the path must outlive the scan.
    PageScan(std::vector<Term> terms, std::vector<unsigned> sources, std::span<const ColumnTest> tests,
             const IndexPath& path);

    bool run(Context& context, PageSink sink);
    /// Looks only at these slots, which it sorts.
    bool run(SlotList& candidates, Context& context, PageSink sink);

    std::span<const Term> terms() const { return terms_; }
    std::span<const unsigned> sources() const { return sources_; }
    /// The term's page in the current step; null if it has none.
    const Page* page(std::size_t term) const { return pages_[term]; }
    bool used_index() const { return used_index_; }

private:
    bool visit(PageJoin& join, PageSink sink) const;
    void evaluate_tests(Context& context);
    bool ask_index(Context& context);
    bool visit_slots(SlotList& candidates, PageSink sink);

    std::vector<Term> terms_;
    std::vector<unsigned> sources_;
    std::span<const ColumnTest> tests_;
    const IndexPath& path_;
    std::vector<Page*> pages_;
    std::vector<std::size_t> test_terms_;
    std::vector<Datum> test_values_;
    /// Which tests are left to apply.
    std::vector<std::size_t> open_tests_;
    SlotList candidates_;
    SlotList spare_;
    bool used_index_ = false;
};

}  // namespace tabula::detail
