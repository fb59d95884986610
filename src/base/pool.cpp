#include <tabula/detail/pool.hpp>

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/memory.hpp"

namespace tabula::detail {

Pool::Pool(Allocator* allocator, std::size_t size, std::size_t alignment)
    : allocator_(allocator),
      size_(round_up(std::max(size, sizeof(void*)), alignment)),
      alignment_(alignment) {}

std::byte* Pool::take() {
    if (std::byte* block = free_) {
        std::memcpy(static_cast<void*>(&free_), block, sizeof(free_));
        return block;
    }
    if (fresh_ == 0) {
        // A slab adds an eighth, so that little lies unused.
        constexpr std::size_t largest_slab = std::size_t{1} << 20;
        const std::size_t size = std::max<std::size_t>(1, std::min(bytes_ / 8, largest_slab) / size_) * size_;
        slabs_.push_back({allocate(allocator_, size, alignment_), size});
        fresh_ = size / size_;
        bytes_ += size;
    }
    return slabs_.back().data + (slabs_.back().size / size_ - fresh_--) * size_;
}

void Pool::give(void* block) {
    std::memcpy(block, static_cast<const void*>(&free_), sizeof(free_));
    free_ = static_cast<std::byte*>(block);
}

void Pool::release() {
    for (const Slab& slab : slabs_) deallocate(allocator_, slab.data, slab.size, alignment_);
    slabs_.clear();
    bytes_ = fresh_ = 0;
    free_ = nullptr;
}

void Pool::swap(Pool& other) noexcept {
    std::swap(bytes_, other.bytes_);
    std::swap(fresh_, other.fresh_);
    std::swap(free_, other.free_);
    std::swap(slabs_, other.slabs_);
}

}  // namespace tabula::detail
