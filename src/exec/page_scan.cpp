#include "exec/page_scan.hpp"

#include <algorithm>
#include <numeric>

#include "expr/evaluate.hpp"

namespace tabula::detail {

namespace {

/// By radix, which has no branch to mispredict.
void sort_slots(std::vector<std::uint32_t>& slots, std::vector<std::uint32_t>& spare) {
    constexpr unsigned digit_bits = 7;
    constexpr std::uint32_t digit_mask = (1U << digit_bits) - 1;
    if (slots.size() < 48) return std::sort(slots.begin(), slots.end());
    spare.resize(slots.size());
    for (unsigned shift = 0, bits = static_cast<unsigned>(std::bit_width(std::ranges::max(slots)));
         shift < bits; shift += digit_bits) {
        std::uint32_t starts[digit_mask + 2] = {};
        for (const std::uint32_t slot : slots) ++starts[(slot >> shift & digit_mask) + 1];
        std::partial_sum(std::begin(starts), std::end(starts), std::begin(starts));
        for (const std::uint32_t slot : slots) spare[starts[slot >> shift & digit_mask]++] = slot;
        slots.swap(spare);
    }
}

}  // namespace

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
    for (const ColumnTest& test : tests_) test_values_.push_back(evaluate_fixed(*test.value, context));
}

bool PageScan::visit(PageJoin& join, PageSink sink) const {
    for (std::size_t i = 0; i < tests_.size(); ++i) {
        narrow(tests_[i], test_values_[i], *terms_[test_terms_[i]].table, *pages_[test_terms_[i]],
               join.mask());
    }
    return join.mask().words == 0 || sink(join);
}

bool PageScan::run(Context& context, PageSink sink) {
    if (path_) {
        Watch::Values equal;
        for (std::size_t i = 0; i < path_.equal.size(); ++i)
            equal[i] = evaluate_fixed(*path_.equal[i].value, context);
        const auto bound = [&](const Expr* expr) {
            return expr != nullptr ? evaluate_fixed(*expr, context) : Datum{};
        };
        candidates_.clear();
        used_index_ = find_candidates(path_, {equal.data(), path_.equal.size()}, bound(path_.low),
                                      bound(path_.high), worth_an_index(*path_.table), candidates_);
        if (used_index_) return run(candidates_, context, sink);
    }
    evaluate_tests(context);
    PageJoin join(terms_.data(), static_cast<unsigned>(terms_.size()), pages_.data());
    while (join.next()) {
        if (!visit(join, sink)) return false;
    }
    return true;
}

bool PageScan::run(std::vector<std::uint32_t>& candidates, Context& context, PageSink sink) {
    // Candidates lie all over memory. Asking for all their rows first lets the cache misses overlap.
    constexpr std::size_t most_prefetched = 2048;
    for (const Term& term : terms_) {
        if (term.role == Role::excluded || candidates.size() > most_prefetched) continue;
        for (const std::uint32_t slot : candidates) prefetch(term.table->page(page_of(slot)));
        for (const std::uint32_t slot : candidates) prefetch(term.table->find(slot));
    }
    sort_slots(candidates, spare_);
    evaluate_tests(context);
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
