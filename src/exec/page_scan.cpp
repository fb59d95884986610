#include "exec/page_scan.hpp"

#include <algorithm>

#include "exec/search.hpp"
#include "expr/evaluate.hpp"
#include "index/slot_sort.hpp"

namespace tabula::detail {

PageScan::PageScan(std::vector<Term> terms, std::vector<unsigned> sources, std::span<const ColumnTest> tests,
                   const ScanPaths& paths)
    : terms_(std::move(terms)),
      sources_(std::move(sources)),
      tests_(tests),
      paths_(paths),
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

bool PageScan::visit(PageJoin& join, Context& context, PageSink sink) const {
    if (context.analyzes) context.touched_rows += join.mask().count();
    for (const std::size_t i : open_tests_)
        narrow(tests_[i], test_values_[i], *terms_[test_terms_[i]].table, *pages_[test_terms_[i]],
               join.mask());
    return join.mask().words == 0 || sink(join);
}

void PageScan::choose_search(Context& context, const Index* except) {
    constexpr std::size_t too_few_to_better = 8;
    for (const AccessPath& path : paths_.searches) {
        if (searched_ != nullptr && candidates_.size() <= too_few_to_better) return;
        if (except != nullptr && path.lookups.size() == 1 && path.lookups[0].index == except) continue;
        // Halving bounds the work that is thrown away.
        const std::size_t most = searched_ != nullptr ? candidates_.size() / 2 : worth_an_index(*path.table);
        const bool has_few = search(path, context, most, batch_);
        context.touched_rows += batch_.size();
        if (!has_few) continue;
        candidates_.swap(batch_);
        searched_ = &path;
    }
}

/// It takes ever larger batches off the index, and gives up before it has cost as much as the other way.
PageScan::Walk PageScan::walk_in_order(Context& context, PageSink sink, const Quota& quota) {
    const OrderedPath& path = *paths_.ordered;
    const OrderedIndex& index = path.lookup.index->ordered();
    const std::size_t most = searched_ != nullptr ? candidates_.size() / 2 : worth_an_index(*path.table);
    OrderedIndex::Range left = range_of(path, context);
    for (std::size_t count = std::clamp<std::size_t>(quota.wanted, 1, most + 1); !left.empty(); count *= 4) {
        batch_.clear();
        const OrderedIndex::Range next =
            index.take(left, count, path.lookup.equal.size() + 1, path.descending);
        if (!index.collect(next, most - walked_.size(), batch_)) return Walk::given_up;
        if (!visit_slots(batch_, context, sink)) return Walk::stopped;
        if (quota.found() >= quota.wanted) return Walk::done;
        walked_.insert(walked_.end(), batch_.begin(), batch_.end());
    }
    return path.skips_nulls ? Walk::given_up : Walk::done;
}

bool PageScan::run(Context& context, PageSink sink, const Quota* quota) {
    evaluate_tests(context);
    searched_ = nullptr;
    walk_sufficed_ = false;
    const Index* in_order = quota != nullptr && paths_.ordered ? paths_.ordered->lookup.index : nullptr;
    if (in_order == nullptr || !can_use(*paths_.ordered->table, *in_order, context)) {
        choose_search(context, nullptr);
        return visit_the_rest(context, sink);
    }
    choose_search(context, in_order);
    walked_.clear();
    const Walk walk = walk_in_order(context, sink, *quota);
    walk_sufficed_ = walk != Walk::given_up;
    if (walk_sufficed_) return walk == Walk::done;

    choose_search(context, nullptr);
    sort_slots(walked_, spare_);
    return visit_the_rest(context, [&](PageJoin& join) {
        PageMask& mask = join.mask();
        for (const std::uint32_t slot : std::ranges::equal_range(
                 walked_, join.index(), {}, [](std::uint32_t each) { return page_of(each); })) {
            if ((mask.words >> (offset_of(slot) / 64) & 1) != 0) mask.remove(offset_of(slot));
        }
        return mask.words == 0 || sink(join);
    });
}

bool PageScan::visit_the_rest(Context& context, PageSink sink) {
    if (searched_ != nullptr) {
        std::erase_if(open_tests_,
                      [&](std::size_t i) { return answers_exactly(*searched_, tests_[i], test_values_[i]); });
        return visit_slots(candidates_, context, sink);
    }
    PageJoin join(terms_.data(), static_cast<unsigned>(terms_.size()), pages_.data());
    while (join.next()) {
        if (!visit(join, context, sink)) return false;
    }
    return true;
}

std::string PageScan::describe_way() const {
    if (walk_sufficed_) return "the order of index " + paths_.ordered->lookup.index->spec.name;
    return searched_ != nullptr ? describe_path(*searched_) : "";
}

bool PageScan::run(SlotList& candidates, Context& context, PageSink sink) {
    evaluate_tests(context);
    return visit_slots(candidates, context, sink);
}

bool PageScan::visit_slots(SlotList& candidates, Context& context, PageSink sink) {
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
        if (join.seek(page, &wanted) && !visit(join, context, sink)) return false;
    }
    return true;
}

}  // namespace tabula::detail
