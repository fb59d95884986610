#include "exec/index_walk.hpp"

#include "base/distance.hpp"
#include "exec/search.hpp"
#include "expr/evaluate.hpp"

namespace tabula::detail {

IndexWalk::IndexWalk(const OrderedPath& path, std::size_t wanted, Context& context)
    : path_(path), count_(wanted) {
    const std::optional<DistanceTest>& ball = path.lookup.ball;
    if (!ball) {
        left_ = range_of(path, context);
        return;
    }
    for (std::size_t axis = 0; axis < ball->other.size(); ++axis)
        centre_[axis] = number_or_nan(evaluate_fixed(*ball->other[axis], context));
    radius_ = ball->reach(evaluate_fixed(*ball->radius, context));
}

bool IndexWalk::next(std::size_t most, SlotList& slots) {
    if (path_.lookup.ball) return next_ring(most, slots);
    const OrderedIndex& index = path_.lookup.index->ordered();
    const OrderedIndex::Range batch =
        index.take(left_, count_, path_.lookup.equal.size() + 1, path_.descending);
    count_ *= 4;
    return index.collect(batch, most, slots);
}

/// So a long range costs little in a crowd. The last ring is left to the search of the whole ball.
bool IndexWalk::next_ring(std::size_t most, SlotList& slots) {
    const Index& index = *path_.lookup.index;
    const double reach = reached_ < 0 ? index.spec.cell : reached_ * 3;
    if (!(reach < radius_) || !index.spatial()->around(centre_, reach, most, slots)) return false;
    std::erase_if(slots, [&](std::uint32_t slot) {
        IndexValues room;
        double square = 0;
        std::size_t axis = 0;
        for (const Datum at : index.values_at(slot, room)) {
            const double difference = to_real(at) - centre_[axis++];
            square += difference * difference;
        }
        return !is_within(square, reach) || is_within(square, reached_);
    });
    reached_ = reach;
    return true;
}

}  // namespace tabula::detail
