#include "exec/nearest_search.hpp"

#include <algorithm>

#include "exec/membership.hpp"
#include "expr/evaluate.hpp"
#include "expr/narrow.hpp"

namespace tabula::detail {

NearestSearch::NearestSearch(const Plan& plan, const Cluster& cluster, const ScanPlan& scan,
                             const Table& table, const Index& index)
    : table_(table),
      index_(*index.spatial()),
      in_float_(are_floats(index.spec.columns)),
      has_rival_(std::ranges::any_of(
          scan.paths.searches, [&](const AccessPath& path) { return path.lookups[0].index != &index; })),
      terms_(terms_of(plan, cluster)) {
    for (const ColumnTest& test : scan.tests)
        tests_.push_back({&test, plan.query.sources[test.column->source].table, {}});
}

void NearestSearch::prepare(Context& context) {
    for (Test& each : tests_) each.value = evaluate_fixed(*each.test->value, context);
}

std::int64_t NearestSearch::rows_of_other_ways() const {
    std::size_t rows = has_rival_ ? 0 : table_.size();
    for (const Term& term : terms_) {
        if (term.role == Role::required) rows = std::min(rows, term.table->size());
    }
    return static_cast<std::int64_t>(rows);
}

bool NearestSearch::search(Neighbours& nearest, std::int64_t& work_left, std::uint32_t except) const {
    const auto admits = [&](std::uint32_t slot) {
        for (const Term& term : terms_) {
            if (has_a_say(term, table_) && !allows(term, slot)) return false;
        }
        for (const auto& [test, table, value] : tests_) {
            if (!passes_test(*test, value, table->find(slot))) return false;
        }
        return slot != except;
    };
    return index_.search_outward(nearest, admits, work_left);
}

}  // namespace tabula::detail
