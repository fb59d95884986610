#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include <tabula/host.hpp>

#include <tabula/detail/page.hpp>
#include <tabula/detail/pool.hpp>

namespace tabula::detail {

class CopyStock;
class Keys;
class RowClock;
struct RowTimes;
struct Rules;
struct Schema;

/// The rows of one table, clustered on the key. It knows nothing of loops or constraints.
/// A cell is what a page holds for a row: the row itself or, if the table is boxed, a pointer to it.
class Table {
public:
    TABULA_API Table(std::shared_ptr<const Schema> schema, Keys& keys, Allocator* allocator);
    Table(const Table&) = delete;
    Table& operator=(const Table&) = delete;
    TABULA_API ~Table();

    /// Its indexes, constraints and hooks. While this is null, changes can take the inline paths.
    Rules* rules = nullptr;

    const Schema& schema() const { return *schema_; }
    const std::shared_ptr<const Schema>& shared_schema() const { return schema_; }
    std::size_t size() const { return size_; }
    std::size_t stride() const { return stride_; }
    bool boxed() const { return boxed_; }
    const PageSet& occupied() const { return occupied_; }
    std::uint32_t occupied_count() const { return occupied_count_; }

    /// A dropped table stays as an empty shell, so that queries which name it can say so.
    bool dropped() const { return dropped_; }
    void set_dropped(bool dropped) { dropped_ = dropped; }

    /// The memory of its pages.
    TABULA_API std::size_t bytes() const;

    /// Null where the table has no row.
    TABULA_INLINE Page* page(std::uint32_t index) const { return pages_.get(index); }

    /// The page with this entity's row, or null if it has none or is dead.
    TABULA_INLINE Page* page_with(Entity entity) const {
        Page* found = page(page_of(entity.slot()));
        if (found != nullptr && found->holds(entity)) [[likely]]
            return found;
        return nullptr;
    }

    /// The row must exist.
    TABULA_INLINE std::byte* row(const Page& page, unsigned offset) const {
        std::byte* cell = page.cells + page.position(offset) * stride_;
        return boxed_ ? *reinterpret_cast<std::byte**>(cell) : cell;
    }
    /// The slot's row, or null.
    TABULA_INLINE std::byte* find(std::uint32_t slot) const {
        const Page* found = page(page_of(slot));
        return found != nullptr && found->has(offset_of(slot)) ? row(*found, offset_of(slot)) : nullptr;
    }
    /// Writes the address of the row at each offset in `mask` (null where there is none); returns how many.
    TABULA_API unsigned locate(const Page* page, const PageMask& mask, std::byte** rows) const;

    /// The same for one or more slots in any order, whose rows it also starts to fetch. `all_there` promises
    /// that each has a row.
    TABULA_API void locate(std::span<const std::uint32_t> slots, std::byte** rows, bool all_there,
                           bool to_write);

    /// How many cells of a page have memory, holes included. A borrowed page has none after its last row.
    std::size_t cells_with_memory(const Page& page) const {
        return borrows_ ? page.cells_in_use() : page.capacity;
    }

    /// Whether it holds the rows of entities, and moving one into it can neither fail nor throw.
    bool takes_rows_plainly() const { return !boxed_ && !dropped_ && keys_ != nullptr; }
    bool uses(const Keys& keys) const { return keys_ == &keys; }

    /// Adds a cell for a slot that has none. The caller must fill it at once. `stride` is `stride()`.
    TABULA_INLINE std::byte* claim(std::uint32_t index, unsigned offset, std::size_t stride) {
        Page* found = page(index);
        if (found == nullptr || found->packed || offset >= found->capacity) [[unlikely]]
            return make_room(index * page_slots + offset);
        std::byte* const cell = found->cells + offset * stride;
        prefetch(cell);  // stores miss the cache one at a time, and prefetches many at once
        enter(*found, offset);
        return cell;
    }
    /// Takes away a cell whose row is already destroyed or moved out. The page may be freed.
    TABULA_INLINE void vacate(Page& page, std::uint32_t slot) {
        if (page.packed || page.count <= page.floor) [[unlikely]]
            return close_gap(page, slot);
        leave(page, offset_of(slot));
    }

    /// Moves `row` into a slot that has none. If the move throws, nothing has changed.
    TABULA_API std::byte* insert(std::uint32_t slot, void* row);
    /// Destroys the slot's row, which must be in `page`.
    TABULA_INLINE void erase(Page& page, std::uint32_t slot) {
        needs_destroy_ ? destroy_and_vacate(page, slot) : vacate(page, slot);
    }
    TABULA_API void clear();
    /// Clears it, and frees its lists of pages too.
    TABULA_API void free_all();

