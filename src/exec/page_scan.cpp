#include "exec/page_scan.hpp"

#include <algorithm>

#include "exec/index_walk.hpp"
#include "exec/search.hpp"
#include "expr/evaluate.hpp"
#include "index/slot_sort.hpp"

namespace tabula::detail {

PageScan::PageScan(std::vector<Term> terms, const Cluster& cluster, const ScanPlan& plan, Runtime& runtime)
    : terms_(std::move(terms)),
      runtime_(runtime),
      tests_(plan.tests),
      paths_(plan.paths),
      pages_(terms_.size()) {
    for (const ColumnTest& test : tests_) {
        const auto member = std::ranges::find(cluster.members, test.column->source, &Cluster::Member::source);
        test_terms_.push_back(static_cast<std::size_t>(member - cluster.members.begin()));
    }
}

std::size_t PageScan::most_for(const Lookup& lookup) const {
    // Halving bounds the work that is thrown away.
    if (searched_ != nullptr) return candidates_.size() / 2;
    std::size_t rows = SIZE_MAX;
    for (const Term& term : terms_) {
        if (term.role == Role::required) rows = std::min(rows, term.table->size());
    }
    return worth_an_index(rows, lookup);
}

void PageScan::evaluate_tests() {
    test_values_.clear();
    open_tests_.clear();
    for (const ColumnTest& test : tests_) {
        open_tests_.push_back(test_values_.size());
        test_values_.push_back(evaluate_fixed(*test.value, runtime_.context));
    }
}

bool PageScan::visit(PageJoin& join, PageSink sink) const {
    if (runtime_.analysis) runtime_.touch(join.mask().count());
    for (const std::size_t i : open_tests_)
        narrow(tests_[i], test_values_[i], *terms_[test_terms_[i]].table, *pages_[test_terms_[i]],
               join.mask());
    return join.mask().words == 0 || sink(join);
}

bool PageScan::try_search(const AccessPath& path, std::size_t most) {
    const bool has_few = search(path, runtime_.context, most, batch_);
    runtime_.touch(batch_.size());
    if (!has_few) return false;
    candidates_.swap(batch_);
    searched_ = &path;
    return true;
}

/// The paths race: each is asked for a few candidates, and then for more. So the work follows the best of
/// them, whatever the estimates say.
void PageScan::choose_search(const Index* except) {
    constexpr std::size_t too_few_to_better = 8;
    std::size_t allowance = paths_.searches.size() > 1 ? too_few_to_better : SIZE_MAX;
    for (bool has_open_path = true; has_open_path; allowance *= 4) {
        has_open_path = false;
        for (const AccessPath& path : paths_.searches) {
            if (searched_ != nullptr && candidates_.size() <= too_few_to_better) return;
            if (&path == searched_ ||
                (except != nullptr && path.lookups.size() == 1 && path.lookups[0].index == except))
                continue;
            const std::size_t most = most_for(path.lookups[0]);
            if (!try_search(path, std::min(most, allowance)) && allowance < most) has_open_path = true;
        }
    }
}

/// It gives up before it has cost as much as the other way.
PageScan::Walk PageScan::walk_in_order(PageSink sink, const Quota& quota) {
    const OrderedPath& path = *paths_.ordered;
    const std::size_t most = most_for(path.lookup);
    IndexWalk walk(path, std::clamp<std::size_t>(quota.wanted, 1, most + 1), runtime_.context);
    while (!walk.is_done()) {
        batch_.clear();
        if (!walk.next(most - walked_.size(), batch_)) return Walk::given_up;
        if (!visit_slots(batch_, sink)) return Walk::stopped;
        if (quota.found() >= quota.wanted) return Walk::done;
        walked_.insert(walked_.end(), batch_.begin(), batch_.end());
    }
    return path.skips_nulls ? Walk::given_up : Walk::done;
}

bool PageScan::run(PageSink sink, const Quota* quota) {
    evaluate_tests();
    searched_ = nullptr;
    walk_sufficed_ = false;
    const Index* in_order = quota != nullptr && paths_.ordered ? paths_.ordered->lookup.index : nullptr;
    if (in_order == nullptr || !can_use(*paths_.ordered->table, paths_.ordered->lookup, runtime_.context)) {
        choose_search(nullptr);
        return visit_the_rest(sink);
    }
    choose_search(in_order);
    walked_.clear();
    const Walk walk = walk_in_order(sink, *quota);
    walk_sufficed_ = walk != Walk::given_up;
    if (walk_sufficed_) return walk == Walk::done;

    choose_search(nullptr);
    sort_slots(walked_, spare_);
    return visit_the_rest([&](PageJoin& join) {
        PageMask& mask = join.mask();
        for (const std::uint32_t slot : std::ranges::equal_range(
                 walked_, join.index(), {}, [](std::uint32_t each) { return page_of(each); })) {
            if ((mask.words >> (offset_of(slot) / 64) & 1) != 0) mask.remove(offset_of(slot));
        }
        return mask.words == 0 || sink(join);
    });
}

bool PageScan::visit_the_rest(PageSink sink) {
    if (searched_ != nullptr) {
        std::erase_if(open_tests_,
                      [&](std::size_t i) { return answers_exactly(*searched_, tests_[i], test_values_[i]); });
        return visit_slots(candidates_, sink);
    }
    PageJoin join(terms_.data(), static_cast<unsigned>(terms_.size()), pages_.data());
    while (join.next()) {
        if (!visit(join, sink)) return false;
    }
    return true;
}

std::string PageScan::describe_way() const {
    if (walk_sufficed_) return describe_order(*paths_.ordered);
    return searched_ != nullptr ? describe_path(*searched_) : "";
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
        if (term.role == Role::excluded) continue;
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
