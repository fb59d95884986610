// One search of a spatial index for the nearest points.
//
// It starts with the cells that lie within half a cell of the centre, which usually hold the answer, and then
// adds layers. It measures a few blocks of points at once and roughly, with no branch on any of them. Only
// those that may be among the nearest are measured exactly, nearest first.
#pragma once

#include <tabula/detail/function_ref.hpp>

#include "index/neighbours.hpp"
#include "index/point_buckets.hpp"

namespace tabula::detail {

template <class Real, std::size_t Axes> class OutwardSearch {
public:
    using Points = PointBuckets<Real, Axes>;
    using At = typename Points::At;

    OutwardSearch(const Points& points, Neighbours& nearest, FunctionRef<bool(std::uint32_t)> admits,
                  std::int64_t& work_left)
        : points_(points), nearest_(nearest), admits_(admits), work_left_(work_left) {
        constexpr double most = std::numeric_limits<Real>::max();
        for (std::size_t axis = 0; axis < Axes; ++axis) {
            centre_[axis] = static_cast<Real>(std::clamp(nearest.centre()[axis], -most, most));
            const double error = centre_[axis] - nearest.centre()[axis];
            slack_ += 1002 * error * error;
        }
    }

    /// Returns false if the work runs out.
    bool run(double cell_size) {
        const auto half_a_cell =
            static_cast<Real>(std::min<double>(0.499 * cell_size, std::numeric_limits<Real>::max()));
        CellBox done;
        double covered = HUGE_VAL;
        TABULA_UNROLL
        for (std::size_t axis = 0; axis < Axes; ++axis) {
            const Real low = centre_[axis] - half_a_cell;
            const Real high = centre_[axis] + half_a_cell;
            done.first[axis] = points_.cells().number_at(low);
            done.last[axis] = points_.cells().number_at(high);
            covered =
                std::min(covered, std::min(nearest_.centre()[axis] - low, high - nearest_.centre()[axis]));
        }
        if (!offer_box(done)) return false;
        if (nearest_.needs_nothing_beyond(std::max(covered, 0.0))) return true;
        // Each turn adds one more layer of cells on each side on which something nearer may lie.
        for (bool has_grown = true; std::exchange(has_grown, false);) {
            const CellBox needed = cells_within(nearest_.reach());
            for (std::size_t axis = 0; axis < Axes; ++axis) {
                const auto grow = [&](std::int32_t layer) {
                    CellBox added = done;
                    added.first[axis] = added.last[axis] = layer;
                    has_grown = true;
                    return offer_box(added);
                };
                if (needed.first[axis] < done.first[axis] && !grow(--done.first[axis])) return false;
                if (needed.last[axis] > done.last[axis] && !grow(++done.last[axis])) return false;
            }
        }
        return true;
    }

private:
    static constexpr std::uint32_t block = Points::block;
    static constexpr std::uint32_t most_blocks = 4;
    /// The bits of a point's rough squared distance, which are in its order, with its place in `ranks_` for
    /// the last few. A gap's rank is above all others.
    using Rank = std::uint32_t;
    static constexpr Rank place_bits = block * most_blocks - 1;

    struct Block {
        CellRun run;
        std::uint32_t first;
    };

    TABULA_INLINE CellBox cells_within(double reach) const {
        const auto number_at = [&](double at) {
            return points_.cells().number_at(CellGrid<Real, Axes>::rounded(at));
        };
        CellBox box;
        for (std::size_t axis = 0; axis < Axes; ++axis) {
            box.first[axis] = number_at(nearest_.centre()[axis] - reach);
            box.last[axis] = number_at(nearest_.centre()[axis] + reach);
        }
        return box;
    }

    bool offer_box(const CellBox& box) {
        return with_wide_vectors([&] {
            if (!box.each_run([&](const CellRun& run) { return take_run(run); })) return false;
            offer_blocks();
            return true;
        });
    }

    bool take_run(const CellRun& run) {
        constexpr std::int64_t cost_of_a_run = 8;
        const auto [first, end] = points_.stretch_of(run);
        work_left_ -= cost_of_a_run + run.length + (end - first) / 4;
        if (work_left_ < 0) return false;
        for (std::uint32_t position = first; position < end; position += block) {
            if (block_count_ == most_blocks) offer_blocks();
            measure_block({run, position});
        }
        points_.each_stray(run, [&](const At& at, std::uint32_t slot) { offer(run, at, slot); });
        return true;
    }

    void measure_block(const Block& added) {
        const Real* const x = points_.coordinates(0) + added.first;
        const Real* const y = points_.coordinates(1) + added.first;
        const Real* const z = points_.coordinates(Axes - 1) + added.first;
        points_.prefetch_slots(added.first);
        const At centre = centre_;
        const Rank first_place = block_count_ * block;
        std::array<Rank, block>& ranks = ranks_[block_count_];
        TABULA_UNROLL
        for (std::uint32_t i = 0; i < block; ++i) {
            Real square = (x[i] - centre[0]) * (x[i] - centre[0]) + (y[i] - centre[1]) * (y[i] - centre[1]);
            if constexpr (Axes == 3) square += (z[i] - centre[2]) * (z[i] - centre[2]);
            ranks[i] = (std::bit_cast<Rank>(static_cast<float>(square)) & ~place_bits) | (first_place + i);
        }
        blocks_[block_count_++] = added;
    }

    /// If there is none, it gives more than any rank.
    std::uint64_t least_rank_from(Rank lowest) const {
        // Those below wrap around, and so come last.
        Rank step = UINT32_MAX;
        for (std::uint32_t i = 0; i < block_count_; ++i) {
            TABULA_UNROLL
            for (const Rank rank : ranks_[i]) step = std::min(step, rank - lowest);
        }
        return std::uint64_t{lowest} + step;
    }

    /// Picking the nearest takes a pass over all the ranks. That stops paying where it picks points that are
    /// passed over, as it does among many at one distance.
    void offer_blocks() {
        constexpr unsigned most_passed_over = 2;
        unsigned passed_over = 0;
        for (std::uint64_t rank = least_rank_from(0); rank <= highest_useful_rank();
             rank = least_rank_from(static_cast<Rank>(rank + 1))) {
            if (offer_ranked(static_cast<Rank>(rank)) || ++passed_over <= most_passed_over) continue;
            offer_all_above(static_cast<Rank>(rank));
            break;
        }
        block_count_ = 0;
    }

    TABULA_NOINLINE void offer_all_above(Rank offered) {
        const Rank highest = highest_useful_rank();
        for (std::uint32_t i = 0; i < block_count_; ++i) {
            for (const Rank rank : ranks_[i]) {
                if (rank > offered && rank <= highest) offer_ranked(rank);
            }
        }
    }

    TABULA_INLINE bool offer_ranked(Rank rank) {
        const Rank place = rank & place_bits;
        const Block& holder = blocks_[place / block];
        const std::uint32_t position = holder.first + place % block;
        return offer(holder.run, points_.at(position), points_.slot(position));
    }

    /// With room for all rounding: (d + e)² is less than 1.002 d² + 1002 e², where e is the centre's error.
    Rank highest_useful_rank() const {
        const double square = 1.002 * nearest_.farthest_square() + slack_;
        return std::bit_cast<Rank>(CellGrid<float, Axes>::rounded(square)) | place_bits;
    }

    /// Returns false if it passes the point over for its place alone.
    bool offer(const CellRun& run, const At& at, std::uint32_t slot) {
        constexpr std::int64_t cost_of_a_refusal = 12;
        --work_left_;
        const Neighbours::Found candidate{nearest_.square_to(at), slot};
        if (!nearest_.has_room_for(candidate)) return false;
        // A point of another cell will be met again, or has been.
        if (!nearest_.ignores_repeats() && !run.holds(points_.cells().holding(at))) return false;
        if (nearest_.is_in_range(std::array<Real, 3>{at[0], at[1], Axes == 3 ? at[Axes - 1] : 0}) &&
            admits_(slot)) {
            nearest_.add(candidate);
        } else {
            work_left_ -= cost_of_a_refusal;
        }
        return true;
    }

    const Points& points_;
    Neighbours& nearest_;
    FunctionRef<bool(std::uint32_t)> admits_;
    std::int64_t& work_left_;
    At centre_;
    double slack_ = std::numeric_limits<float>::min();
    /// Those that are measured and not yet offered.
    std::array<Block, most_blocks> blocks_;
    std::array<std::array<Rank, block>, most_blocks> ranks_;
    std::uint32_t block_count_ = 0;
};

}  // namespace tabula::detail
