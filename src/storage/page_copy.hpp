// Immutable copies of pages, which any number of snapshots share and any thread may read.
#pragma once

#include <atomic>
#include <memory>

#include <tabula/detail/keys.hpp>

#include "catalog/schema.hpp"

namespace tabula::detail {

struct KeyCopy {
    KeyCopy(const KeyPage& original, Allocator* allocator);

    /// It has no residents, and of its shape only the names and the hash may be read.
    KeyPage page;
    /// Zero until it is known.
    mutable std::atomic<std::uint64_t> hash;

private:
    std::shared_ptr<const Shape> shape_;
    HostVector<std::uint32_t> generations_;
};

class PageCopy {
public:
    /// `keys` is null for a singleton. Copying a row may throw.
    PageCopy(const Page& original, std::uint32_t page_index, SchemaPtr schema,
             std::shared_ptr<const KeyCopy> keys, Allocator* allocator);
    PageCopy(const PageCopy&) = delete;
    PageCopy& operator=(const PageCopy&) = delete;
    ~PageCopy() { release(); }

    /// The row must exist.
    const std::byte* row(unsigned offset) const {
        const std::byte* cell = page.cells + page.position(offset) * schema_->cell_size();
        return schema_->boxed ? load<const std::byte*>(cell) : cell;
    }
    /// Null for a singleton.
    Entity entity(unsigned offset) const { return keys_ != nullptr ? keys_->page.entity(offset) : Entity{}; }
    /// Call it when its rows have been moved out and destroyed.
    void abandon_rows() { made_ = 0; }

    Page page;
    const std::uint32_t index;
    /// Zero until it is known.
    mutable std::atomic<std::uint64_t> hash;

private:
    void copy_row(std::byte* cell, const std::byte* original) const;
    void release();

    /// How many of the rows need destroying.
    unsigned made_ = 0;
    std::size_t bytes_;
    SchemaPtr schema_;
    std::shared_ptr<const KeyCopy> keys_;
    Allocator* allocator_;
};

}  // namespace tabula::detail
