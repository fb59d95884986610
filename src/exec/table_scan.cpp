#include "exec/table_scan.hpp"

#include <algorithm>

#include "exec/index_walk.hpp"
#include "exec/membership.hpp"
#include "exec/search.hpp"
#include "expr/narrow.hpp"
#include "index/slot_sort.hpp"

namespace tabula::detail {

TableScan::TableScan(const Plan& plan, const Step& step, JoinedRows& rows, Runtime& runtime)
    : plan_(step.scan),
      cluster_(step.cluster),
      rows_(rows),
      runtime_(runtime),
      terms_(terms_of(plan, plan.clusters[cluster_])),
      pages_(terms_.size()) {
    const std::vector<Cluster::Member>& members = plan.clusters[cluster_].members;
    for (const ColumnTest& test : plan_.tests) {
        const auto member = std::ranges::find(members, test.column->source, &Cluster::Member::source);
        test_terms_.push_back(static_cast<std::size_t>(member - members.begin()));
    }
}

bool TableScan::run(RowSink sink, const Quota* quota) {
    searched_ = nullptr;
    walked_.clear();
    walk_sufficed_ = false;
    const std::optional<OrderedPath>& ordered = plan_.paths.ordered;
    if (quota != nullptr && ordered && can_use(*ordered->table, ordered->lookup, runtime_.context)) {
        choose_search(ordered->lookup.index);
        const Walk walk = walk_in_order(sink, *quota);
        walk_sufficed_ = walk != Walk::given_up;
        if (walk_sufficed_) return walk == Walk::done;
        sort_slots(walked_, spare_);
    }
    choose_search(nullptr);
    // Only now, because a search evaluates them too, and that ends the life of a text from before.
    test_values_.clear();
    for (const ColumnTest& test : plan_.tests)
        test_values_.push_back(evaluate_fixed(*test.value, runtime_.context));
    return searched_ != nullptr ? visit_candidates(sink) : visit_pages(sink);
}

std::string TableScan::describe_way() const {
    if (walk_sufficed_) return describe_order(*plan_.paths.ordered);
    return searched_ != nullptr ? describe_path(*searched_) : "";
}

std::size_t TableScan::most_for(const Lookup& lookup) const {
    // Halving bounds the work that is thrown away.
    if (searched_ != nullptr) return candidates_.size() / 2;
    std::size_t rows = SIZE_MAX;
    for (const Term& term : terms_) {
        if (term.role == Role::required) rows = std::min(rows, term.table->size());
    }
    return worth_an_index(rows, lookup);
}

bool TableScan::try_search(const AccessPath& path, std::size_t most) {
    const bool has_few = search(path, runtime_.context, most, batch_);
    runtime_.count_touched(batch_.size());
    if (!has_few) return false;
    candidates_.swap(batch_);
    searched_ = &path;
    return true;
}

/// The paths race: each is asked for a few candidates, and then for more. So the work follows the best of
/// them, whatever the estimates say.
void TableScan::choose_search(const Index* except) {
    constexpr std::size_t too_few_to_better = 8;
    std::size_t allowance = plan_.paths.searches.size() > 1 ? too_few_to_better : SIZE_MAX;
    for (bool has_open_path = true; has_open_path; allowance *= 4) {
        has_open_path = false;
        for (const AccessPath& path : plan_.paths.searches) {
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
TableScan::Walk TableScan::walk_in_order(RowSink sink, const Quota& quota) {
    const OrderedPath& path = *plan_.paths.ordered;
    const std::size_t most = most_for(path.lookup);
    open_tests_.clear();
    for (const ColumnTest& test : plan_.tests) open_tests_.push_back(test.condition);
    IndexWalk walk(path, std::clamp<std::size_t>(quota.wanted, 1, most + 1), runtime_.context);
    while (!walk.is_done()) {
        batch_.clear();
        if (!walk.next(most - walked_.size(), batch_)) return Walk::given_up;
        append(walked_, batch_);
        if (!visit_slots(batch_, *path.table, sink)) return Walk::stopped;
        if (quota.found() >= quota.wanted) return Walk::done;
    }
    return path.skips_nulls ? Walk::given_up : Walk::done;
}

void TableScan::apply_tests(PageMask& mask) {
    open_tests_.clear();
    for (std::size_t i = 0; i < test_terms_.size(); ++i) {
        const ColumnTest& test = plan_.tests[i];
        const IndexUpkeep* const as_indexed = test.column->as_indexed;
        // The page may no longer hold the values with which its rows were indexed.
        if (as_indexed != nullptr && as_indexed->is_touched()) {
            open_tests_.push_back(test.condition);
        } else {
            narrow(test, test_values_[i], *terms_[test_terms_[i]].table, *pages_[test_terms_[i]], mask);
        }
    }
}

bool TableScan::visit_pages(RowSink sink) {
    PageJoin join(terms_.data(), static_cast<unsigned>(terms_.size()), pages_.data());
    while (join.next()) {
        PageMask& mask = join.mask();
        if (runtime_.analysis) runtime_.count_touched(mask.count());
        apply_tests(mask);
        // A walk in order that gave up has already given these.
        for (const std::uint32_t slot : std::ranges::equal_range(
                 walked_, join.index(), {}, [](std::uint32_t each) { return page_of(each); })) {
            if ((mask.words >> (offset_of(slot) / 64) & 1) != 0) mask.remove(offset_of(slot));
        }
        if (mask.words == 0) continue;
        rows_.show_page(cluster_, join.index(), mask);
        if (!emit(sink)) return false;
    }
    return true;
}

bool TableScan::visit_candidates(RowSink sink) {
    open_tests_.clear();
    for (std::size_t i = 0; i < plan_.tests.size(); ++i) {
        if (!answers_exactly(*searched_, plan_.tests[i], test_values_[i]))
            open_tests_.push_back(plan_.tests[i].condition);
    }
    if (!walked_.empty())
        std::erase_if(candidates_,
                      [&](std::uint32_t slot) { return std::ranges::binary_search(walked_, slot); });
    return visit_slots(candidates_, *searched_->table, sink);
}

bool TableScan::visit_slots(SlotList& slots, const Table& offering, RowSink sink) {
    sort_slots(slots, spare_);
    slots.erase(std::unique(slots.begin(), slots.end()), slots.end());
    for (const Term& term : terms_) {
        if (!has_a_say(term, offering)) continue;
        std::erase_if(slots, [&](std::uint32_t slot) { return !allows(term, slot); });
    }
    runtime_.count_touched(slots.size());
    return in_batches(slots.size(), [&](std::size_t first, unsigned size) {
        rows_.show(cluster_, {&slots[first], size});
        return emit(sink);
    });
}

bool TableScan::emit(RowSink sink) {
    rows_.keep(open_tests_, runtime_.context);
    rows_.keep(plan_.filters, runtime_.context);
    return runtime_.context.proceed() && (rows_.size() == 0 || sink(rows_));
}

}  // namespace tabula::detail
