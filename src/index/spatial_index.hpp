// Points that may all move in every frame, sorted into cells of one size.
//
// Only cells that hold a point exist, in a hash table, so space has no edge. Each cell has an array of its
// points with their coordinates, so a search reads no row. Each slot knows its cell and its place there, so a
// point that stays in its cell is moved by one store.
#pragma once

#include <array>
#include <memory>
#include <span>

#include <tabula/detail/function_ref.hpp>
#include <tabula/detail/table.hpp>

#include "base/memory.hpp"
#include "catalog/column.hpp"
#include "index/neighbours.hpp"

namespace tabula::detail {

/// A row with NULL or NaN in an axis is left out.
class SpatialIndex {
public:
    /// `axes` are two or three number columns, and must outlive it.
    static std::unique_ptr<SpatialIndex> make(std::span<const Column* const> axes, double cell_size,
                                              Keys& keys, Allocator* allocator);

    SpatialIndex() = default;
    SpatialIndex(const SpatialIndex&) = delete;
    SpatialIndex& operator=(const SpatialIndex&) = delete;
    virtual ~SpatialIndex() = default;

    /// Puts the slot where its row says, whether or not it has been anywhere.
    virtual void place(std::uint32_t slot, const std::byte* row) = 0;
    /// The same for some rows of one of the table's pages.
    virtual void place(const Table& table, std::uint32_t page, const PageMask& rows) = 0;
    /// The slot need not be there.
    virtual void erase(std::uint32_t slot) = 0;
    virtual void clear() = 0;

    /// Appends the slots of all the cells that the box touches. It returns false if it would look at more
    /// than `most` cells, or give more than `most` slots.
    virtual bool box(const Coordinates& low, const Coordinates& high, std::size_t most,
                     SlotList& slots) const = 0;
    /// The same for the box that holds a ball, with room for rounding.
    bool around(const Coordinates& centre, double radius, std::size_t most, SlotList& slots) const;

    /// Offers the points that `admits(slot)` to `nearest`, from its centre outward, until none further out
    /// can be among them. Its work is counted in tests of a point, and it returns false if that runs out.
    virtual bool search_outward(Neighbours& nearest, FunctionRef<bool(std::uint32_t)> admits,
                                std::int64_t& work_left) const = 0;

    /// Whether it holds each of the table's rows where it is, and nothing else.
    virtual bool is_intact(const Table& table) const = 0;
    virtual std::size_t bytes() const = 0;
};

}  // namespace tabula::detail
