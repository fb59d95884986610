#include "exec/join.hpp"

#include <numeric>

namespace tabula::detail {

Join::Join(const BoundQuery& query, Runtime& runtime, const Tuples* input)
    : plan_(runtime.plans[query.number]),
      runtime_(runtime),
      input_(input),
      planned_(plan_, plan_.route, runtime, input) {}

Pipeline& Join::detour() {
    if (detour_ == nullptr) detour_ = std::make_unique<Pipeline>(plan_, *plan_.detour, runtime_, input_);
    return *detour_;
}

bool Join::run(RowSink sink) {
    std::uint16_t picked = 0;
    if (!plan_.guards.empty() && filter(plan_.guards, {1}, &picked, runtime_.context).size == 0)
        return runtime_.context.proceed();
    const bool has_few_rows = plan_.few_rows != 0 && detour().first_step_gives_at_most(plan_.few_rows);
    if (plan_.races) return race(has_few_rows || detour_won_, sink);
    return (has_few_rows ? detour() : planned_).run(sink) == Pipeline::Outcome::done;
}

std::int64_t Join::first_budget() const {
    constexpr double tries_for_a_row = 8;
    const double rows = std::accumulate(plan_.source_rows.begin(), plan_.source_rows.end(), plan_.input_rows);
    return static_cast<std::int64_t>(std::min(tries_for_a_row * (rows + max_batch), 1e12));
}

bool Join::race(bool starts_on_detour, RowSink sink) {
    constexpr std::int64_t earned_by_a_row = 8;
    std::uint64_t given = 0;
    std::int64_t budget = first_budget();
    for (bool on_detour = starts_on_detour;; on_detour = !on_detour) {
        Pipeline& pipeline = on_detour ? detour() : planned_;
        std::uint64_t to_skip = given;
        const auto give = [&](JoinedRows& rows) {
            // Another run would not give these rows again, so this one must go on to the end.
            pipeline.add_to_budget(plan_.is_repeatable ? earned_by_a_row * rows.size() : Pipeline::no_budget);
            const auto skipped = static_cast<unsigned>(std::min<std::uint64_t>(to_skip, rows.size()));
            to_skip -= skipped;
            if (skipped == rows.size()) return true;
            if (skipped != 0) rows.drop_first(skipped);
            given += rows.size();
            return sink(rows);
        };
        const Pipeline::Outcome outcome = pipeline.run(give, budget);
        if (outcome == Pipeline::Outcome::done || outcome == Pipeline::Outcome::stopped) {
            if (on_detour != starts_on_detour) detour_won_ = on_detour;
            return outcome == Pipeline::Outcome::done;
        }
        budget = outcome == Pipeline::Outcome::crowded ? Pipeline::no_budget
                                                       : std::min(2 * budget, Pipeline::no_budget);
    }
}

}  // namespace tabula::detail
