#include "exec/page_scan.hpp"

#include <algorithm>

#include "expr/evaluate.hpp"
#include "index/slot_sort.hpp"

namespace tabula::detail {

PageScan::PageScan(std::vector<Term> terms, std::vector<unsigned> sources, std::span<const ColumnTest> tests,
                   const IndexPath& path)
    : terms_(std::move(terms)),
      sources_(std::move(sources)),
      tests_(tests),
      path_(path),
      pages_(terms_.size()) {
    for (const ColumnTest& test : tests) {
        test_terms_.push_back(
            static_cast<std::size_t>(std::ranges::find(sources_, test.column->source) - sources_.begin()));
    }
}

void PageScan::evaluate_tests(Context& context) {
    test_values_.clear();
    open_tests_.clear();
    for (const ColumnTest& test : tests_) {
        open_tests_.push_back(test_values_.size());
        test_values_.push_back(evaluate_fixed(*test.value, context));
    }
}

bool PageScan::visit(PageJoin& join, PageSink sink) const {
    for (const std::size_t i : open_tests_)
        narrow(tests_[i], test_values_[i], *terms_[test_terms_[i]].table, *pages_[test_terms_[i]],
               join.mask());
    return join.mask().words == 0 || sink(join);
}

/// Lists the candidates, and closes the tests that they are sure to pass.
bool PageScan::ask_index(Context& context) {
    const auto answered = [&](std::size_t i) { return answers_exactly(path_, tests_[i], test_values_[i]); };
    const auto bound = [&](const Expr* expr) {
        for (std::size_t i = 0; i < tests_.size(); ++i) {
            if (tests_[i].value != expr || !answered(i)) continue;
            const int inwards = tests_[i].op == Op::greater ? 1 : tests_[i].op == Op::less ? -1 : 0;
            return Datum::integer(test_values_[i].as.integer + inwards);
        }
        return expr != nullptr ? evaluate_fixed(*expr, context) : Datum{};
    };
    IndexValues equal;
    for (std::size_t i = 0; i < path_.equal.size(); ++i) equal[i] = bound(path_.equal[i].value);
    candidates_.clear();
    if (!find_candidates(path_, {equal.data(), path_.equal.size()}, bound(path_.low), bound(path_.high),
                         worth_an_index(*path_.table), candidates_))
        return false;
    std::erase_if(open_tests_, answered);
    return true;
}

bool PageScan::run(Context& context, PageSink sink) {
    evaluate_tests(context);
    used_index_ = path_ && ask_index(context);
    if (used_index_) return visit_slots(candidates_, sink);
    PageJoin join(terms_.data(), static_cast<unsigned>(terms_.size()), pages_.data());
    while (join.next()) {
        if (!visit(join, sink)) return false;
    }
    return true;
}

bool PageScan::run(SlotList& candidates, Context& context, PageSink sink) {
    evaluate_tests(context);
    return visit_slots(candidates, sink);
}

bool PageScan::visit_slots(SlotList& candidates, PageSink sink) {
    // Candidates lie all over memory. Asking for all their rows first lets the cache misses overlap.
    constexpr std::size_t most_prefetched = 2048;
    const std::span<const std::uint32_t> wanted_soon(
        candidates.data(), candidates.size() <= most_prefetched ? candidates.size() : 0);
    for (const Term& term : terms_) {
        if (term.table->size() == 0) continue;
        for (const std::uint32_t slot : wanted_soon) prefetch(term.table->page(page_of(slot)));
    }
    for (const Term& term : terms_) {
        if (term.role == Role::excluded || (!term.reads && open_tests_.empty())) continue;
        for (const std::uint32_t slot : wanted_soon) prefetch(term.table->find(slot));
    }
    sort_slots(candidates, spare_);
    PageJoin join(terms_.data(), static_cast<unsigned>(terms_.size()), pages_.data());
    for (std::size_t at = 0; at < candidates.size();) {
        const std::uint32_t page = page_of(candidates[at]);
        PageMask wanted;
        wanted.words = 0;
        for (; at < candidates.size() && page_of(candidates[at]) == page; ++at) {
            const unsigned offset = offset_of(candidates[at]);
            if ((wanted.words >> (offset / 64) & 1) == 0) wanted.bits[offset / 64] = 0;
            wanted.add(offset);
        }
        if (join.seek(page, &wanted) && !visit(join, sink)) return false;
    }
    return true;
}

}  // namespace tabula::detail
