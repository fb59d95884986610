#include <tabula/detail/table.hpp>

#include <algorithm>
#include <cstring>

#include <tabula/detail/keys.hpp>

#include "base/memory.hpp"
#include "base/simd.hpp"
#include "catalog/schema.hpp"
#include "storage/offsets.hpp"
#include "storage/row_times.hpp"
#include "storage/store.hpp"

namespace tabula::detail {
namespace {

constexpr unsigned smallest_capacity = 4;

/// A page is direct if it fills one in so many of the cells that it would need. It keeps its layout down
/// to half of that, so that a count near the edge does not thrash. Small rows waste little, and so do a few
/// pages of them.
constexpr unsigned direct_fill(std::size_t stride, std::uint32_t pages) {
    constexpr std::uint32_t few_pages = 16;
    return stride > 16 ? 4 : (stride <= 8 ? 16 : 8) * (pages <= few_pages ? 4 : 1);
}

/// 4, 16, 64 or 256: packed pages are small, and moving one costs more than its slack.
constexpr unsigned packed_capacity(unsigned count) {
    unsigned capacity = smallest_capacity;
    while (capacity < count) capacity *= 4;
    return capacity;
}

/// Adds `change` to the count before each word that follows the offset's own.
void shift_counts(Page& page, unsigned offset, std::int8_t change) {
    const auto word = static_cast<std::int8_t>(offset / 64);
    for (std::int8_t i = 0; i < std::int8_t{page_words}; ++i) {
        page.before[i] = static_cast<std::uint8_t>(page.before[i] + (i > word ? change : 0));
    }
}

/// Calls `fn(offset, length)` for each run of neighbouring offsets within a word.
template <class Fn> void each_run(const PageMask& mask, Fn fn) {
    for (std::uint32_t left = mask.words; left != 0; left &= left - 1) {
        const unsigned word = lowest_bit(left);
        for (std::uint64_t bits = mask.bits[word]; bits != 0; bits &= bits + (bits & -bits)) {
            const unsigned first = lowest_bit(bits);
            fn(word * 64 + first, static_cast<unsigned>(std::countr_one(bits >> first)));
        }
    }
}

bool share_a_page(std::span<const std::uint32_t> slots) {
    if (page_of(slots.front()) != page_of(slots.back())) return false;
    std::uint32_t differing = 0;
    in_blocks(slots.size(), [&, first = slots[0]](std::size_t i) { differing |= slots[i] ^ first; });
    return differing < page_slots;
}

template <bool ToWrite>
void locate_each(const PageArray<Page*>& pages, std::size_t stride, std::span<const std::uint32_t> slots,
                 std::byte** rows) {
    for (const std::uint32_t slot : slots) {
        Page& page = *pages.get(page_of(slot));
        prefetch(*rows++ = page.cells + page.position(offset_of(slot)) * stride);
        if constexpr (ToWrite) page.mark_written();
    }
}

}  // namespace

Table::Pools::Pools(Allocator* allocator, std::size_t stride, std::size_t alignment)
    : headers(allocator, sizeof(Page), 64),
      full_cells(allocator, stride * page_slots, std::max<std::size_t>(alignment, 64)),
      small_cells(allocator, stride * smallest_capacity, std::max(alignment, alignof(void*))) {}

Pool* Table::Pools::for_cells(unsigned capacity) {
    return capacity == page_slots ? &full_cells : capacity == smallest_capacity ? &small_cells : nullptr;
}

Table::Table(std::shared_ptr<const Schema> schema, Keys& keys, Allocator* allocator)
    : stride_(static_cast<std::uint32_t>(schema->cell_size())),
      boxed_(schema->boxed),
      needs_destroy_(schema->boxed || !schema->trivial),
      moves_as_bytes_(schema->boxed || schema->trivial),
      alignment_(schema->cell_alignment()),
      keys_(schema->singleton ? nullptr : &keys),
      allocator_(allocator),
      state_pools_(allocator, stride_, alignment_),
      schema_(std::move(schema)) {
    if (schema_->reuses_rows && !schema_->singleton) row_clock_ = std::make_unique<RowClock>(allocator);
}

Table::~Table() { clear(); }

std::size_t Table::bytes() const {
    std::size_t total = state_pools_.bytes() + (local_pools_ != nullptr ? local_pools_->bytes() : 0) +
                        pages_.bytes() + (boxed_ ? size_ * schema_->size : 0);
    each_page(*this, [&](std::uint32_t, const Page& page) {
        if (page.capacity != page_slots && page.capacity != smallest_capacity)
            total += std::size_t{page.capacity} * stride_;
    });
    return total;
}

unsigned Table::locate(const Page* page, const PageMask& mask, std::byte** rows) const {
    std::byte** out = rows;
    if (page == nullptr) {
        out = std::fill_n(out, mask.count(), nullptr);
        return static_cast<unsigned>(out - rows);
    }
    const std::size_t stride = stride_;
    if (!page->packed && !boxed_ && page->count != page_slots && page->present.covers(mask)) {
        const OffsetList offsets(mask);
        in_blocks(offsets.size(),
                  [=, cells = page->cells, from = offsets.begin(), size = static_cast<std::uint16_t>(stride)](
                      std::size_t i) { rows[i] = cells + std::uint32_t{from[i]} * size; });
        return static_cast<unsigned>(offsets.size());
    }
    for (std::uint32_t left = mask.words; left != 0; left &= left - 1) {
        const unsigned word = lowest_bit(left);
        const std::uint64_t present = page->present.bits[word];
        std::uint64_t wanted = mask.bits[word];
        if (!page->packed && (wanted & ~present) == 0) {
            std::byte* const first = page->cells + std::size_t{word} * 64 * stride;
            if (wanted == ~std::uint64_t{0}) {
                std::byte* row = first;
                in_blocks(64, [&](std::size_t i) { out[i] = std::exchange(row, row + stride); });
                out += 64;
                continue;
            }
            for (; wanted != 0; wanted &= wanted - 1) *out++ = first + lowest_bit(wanted) * stride;
        } else if (wanted == present) {
            std::byte* cell = page->cells + page->before[word] * stride;
            for (; wanted != 0; wanted &= wanted - 1, cell += stride) *out++ = cell;
        } else {
            for (; wanted != 0; wanted &= wanted - 1) {
                const unsigned offset = word * 64 + lowest_bit(wanted);
                *out++ = page->present.has(offset) ? page->cells + page->position(offset) * stride : nullptr;
            }
        }
    }
    if (boxed_) {
        for (std::byte** cell = rows; cell != out; ++cell) {
            if (*cell != nullptr) *cell = load<std::byte*>(*cell);
        }
    }
    return static_cast<unsigned>(out - rows);
}

void Table::locate(std::span<const std::uint32_t> slots, std::byte** rows, bool all_there, bool to_write) {
    // A copy, because the compiler cannot know that storing an address leaves the table alone.
    const std::size_t stride = stride_;
    const std::size_t count = slots.size();
    // The next call most likely takes the slots that follow.
    for (std::size_t i = 0; i < count; i += 16) prefetch(slots.data() + count, i * sizeof(std::uint32_t));
    if (!all_there || boxed_) {
        for (std::size_t i = 0; i < count; ++i) {
            prefetch(rows[i] = find(slots[i]));
            if (to_write && rows[i] != nullptr) page(page_of(slots[i]))->mark_written();
        }
    } else if (Page& first = *page(page_of(slots[0])); !first.packed && share_a_page(slots)) {
        const auto size =
            static_cast<std::uint16_t>(stride);  // so that the compiler multiplies several at once
        in_blocks(count, [=, cells = first.cells](std::size_t i) {
            rows[i] = cells + std::uint32_t{static_cast<std::uint16_t>(offset_of(slots[i]))} * size;
        });
        if (to_write) first.mark_written();
    } else if (to_write) {
        locate_each<true>(pages_, stride, slots, rows);
    } else {
        locate_each<false>(pages_, stride, slots, rows);
    }
}

void Table::note_row(Page& page, std::uint32_t slot, std::uint8_t before) {
    page.mark_written();
    if ((before & Page::any_row) == 0 && row_clock_->note_write(slot))
        page.unnoted = Page::by_table | Page::by_views;
}

RowTimes* Table::row_times(Page& page, std::uint32_t index, bool writing) {
    return row_clock_ != nullptr ? row_clock_->look_at(page, index, writing) : nullptr;
}

TABULA_INLINE std::byte* Table::claim_row(std::uint32_t slot) {
    if (row_clock_ == nullptr) return claim(page_of(slot), offset_of(slot), stride_);
    Page* const found = page(page_of(slot));
    const std::uint8_t before = found != nullptr ? found->unnoted : Page::any_row;
    std::byte* const cell = claim(page_of(slot), offset_of(slot), stride_);
    if (found != nullptr) note_row(*found, slot, before);
    return cell;
}

void Table::destroy_and_vacate(Page& page, std::uint32_t slot) {
    const std::uint8_t before = page.unnoted;
    const bool page_stays = page.count > 1;
    destroy_cell(page.cells + page.position(offset_of(slot)) * stride_);
    vacate(page, slot);
    if (page_stays && row_clock_ != nullptr) note_row(page, slot, before);
}

std::byte* Table::insert(std::uint32_t slot, void* row) {
    if (!boxed_) {
        std::byte* cell = claim_row(slot);
        schema_->move(cell, row);
        return cell;
    }
    std::byte* box = allocate(allocator_, schema_->size, schema_->alignment);
    Finally unused([&] { deallocate(allocator_, box, schema_->size, schema_->alignment); });
    schema_->move(box, row);
    unused.dismiss();
    store(claim_row(slot), box);
    return box;
}

void Table::destroy_rows(const Page& page) const {
    if (needs_destroy_)
        page.present.each(
            [&](unsigned offset) { destroy_cell(page.cells + page.position(offset) * stride_); });
}

void Table::overwrite(std::uint32_t index, const Page* source) {
    Page* found = page(index);
    if (found != nullptr) {
        destroy_rows(*found);
        size_ -= found->count;
        if (source == nullptr) return free_page(*found, index);
    }
    if (source == nullptr) return;
    Page& page = found != nullptr ? *found : make_page(index);
    if (page.capacity != source->capacity) {
        free_cells(page, index);
        page.cells = take_cells(index, source->capacity);
    }
    const Page old = std::exchange(page, *source);
    page.cells = old.cells;
    page.generations = old.generations;
    page.mark_written();
    if (moves_as_bytes_) {
        std::memcpy(page.cells, source->cells, page.cells_in_use() * stride_);
    } else {
        page.present.each([&](unsigned offset) {
            relocate(page.cells + page.position(offset) * stride_,
                     source->cells + page.position(offset) * stride_, 1);
        });
    }
    size_ += page.count;
}

void Table::borrow(std::uint32_t index, const Page& page) {
    borrows_ = true;
    enter_page(index, const_cast<Page*>(&page));
    size_ += page.count;
}

void Table::clear() {
    for (std::uint32_t index = occupied_.next(0); index != no_page; index = occupied_.next(index)) {
        if (!borrows_) destroy_rows(*page(index));
        free_page(*page(index), index);
    }
    borrows_ = false;
    size_ = 0;
    state_pools_.headers.release();
    state_pools_.full_cells.release();
    state_pools_.small_cells.release();
    local_pools_.reset();
}

void Table::free_all() {
    clear();
    occupied_.clear();
    pages_.clear();
    copies_.clear();
}

void Table::swap_state(Table& other) noexcept {
    occupied_.swap_state(other.occupied_);
    pages_.swap_state(other.pages_);
    copies_.swap_state(other.copies_);
    state_pools_.headers.swap(other.state_pools_.headers);
    state_pools_.full_cells.swap(other.state_pools_.full_cells);
    state_pools_.small_cells.swap(other.state_pools_.small_cells);
    for (Table* table : {this, &other}) {
        if (table->row_clock_ != nullptr) table->row_clock_->forget_all();
        table->size_ = 0;
        table->occupied_count_ = 0;
        each_page(*table, [&](std::uint32_t, const Page& page) {
            table->size_ += page.count;
            ++table->occupied_count_;
        });
    }
}

void Table::rejoin(const Table& former) {
    if (keys_ == nullptr) return;
    for (std::uint32_t index = occupied_.next(0); index != no_page; index = occupied_.next(index + 1)) {
        for (KeyPage::Resident& resident : keys_->page(index)->residents) {
            if (resident.table == &former) resident.table = this;
        }
    }
}

std::byte* Table::make_room(std::uint32_t slot) {
    const unsigned offset = offset_of(slot);
    Page* found = page(page_of(slot));
    Page& page = found != nullptr ? *found : make_page(page_of(slot));
    const Page* previous = found == nullptr && offset == 0 ? this->page(page_of(slot) - 1) : nullptr;
    if (previous != nullptr && previous->count == page_slots && stride_ != 0) {
        lay_out(page, page_of(slot), page_slots,
                page_slots - 1);  // rows are coming in bulk, so skip the doubling
    } else if (page.packed ? page.count == page.capacity : offset >= page.capacity) {
        lay_out(page, page_of(slot), page.count + 1U, std::max(offset, page.present.last()));
    }
    const std::size_t position = page.position(offset);
    std::byte* const cell = page.cells + position * stride_;
    if (page.packed) {
        shift_counts(page, offset, 1);
        relocate(cell + stride_, cell, page.count - position);
    }
    enter(page, offset);
    return cell;
}

void Table::close_gap(Page& page, std::uint32_t slot) {
    const unsigned offset = offset_of(slot);
    leave(page, offset);
    if (page.count == 0) return free_page(page, page_of(slot));
    if (page.packed) {
        const std::size_t position = page.position(offset);
        std::byte* const cell = page.cells + position * stride_;
        shift_counts(page, offset, -1);
        relocate(cell, cell + stride_, page.count - position);
    }
    if (page.count < page.floor) lay_out(page, page_of(slot), page.count, page.present.last());
}

void Table::enter_page(std::uint32_t index, Page* page) {
    pages_[index] = page;
    occupied_.insert(index);
    ++occupied_count_;
}

Page& Table::make_page(std::uint32_t index) {
    Page* page = ::new (pools_of(index).headers.take()) Page;
    enter_page(index, page);
    if (stride_ == 0) {
        // A tag has only its bits. All its rows share one address, which is never read.
        page->cells = reinterpret_cast<std::byte*>(page);
        page->capacity = page_slots;
    }
    if (keys_ != nullptr) {
        page->generations = keys_->page(index)->generations;
        auto& residents = keys_->page(index)->residents;
        const auto later = std::ranges::find_if(residents, [&](const KeyPage::Resident& resident) {
            return resident.table->schema_->name_hash > schema_->name_hash;
        });
        residents.insert(later, {this, page});
    }
    return *page;
}

void Table::free_page(Page& page, std::uint32_t index) {
    pages_[index] = nullptr;
    occupied_.erase(index);
    --occupied_count_;
    if (borrows_) return;
    if (row_clock_ != nullptr) row_clock_->forget(index);
    if (keys_ != nullptr) {
        std::erase_if(keys_->page(index)->residents,
                      [&](const KeyPage::Resident& resident) { return resident.page == &page; });
    }
    free_cells(page, index);
    pools_of(index).headers.give(&page);
}

/// Moves the page's rows to new cells that suit `count` rows up to the offset `highest`.
void Table::lay_out(Page& page, std::uint32_t index, unsigned count, unsigned highest) {
    const unsigned span = std::bit_ceil(std::max(highest + 1, smallest_capacity));
    const unsigned fill = direct_fill(stride_, occupied_count_);
    const bool packed = count * fill < span;
    const unsigned capacity = packed ? packed_capacity(count) : span;
    const std::size_t stride = stride_;
    std::byte* const cells = take_cells(index, capacity);
    if (packed && page.packed) {
        relocate(cells, page.cells, page.count);
    } else {
        std::size_t rank = 0;
        each_run(page.present, [&](unsigned offset, unsigned length) {
            relocate(cells + (packed ? rank : offset) * stride,
                     page.cells + (page.packed ? rank : offset) * stride, length);
            rank += length;
        });
        for (unsigned word = 1; packed && word < page_words; ++word) {
            page.before[word] =
                static_cast<std::uint8_t>(page.before[word - 1] + count_bits(page.present.bits[word - 1]));
        }
    }
    free_cells(page, index);
    page.cells = cells;
    page.capacity = static_cast<std::uint16_t>(capacity);
    page.floor = static_cast<std::uint16_t>(std::max(1U, capacity / (packed ? 16 : 2 * fill)));
    page.packed = packed;
}

Table::Pools& Table::pools_of(std::uint32_t index) {
    if (index < first_local_page) return state_pools_;
    if (local_pools_ == nullptr) local_pools_ = std::make_unique<Pools>(allocator_, stride_, alignment_);
    return *local_pools_;
}

std::byte* Table::take_cells(std::uint32_t index, unsigned capacity) {
    if (Pool* pool = pools_of(index).for_cells(capacity)) return pool->take();
    return allocate(allocator_, std::size_t{capacity} * stride_, alignment_);
}

void Table::free_cells(const Page& page, std::uint32_t index) {
    if (stride_ == 0 || page.capacity == 0) return;
    if (Pool* pool = pools_of(index).for_cells(page.capacity)) return pool->give(page.cells);
    deallocate(allocator_, page.cells, std::size_t{page.capacity} * stride_, alignment_);
}

/// The ranges may overlap.
void Table::relocate(std::byte* to, std::byte* from, std::size_t count) const {
    if (moves_as_bytes_) {
        std::memmove(to, from, count * stride_);
        return;
    }
    const bool backwards = std::less<>{}(from, to);
    for (std::size_t step = 0; step < count; ++step) {
        const std::size_t at = (backwards ? count - 1 - step : step) * stride_;
        schema_->move(to + at, from + at);
        schema_->destroy(from + at);
    }
}

void Table::destroy_cell(std::byte* cell) const {
    if (!boxed_) return schema_->destroy(cell);
    auto* box = load<std::byte*>(cell);
    schema_->destroy(box);
    deallocate(allocator_, box, schema_->size, schema_->alignment);
}

}  // namespace tabula::detail
