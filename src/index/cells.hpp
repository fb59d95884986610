// Cuts space into cells of one size, and gives each cell a bucket.
//
// Space has no edge, so buckets come from a hash, and cells that lie far apart may share one. The hash is of
// a **strip** of cells along the first axis. Neighbours in a strip have neighbouring buckets, so a search
// reads a few long stretches of points in place of many short ones.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>

#include <tabula/detail/config.hpp>

namespace tabula::detail {

/// In a plane, the third is zero.
using CellNumbers = std::array<std::int32_t, 3>;

inline constexpr std::int32_t strip_cells = 64;

/// Cells that follow each other in one strip.
struct CellRun {
    CellNumbers first;
    std::int32_t length;

    bool holds(const CellNumbers& cell) const {
        return cell[0] >= first[0] && cell[0] < first[0] + length && cell[1] == first[1] &&
               cell[2] == first[2];
    }
};

/// The cells from `first` to `last` along each axis.
struct CellBox {
    CellNumbers first = {};
    CellNumbers last = {};

    double size() const {
        const auto side = [&](std::size_t axis) { return static_cast<double>(last[axis]) - first[axis] + 1; };
        return side(0) * side(1) * side(2);
    }

    /// Calls `fn(run)` until that returns false.
    template <class Fn> bool each_run(Fn fn) const {
        for (std::int32_t z = first[2]; z <= last[2]; ++z) {
            for (std::int32_t y = first[1]; y <= last[1]; ++y) {
                for (std::int32_t x = first[0], end = 0; x <= last[0]; x = end) {
                    end = std::min(last[0], x | (strip_cells - 1)) + 1;
                    if (!fn(CellRun{{x, y, z}, end - x})) return false;
                }
            }
        }
        return true;
    }
};

/// `Real` is the type of the points' coordinates.
template <class Real, std::size_t Axes> class CellGrid {
public:
    using At = std::array<Real, Axes>;

    explicit CellGrid(double size)
        : per_unit_(static_cast<Real>(std::clamp<double>(1 / size, std::numeric_limits<Real>::min(),
                                                         std::numeric_limits<Real>::max()))) {}

    /// Chooses the number of buckets, so that other cells put one or two points in each.
    void fit_to(std::size_t points) {
        shift_ = 33 - static_cast<unsigned>(std::bit_width(std::max<std::size_t>(points, 2)));
    }
    /// The last of them is for the points with NaN, which are in no cell.
    std::uint32_t bucket_count() const { return (1U << (32 - shift_)) + strip_cells; }

    /// The nearest `Real`. It keeps the order, and leaves the coordinate of a point as it is.
    static Real rounded(double coordinate) {
        constexpr double most = std::numeric_limits<Real>::max();
        constexpr Real infinity = std::numeric_limits<Real>::infinity();
        return std::abs(coordinate) <= most ? static_cast<Real>(coordinate)
               : coordinate > 0             ? infinity
                                            : -infinity;
    }

    /// Along one axis. It is monotonic, and safe for any number.
    TABULA_INLINE std::int32_t number_at(Real coordinate) const {
        constexpr Real far = 1 << 30;
        const Real scaled = coordinate * per_unit_;
        const Real above = scaled > -far ? scaled : -far;
        return static_cast<std::int32_t>(above < far ? above : far) - (scaled < 0 ? 1 : 0);
    }
    TABULA_INLINE CellNumbers holding(const At& at) const {
        return {number_at(at[0]), number_at(at[1]), Axes == 3 ? number_at(at[Axes - 1]) : 0};
    }

    TABULA_INLINE std::uint32_t bucket_of(const CellNumbers& cell) const {
        const auto bits = [&](std::size_t axis) { return static_cast<std::uint32_t>(cell[axis]); };
        constexpr std::uint32_t strip = strip_cells;
        const std::uint32_t sum =
            bits(0) / strip * 0x9E3779B1U + bits(1) * 0x85EBCA77U + bits(2) * 0xC2B2AE3DU;
        // Mixed again, since the sums of a lattice would crowd together.
        return ((sum ^ sum >> 15) * 0x27D4EB2FU >> shift_) + bits(0) % strip;
    }
    /// It has no branch, so that a loop can work on several points at once.
    TABULA_INLINE std::uint32_t bucket_at(const At& at) const {
        std::uint32_t nowhere = 0U - (std::isunordered(at[0], at[1]) ? 1U : 0U);
        if constexpr (Axes == 3) nowhere |= 0U - (std::isnan(at[2]) ? 1U : 0U);
        return std::min(bucket_of(holding(at)) | nowhere, bucket_count() - 1);
    }

private:
    Real per_unit_;
    unsigned shift_ = 31;
};

}  // namespace tabula::detail
