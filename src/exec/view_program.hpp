// A typed view, bound and planned, with the operators that run it. It is to a view what `Program` is to SQL.
#pragma once

#include <deque>
#include <memory>
#include <string>

#include "exec/join.hpp"
#include "exec/nearest_search.hpp"
#include "exec/orderer.hpp"
#include "exec/sorter.hpp"
#include "plan/planner.hpp"
#include "query/bind_view.hpp"

namespace tabula::detail {

/// Runs one of a view's queries. Where SQL would compute columns, it lists the slots of the rows.
class TupleQuery {
public:
    /// `orderer` may be null.
    TupleQuery(const BoundQuery& query, Runtime& runtime, TupleQuery* input,
               std::unique_ptr<Orderer> orderer);

    /// After a failure `tuples` mean nothing.
    void run(Tuples& tuples);

private:
    void append_slots(JoinedRows& rows, Selection selection, Tuples& tuples) const;
    void run_sorted(std::uint64_t wanted, Tuples& tuples);
    /// These return false if they cannot serve this run.
    bool run_nearest(std::uint64_t wanted, Tuples& tuples);
    bool run_orderer(Tuples& tuples);

    const BoundQuery& query_;
    Runtime& runtime_;
    Context& context_;
    TupleQuery* input_;
    Tuples input_tuples_;
    Join join_;
    /// For each side, one of its sources.
    std::vector<unsigned> side_sources_;
    unsigned left_joined_ = 0;

    Projection projection_;
    Sorter sorter_;
    Tuples unsorted_;
    std::unique_ptr<Orderer> orderer_;

    /// Set for a `nearest` that a spatial index can answer by itself.
    std::optional<NearestSearch> nearest_;
    const DistanceTest* ball_ = nullptr;
    Neighbours neighbours_;
};

/// It keeps its buffers from one run to the next, so a steady frame allocates nothing.
class ViewProgram {
public:
    static Result<std::unique_ptr<ViewProgram>> compile(const ViewSpec& spec, const Keys& keys);

    /// Whether the sizes of its tables have changed too much since.
    bool is_outdated() const { return !sizes_.still_hold(); }

    /// Whether it has lambdas.
    bool calls_back() const { return bound_.calls_back; }

    /// `nodes` are those of a view of the same form, and hold its values. If it fails, there are no matches.
    Status run(std::span<const Node> nodes, Tuples& tuples);
    /// The lines of EXPLAIN or, if it `analyzes`, of EXPLAIN ANALYZE.
    Result<std::string> explain(std::span<const Node> nodes, bool analyzes);

private:
    BoundView bound_;
    PlannedSizes sizes_;
    Runtime runtime_;
    std::vector<std::unique_ptr<Subquery>> hierarchy_steps_;
    std::deque<TupleQuery> queries_;
};

}  // namespace tabula::detail
