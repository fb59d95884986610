#include "storage/page_copy.hpp"

#include <algorithm>

namespace tabula::detail {
namespace {

PageMask without(const PageMask& all, const PageMask& some) {
    return PageMask::from_words([&](unsigned word) { return all.bits[word] & ~some.bits[word]; });
}

}  // namespace

KeyCopy::KeyCopy(const KeyPage& original, Allocator* allocator)
    : hash(original.hash), generations_(HostAllocator<std::uint32_t>(allocator)) {
    page.index = original.index;
    page.lowest_free = original.lowest_free;
    page.count = original.count;
    page.free = original.free;
    page.shape = original.shape;
    std::ranges::copy(original.alive, page.alive);
    if (original.shape != nullptr) shape_ = original.shape->shared_from_this();
    if (!original.owns_generations) return;
    generations_.assign(original.generations, original.generations + page_slots);
    page.generations = generations_.data();
    page.owns_generations = true;
}

CopyStock::~CopyStock() {
    for (auto& [page_index, cells] : with_rows_) discard(cells);
    for (std::byte* cells : spare_) deallocate(allocator, cells, full_bytes(), schema->cell_alignment());
}

CopiedCells CopyStock::take(std::uint32_t page_index, std::size_t bytes) {
    CopiedCells cells;
    if (schema->reuses_rows) {
        const std::lock_guard lock(mutex_);
        std::swap(cells, with_rows_[page_index]);
    }
    if (bytes <= cells.bytes && cells.bytes <= 2 * bytes) return cells;
    discard(cells);
    return {take_memory(bytes), bytes};
}

void CopyStock::give(std::uint32_t page_index, CopiedCells& cells) {
    if (schema->reuses_rows) {
        const std::lock_guard lock(mutex_);
        std::swap(cells, with_rows_[page_index]);
    }
    discard(cells);
}

void CopyStock::destroy_rows(std::byte* cells, const PageMask& positions) const {
    positions.each([&, stride = schema->cell_size(), boxed = schema->boxed](unsigned position) {
        std::byte* const cell = cells + position * stride;
        std::byte* const row = boxed ? load<std::byte*>(cell) : cell;
        schema->destroy(row);
        if (boxed) deallocate(allocator, row, schema->size, schema->alignment);
    });
}

std::byte* CopyStock::take_memory(std::size_t bytes) {
    if (bytes == full_bytes()) {
        const std::lock_guard lock(mutex_);
        ++in_use_;
        if (!spare_.empty()) {
            std::byte* const cells = spare_.back();
            spare_.pop_back();
            return cells;
        }
    }
    return allocate(allocator, bytes, schema->cell_alignment());
}

void CopyStock::discard(CopiedCells& cells) {
    const std::size_t bytes = cells.bytes;
    if (bytes == 0) return;
    destroy_rows(cells.data, std::exchange(cells.made, {}));
    if (bytes != full_bytes()) return deallocate(allocator, cells.data, bytes, schema->cell_alignment());
    const std::lock_guard lock(mutex_);
    spare_.push_back(cells.data);
    for (--in_use_; spare_.size() > in_use_; spare_.pop_back())
        deallocate(allocator, spare_.back(), bytes, schema->cell_alignment());
}

PageCopy::PageCopy(const Page& original, std::uint32_t page_index, std::shared_ptr<CopyStock> stock,
                   std::shared_ptr<const KeyCopy> keys, const RowTimes* times)
    : page(original),
      index(page_index),
      hash(original.hash),
      cells_(stock->take(page_index, original.cells_in_use() * stock->schema->cell_size())),
      stock_(std::move(stock)),
      schema_(stock_->schema.get()),
      keys_(std::move(keys)) {
    page.generations = keys_ != nullptr ? keys_->page.generations : first_generations;
    page.cells = cells_.bytes != 0 ? cells_.data : reinterpret_cast<std::byte*>(this);
    if (schema_->trivial && !schema_->boxed) {
        std::memcpy(page.cells, original.cells, cells_.bytes);
        return;
    }
    Finally unfinished([&] { stock_->give(index, cells_); });
    copy_rows(original, times);
    unfinished.dismiss();
}

void PageCopy::copy_rows(const Page& original, const RowTimes* times) {
    const std::uint64_t last_copied = std::exchange(cells_.time, 0);  // as it must be if a copy throws
    PageMask wanted = page.packed ? PageMask{} : page.present;
    for (unsigned position = 0; page.packed && position < page.count; ++position) wanted.add(position);
    if (!wanted.covers(cells_.made)) {
        const PageMask unwanted = without(cells_.made, wanted);
        stock_->destroy_rows(cells_.data, unwanted);
        cells_.made = without(cells_.made, unwanted);
    }
    const std::size_t stride = schema_->cell_size();
    // Listed first, so that the waits for their memory overlap.
    std::uint16_t outdated[page_slots];
    std::size_t count = 0;
    cells_.made.each([&](unsigned position) {
        outdated[count] = static_cast<std::uint16_t>(position);
        count += times == nullptr || times->was_written_since(last_copied, position) ? 1U : 0U;
    });
    for (const unsigned position : std::span(outdated, count)) prefetch(page.cells + position * stride);
    for (const unsigned position : std::span(outdated, count)) {
        std::byte* const to = page.cells + position * stride;
        const std::byte* const from = original.cells + position * stride;
        schema_->cpp->copy_onto(schema_->boxed ? load<std::byte*>(to) : to,
                                schema_->boxed ? load<const std::byte*>(from) : from);
    }
    if (cells_.made != wanted) {
        // The zeros are not needed. Another core may hold this memory, as a recorder's does, and one sweep
        // takes it back sooner than many small writes.
        if (cells_.made.words == 0) std::memset(page.cells, 0, cells_.bytes);
        without(wanted, cells_.made).each([&](unsigned position) {
            copy_row(page.cells + position * stride, original.cells + position * stride);
            cells_.made.add(position);
        });
    }
    if (times != nullptr) cells_.time = times->now;
}

void PageCopy::copy_row(std::byte* cell, const std::byte* original) const {
    if (!schema_->boxed) return schema_->copy(cell, original);
    std::byte* box = allocate(stock_->allocator, schema_->size, schema_->alignment);
    Finally unused([&] { deallocate(stock_->allocator, box, schema_->size, schema_->alignment); });
    schema_->copy(box, load<const std::byte*>(original));
    unused.dismiss();
    store(cell, box);
}

}  // namespace tabula::detail
