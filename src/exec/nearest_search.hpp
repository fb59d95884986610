// Finds the nearest rows of a cluster straight from a spatial index, with no batch and no sort.
//
// It serves a cluster whose other conditions are all column tests, which it applies only to points that are
// nearer than those so far.
#pragma once

#include "exec/tuples.hpp"
#include "expr/context.hpp"
#include "plan/plan.hpp"

namespace tabula::detail {

class NearestSearch {
public:
    /// `scan` is the plan for the cluster by itself, and `index` one of `table`, which is among its members.
    NearestSearch(const Plan& plan, const Cluster& cluster, const ScanPlan& scan, const Table& table,
                  const Index& index);

    /// Call it in each run, before the first search.
    void prepare(Context& context);
    /// `nearest` must have been started. Work is counted in tests of a point, and it returns false if that
    /// runs out.
    bool search(Neighbours& nearest, std::int64_t& work_left, std::uint32_t except = no_slot) const;

    /// Any other way takes about so much work before it has looked at a row.
    static constexpr std::int64_t least_work = 1024;
    static std::int64_t work_for_matches(std::size_t count) {
        return 16 * static_cast<std::int64_t>(std::min<std::size_t>(count, INT32_MAX));
    }
    /// How many rows another way would look at. With another index, that may be none.
    std::int64_t rows_of_other_ways() const;

    bool judges_in_float() const { return in_float_; }

private:
    struct Test {
        const ColumnTest* test;
        const Table* table;
        Datum value;
    };

    const Table& table_;
    const SpatialIndex& index_;
    bool in_float_;
    /// Whether another index might find the rows sooner.
    bool has_rival_;
    std::vector<Term> terms_;
    std::vector<Test> tests_;
};

}  // namespace tabula::detail
