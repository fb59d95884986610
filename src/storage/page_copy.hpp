// Immutable copies of pages, which any number of snapshots share and any thread may read.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <unordered_map>

#include <tabula/detail/keys.hpp>

#include "catalog/schema.hpp"
#include "storage/row_times.hpp"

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

/// The memory of one copy.
struct CopiedCells {
    std::byte* data = nullptr;
    std::size_t bytes = 0;
    /// The positions of the rows that need destroying.
    PageMask made = {};
    /// When they were copied from a direct page, by their table's `RowClock`, or else zero.
    std::uint64_t time = 0;
};

/// The memory of one table's copies. A ring of snapshots frees as many full pages each frame as it takes, and
/// reusing them saves a third of its time. Where rows hold containers it keeps the rows too, so that the next
/// copy of their page allocates nothing. It lives as long as any of the copies.
class CopyStock {
public:
    CopyStock(SchemaPtr of, Allocator* source) : schema(std::move(of)), allocator(source) {}
    CopyStock(const CopyStock&) = delete;
    CopyStock& operator=(const CopyStock&) = delete;
    ~CopyStock();

    /// At least `bytes`, which may still hold the rows of an earlier copy of the page.
    CopiedCells take(std::uint32_t page_index, std::size_t bytes);
    void give(std::uint32_t page_index, CopiedCells& cells);
    /// The caller takes them out of `CopiedCells::made`.
    void destroy_rows(std::byte* cells, const PageMask& positions) const;

    const SchemaPtr schema;
    Allocator* const allocator;

private:
    std::size_t full_bytes() const { return page_slots * schema->cell_size(); }
    std::byte* take_memory(std::size_t bytes);
    void discard(CopiedCells& cells);

    std::mutex mutex_;
    /// Full pages without rows. Never more than are in use.
    std::vector<std::byte*> spare_;
    std::size_t in_use_ = 0;
    /// By page. An entry is made when its page is first copied, so that giving cannot fail.
    std::unordered_map<std::uint32_t, CopiedCells> with_rows_;
};

class PageCopy {
public:
    /// `keys` is null for a singleton. With `times`, reused rows that are unchanged are not copied.
    /// Copying a row may throw.
    PageCopy(const Page& original, std::uint32_t page_index, std::shared_ptr<CopyStock> stock,
             std::shared_ptr<const KeyCopy> keys, const RowTimes* times = nullptr);
    PageCopy(const PageCopy&) = delete;
    PageCopy& operator=(const PageCopy&) = delete;
    ~PageCopy() { stock_->give(index, cells_); }

    /// The row must exist.
    const std::byte* row(unsigned offset) const {
        const std::byte* cell = page.cells + page.position(offset) * schema_->cell_size();
        return schema_->boxed ? load<const std::byte*>(cell) : cell;
    }
    /// Null for a singleton.
    Entity entity(unsigned offset) const { return keys_ != nullptr ? keys_->page.entity(offset) : Entity{}; }
    /// Calls `fn(entity, row)` in slot order.
    template <class Fn> void each(Fn&& fn) const {
        page.present.each([&](unsigned offset) { fn(entity(offset), row(offset)); });
    }
    const Schema& schema() const { return *schema_; }
    /// Whether each row lies in `page.cells` at its offset.
    bool is_direct() const { return !page.packed && !schema_->boxed; }
    /// Call it when its rows have been moved out and destroyed.
    void abandon_rows() { cells_.made = {}; }

    Page page;
    const std::uint32_t index;
    /// Zero until it is known.
    mutable std::atomic<std::uint64_t> hash;

private:
    void copy_rows(const Page& original, const RowTimes* times);
    void copy_row(std::byte* cell, const std::byte* original) const;

    CopiedCells cells_;
    std::shared_ptr<CopyStock> stock_;
    const Schema* schema_;
    std::shared_ptr<const KeyCopy> keys_;
};

}  // namespace tabula::detail
