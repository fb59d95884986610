// The running form of a planned query. Operators push batches to a sink, and can be run again and again.
#pragma once

#include <map>
#include <memory>
#include <optional>

#include "exec/row_buffer.hpp"
#include "plan/explain.hpp"

namespace tabula::detail {

class Operator {
public:
    Operator() = default;
    Operator(const Operator&) = delete;
    Operator& operator=(const Operator&) = delete;
    virtual ~Operator() = default;

    /// Returns false if the sink did, or if the run has failed.
    virtual bool run(Sink sink) = 0;
};

using OperatorPtr = std::unique_ptr<Operator>;

/// For each query that `runs_once`, the operator that all its readers share.
using SharedOperators = std::map<const BoundQuery*, OperatorPtr>;

/// What the operators of one statement or view share. It outlives them.
struct Runtime {
    Plans plans;
    Context context;
    SharedOperators shared;
    /// Set for a run whose steps should count their rows and their time.
    std::optional<Analysis> analysis;

    /// Adds to the rows that an analysis says were touched.
    void count_touched(std::size_t rows) {
        if (analysis) analysis->touched_rows += rows;
    }
};

/// The query must outlive the operator.
OperatorPtr make_operator(const BoundQuery& query, Runtime& runtime);
std::unique_ptr<Subquery> make_subquery(const BoundSubquery& subquery, Runtime& runtime);

}  // namespace tabula::detail
