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

PageCopy::PageCopy(const Page& original, std::uint32_t page_index, SchemaPtr schema,
                   std::shared_ptr<const KeyCopy> keys, Allocator* allocator)
    : page(original),
      index(page_index),
      hash(original.hash),
      bytes_(original.cells_in_use() * schema->cell_size()),
      schema_(std::move(schema)),
      keys_(std::move(keys)),
      allocator_(allocator) {
    page.generations = keys_ != nullptr ? keys_->page.generations : first_generations;
    page.cells = bytes_ != 0 ? allocate(allocator_, bytes_, schema_->cell_alignment())
                             : reinterpret_cast<std::byte*>(this);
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
    std::byte* box = allocate(allocator_, schema_->size, schema_->alignment);
    Finally unused([&] { deallocate(allocator_, box, schema_->size, schema_->alignment); });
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
            if (schema_->boxed) deallocate(allocator_, made, schema_->size, schema_->alignment);
        });
    }
    if (bytes_ != 0) deallocate(allocator_, page.cells, bytes_, schema_->cell_alignment());
}

}  // namespace tabula::detail
