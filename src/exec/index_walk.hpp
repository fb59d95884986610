#pragma once

#include "expr/context.hpp"
#include "plan/access.hpp"

namespace tabula::detail {

/// Takes ever larger batches of slots off an index, in the order of an `OrderedPath`. Each row of a batch
/// sorts before all those of later batches. The index must be usable.
class IndexWalk {
public:
    /// `wanted` is the size that the first batch should have.
    IndexWalk(const OrderedPath& path, std::size_t wanted, Context& context);

    /// Whether no row that is left can meet the path's conditions.
    bool is_done() const { return !path_.lookup.ball && left_.empty(); }
    /// Appends the next batch. Returns false if it has more than `most` rows, or if the walk cannot go on.
    bool next(std::size_t most, SlotList& slots);

private:
    bool next_ring(std::size_t most, SlotList& slots);

    const OrderedPath& path_;
    // Along an ordered index.
    OrderedIndex::Range left_ = {};
    std::size_t count_;
    // Outward from a point. All within `reached_` have been given.
    Coordinates centre_ = {};
    double radius_ = 0;
    double reached_ = -1;
};

}  // namespace tabula::detail
