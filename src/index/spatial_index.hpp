// Points that may all move in every frame, sorted into cells of one size.
//
// It keeps the coordinates itself, so a search reads no row. It follows a few changes one by one. After many,
// the next search sorts all the points again, from the shadows of the axes. So a frame pays for one sort
// however many loops move the points, and for none if it searches nothing. Several threads may search at
// once.
#pragma once

#include <array>
#include <memory>
#include <span>

#include <tabula/detail/function_ref.hpp>
#include <tabula/detail/table.hpp>

#include "base/memory.hpp"
#include "index/neighbours.hpp"
#include "index/shadow.hpp"

namespace tabula::detail {

/// A row with NULL or NaN in an axis is left out.
class SpatialIndex {
public:
    /// `axes` are the shadows of two or three number columns, and must outlive it. At each search they must
    /// agree with what it has been told.
    static std::unique_ptr<SpatialIndex> make(std::span<const Shadow* const> axes, double cell_size,
                                              Keys& keys, Allocator* allocator);

    SpatialIndex() = default;
    SpatialIndex(const SpatialIndex&) = delete;
    SpatialIndex& operator=(const SpatialIndex&) = delete;
    virtual ~SpatialIndex() = default;

    virtual void insert(std::uint32_t slot, const std::byte* row) = 0;
    virtual void update(std::uint32_t slot, const std::byte* row) = 0;
    /// Says that any of its rows may have moved.
    virtual void update_all() = 0;
    virtual void erase(std::uint32_t slot) = 0;
    virtual void clear() = 0;

    /// Appends the slots in the box, and perhaps some that only rounding puts there. It returns false if it
    /// would give more than `most`, or take longer than visiting so many.
    virtual bool box(const Coordinates& low, const Coordinates& high, std::size_t most,
                     SlotList& slots) const = 0;
    /// The same for the box that holds a ball, with room for rounding.
    virtual bool around(const Coordinates& centre, double radius, std::size_t most,
                        SlotList& slots) const = 0;

    /// Offers the points that `admits(slot)` to `nearest`, from its centre outward, until none further out
    /// can be among them. Its work is counted in tests of a point, and it returns false if that runs out.
    virtual bool search_outward(Neighbours& nearest, FunctionRef<bool(std::uint32_t)> admits,
                                std::int64_t& work_left) const = 0;

    /// Whether it holds each of the table's rows where it is, and nothing else.
    virtual bool is_intact(const Table& table) const = 0;
    virtual std::size_t bytes() const = 0;
};

}  // namespace tabula::detail
