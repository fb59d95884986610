#pragma once

#include <vector>

#include "exec/operator.hpp"

namespace tabula::detail {

/// Takes a batch of joined rows. Returns false when it wants no more.
using BatchSink = FunctionRef<bool(const Batch&)>;

/// Owns the lanes of a batch, for some of a query's sources.
class Lanes {
public:
    Lanes(const BoundQuery& query, SourceSet sources);

    /// Makes room for `size` rows. What the lanes held is lost.
    void reserve(unsigned size) {
        if (size > capacity_) grow(size);
    }
    Lane& operator[](unsigned source) { return lanes_[source]; }
    Batch batch(unsigned size) const { return {size, lanes_.data()}; }

    /// Sets row i to row `picked[i]` of `from`, in the lanes of `sources`. `from` may be these lanes.
    void gather(const Batch& from, Selection picked, SourceSet sources);

    /// Keeps those of the first `size` rows that meet the conditions, and returns how many that is.
    unsigned keep(std::span<Expr* const> conditions, unsigned size, Context& context);
    /// Where the rows that the last `keep` kept had been.
    Selection kept() const { return kept_; }

private:
    void grow(unsigned size);

    const BoundQuery& query_;
    /// The sources that something reads.
    SourceSet used_ = 0;
    unsigned capacity_ = 0;
    std::vector<Lane> lanes_;
    Arena memory_;
    std::uint16_t* picked_ = nullptr;
    Selection kept_;
};

}  // namespace tabula::detail
