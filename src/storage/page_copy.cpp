#include "storage/page_copy.hpp"

#include <algorithm>

namespace tabula::detail {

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
    for (std::byte* cells : spare_) deallocate(allocator, cells, full_bytes(), schema->cell_alignment());
}

std::byte* CopyStock::take(std::size_t bytes) {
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

void CopyStock::give(std::byte* cells, std::size_t bytes) {
    if (bytes != full_bytes()) return deallocate(allocator, cells, bytes, schema->cell_alignment());
    const std::lock_guard lock(mutex_);
    spare_.push_back(cells);
    for (--in_use_; spare_.size() > in_use_; spare_.pop_back())
        deallocate(allocator, spare_.back(), bytes, schema->cell_alignment());
}

PageCopy::PageCopy(const Page& original, std::uint32_t page_index, std::shared_ptr<CopyStock> stock,
                   std::shared_ptr<const KeyCopy> keys)
    : page(original),
      index(page_index),
      hash(original.hash),
      bytes_(original.cells_in_use() * stock->schema->cell_size()),
      stock_(std::move(stock)),
      schema_(stock_->schema.get()),
      keys_(std::move(keys)) {
    page.generations = keys_ != nullptr ? keys_->page.generations : first_generations;
    page.cells = bytes_ != 0 ? stock_->take(bytes_) : reinterpret_cast<std::byte*>(this);
    if (schema_->trivial && !schema_->boxed) {
        std::memcpy(page.cells, original.cells, bytes_);
        return;
    }
    Finally unfinished([&] { release(); });
    page.present.each([&](unsigned offset) {
        const std::size_t at = page.position(offset) * schema_->cell_size();
        copy_row(page.cells + at, original.cells + at);
        ++made_;
    });
    unfinished.dismiss();
}

void PageCopy::copy_row(std::byte* cell, const std::byte* original) const {
    if (!schema_->boxed) return schema_->copy(cell, original);
    std::byte* box = allocate(stock_->allocator, schema_->size, schema_->alignment);
    Finally unused([&] { deallocate(stock_->allocator, box, schema_->size, schema_->alignment); });
    schema_->copy(box, load<const std::byte*>(original));
    unused.dismiss();
    store(cell, box);
}

void PageCopy::release() {
    if (made_ != 0) {
        page.present.each([&, left = made_](unsigned offset) mutable {
            if (left == 0) return;
            --left;
            auto* const made = const_cast<std::byte*>(row(offset));
            schema_->destroy(made);
            if (schema_->boxed) deallocate(stock_->allocator, made, schema_->size, schema_->alignment);
        });
    }
    if (bytes_ != 0) stock_->give(page.cells, bytes_);
}

}  // namespace tabula::detail
