#pragma once

#include <chrono>
#include <memory>
#include <vector>

#include "exec/lanes.hpp"

namespace tabula::detail {

class Scan;

/// Runs a query's FROM and WHERE, step by step as planned.
class Join {
public:
    Join(const BoundQuery& query, Runtime runtime);
    Join(const Join&) = delete;
    Join& operator=(const Join&) = delete;
    ~Join();

    bool run(BatchSink sink);

private:
    class Stage;

    bool scan(BatchSink sink);
    bool push(std::size_t stage, const Batch& batch, BatchSink sink);

    /// For EXPLAIN ANALYZE: charges the time since the last call to a step, or to none.
    void charge(const Step* step);

    std::chrono::steady_clock::time_point charged_;
    const BoundQuery& query_;
    Context& context_;
    /// The first step, if it is a scan.
    std::unique_ptr<Scan> scan_;
    std::vector<std::unique_ptr<Stage>> stages_;
    /// How many rows the sink has had.
    std::size_t given_ = 0;
};

}  // namespace tabula::detail
