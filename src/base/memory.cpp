#include "base/memory.hpp"

#include <algorithm>
#include <cstring>

#include <tabula/detail/config.hpp>

namespace tabula::detail {

std::byte* allocate(Allocator* allocator, std::size_t size, std::size_t alignment) {
    void* block = nullptr;
    if (allocator != nullptr) {
        block = allocator->allocate(size, alignment);
    } else if (alignment <= __STDCPP_DEFAULT_NEW_ALIGNMENT__) {
        block = ::operator new(size, std::nothrow);
    } else {
        block = ::operator new(size, std::align_val_t{alignment}, std::nothrow);
    }
    if (block == nullptr) panic("out of memory");
    return static_cast<std::byte*>(block);
}

void deallocate(Allocator* allocator, void* block, std::size_t size, std::size_t alignment) {
    if (allocator != nullptr) {
        allocator->deallocate(block, size, alignment);
    } else if (alignment <= __STDCPP_DEFAULT_NEW_ALIGNMENT__) {
        ::operator delete(block);
    } else {
        ::operator delete(block, std::align_val_t{alignment});
    }
}

void Arena::free_chunks() {
    for (const Chunk& chunk : chunks_) deallocate(nullptr, chunk.data, chunk.size, 1);
}

std::string_view Arena::copy(std::string_view text) {
    char* data = allocate_array<char>(text.size());
    if (!text.empty()) std::memcpy(data, text.data(), text.size());
    return {data, text.size()};
}

void Arena::swap(Arena& other) noexcept {
    std::swap(next_, other.next_);
    std::swap(left_, other.left_);
    std::swap(used_chunks_, other.used_chunks_);
    std::swap(used_bytes_, other.used_bytes_);
    std::swap(chunks_, other.chunks_);
}

std::byte* Arena::grow(std::size_t size, std::size_t alignment) {
    constexpr std::size_t smallest = 512;
    constexpr std::size_t largest = std::size_t{1} << 20;
    const std::size_t needed = size + alignment + 1;
    if (used_chunks_ == chunks_.size()) chunks_.push_back({nullptr, 0});
    Chunk& chunk = chunks_[used_chunks_++];
    if (chunk.size < needed) {
        deallocate(nullptr, chunk.data, chunk.size, 1);
        chunk.size = std::max(needed, std::clamp(used_bytes_, smallest, largest));
        chunk.data = detail::allocate(nullptr, chunk.size, 1);
    }
    used_bytes_ += chunk.size;
    next_ = chunk.data;
    left_ = chunk.size;
    return allocate(size, alignment);
}

}  // namespace tabula::detail