    /// As `Page::mark_written`, for one row. A table with a `RowClock` then knows which.
    TABULA_INLINE void mark_written(Page& page, std::uint32_t slot) {
        row_clock_ == nullptr ? page.mark_written() : note_row(page, slot, page.unnoted);
    }
    /// As `RowClock::look_at`. Null if the table has no clock.
    RowTimes* row_times(Page& page, std::uint32_t index, bool writing);

    /// If the page is dirty, forgets its hash and its copy, and marks it clean unless a loop may be `writing`
    /// it.
    void note_writes(Page& page, std::uint32_t index, bool writing) {
        if (!page.is_dirty()) return;
        writing ? page.mark_written() : page.mark_clean();
        page.hash = 0;
        if (auto* const copy = copies_.find(index)) copy->reset();
    }
    /// The copy that a page last equalled.
    std::weak_ptr<const PageCopy>& copy_of(std::uint32_t index) { return copies_[index]; }
    /// Where the copies of its pages get their memory, while there are any.
    std::weak_ptr<CopyStock>& copy_stock() { return copy_stock_; }
    /// Gives a page the rows of `source`, or none if that is null. Rows that are not trivial are moved out.
    TABULA_API void overwrite(std::uint32_t index, const Page* source);
    /// Shows a page that it does not own, until `clear`. The table must have no rows of its own, and not be
    /// written.
    TABULA_API void borrow(std::uint32_t index, const Page& page);

    /// Exchanges all but the rows of local entities with a table of the same schema. The caller exchanges
    /// their keys too, and then calls `rejoin` on both.
    TABULA_API void swap_state(Table& other) noexcept;
    TABULA_API void rejoin(const Table& former);

private:
    /// The memory of the pages in one range of keys.
    struct Pools {
        Pools(Allocator* allocator, std::size_t stride, std::size_t alignment);
        std::size_t bytes() const { return headers.bytes() + full_cells.bytes() + small_cells.bytes(); }
        /// Null for a size between those two, which comes from the allocator.
        Pool* for_cells(unsigned capacity);

        Pool headers;
        /// The cells of the largest pages, and of the smallest, which come and go with a single row.
        Pool full_cells;
        Pool small_cells;
    };

    TABULA_INLINE void enter(Page& page, unsigned offset) {
        page.present.add(offset);
        page.mark_written();
        ++page.count;
        ++size_;
    }
    TABULA_INLINE void leave(Page& page, unsigned offset) {
        page.present.remove(offset);
        page.mark_written();
        --page.count;
        --size_;
    }
    /// `before` is the page's `unnoted` from before this one row changed.
    TABULA_API void note_row(Page& page, std::uint32_t slot, std::uint8_t before);
    std::byte* claim_row(std::uint32_t slot);
    TABULA_API void destroy_and_vacate(Page& page, std::uint32_t slot);
    TABULA_API std::byte* make_room(std::uint32_t slot);
    TABULA_API void close_gap(Page& page, std::uint32_t slot);
    TABULA_API Page& make_page(std::uint32_t index);
    TABULA_API void free_page(Page& page, std::uint32_t index);
    TABULA_API void lay_out(Page& page, std::uint32_t index, unsigned count, unsigned highest);
    Pools& pools_of(std::uint32_t index);
    TABULA_API std::byte* take_cells(std::uint32_t index, unsigned capacity);
    TABULA_API void destroy_rows(const Page& page) const;
    TABULA_API void enter_page(std::uint32_t index, Page* page);
    TABULA_API void free_cells(const Page& page, std::uint32_t index);
    TABULA_API void relocate(std::byte* to, std::byte* from, std::size_t count) const;
    TABULA_API void destroy_cell(std::byte* cell) const;

    PageArray<Page*> pages_;
    std::uint32_t stride_;
    std::uint32_t occupied_count_ = 0;
    bool boxed_;
    bool needs_destroy_;
    bool moves_as_bytes_;
    bool dropped_ = false;
    std::size_t size_ = 0;
    std::unique_ptr<RowClock> row_clock_;
    PageSet occupied_;
    PageArray<std::weak_ptr<const PageCopy>> copies_;
    std::weak_ptr<CopyStock> copy_stock_;
    bool borrows_ = false;
    std::size_t alignment_;
    Keys* keys_;
    Allocator* allocator_;
    Pools state_pools_;
    /// Null until a local entity has a row.
    std::unique_ptr<Pools> local_pools_;
    std::shared_ptr<const Schema> schema_;
};

}  // namespace tabula::detail
