// Counts the program's calls of operator new, which is where a world gets its memory by default.
#include <cstdlib>
#include <new>

#include "harness.hpp"

namespace {

/// Only the main thread's count matters, and a plain increment costs the baselines nothing.
thread_local std::size_t allocation_count = 0;

void* counted(void* block) {
    if (block == nullptr) std::abort();
    ++allocation_count;
    return block;
}

}  // namespace

std::size_t bench::allocations_so_far() { return allocation_count; }

// The other forms of new and delete call these.
void* operator new(std::size_t size) { return counted(std::malloc(size == 0 ? 1 : size)); }
void* operator new(std::size_t size, std::align_val_t alignment) {
    const auto unit = static_cast<std::size_t>(alignment);
    return counted(std::aligned_alloc(unit, (size + unit - 1) / unit * unit));
}
void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, std::size_t /*size*/) noexcept { std::free(block); }
void operator delete(void* block, std::align_val_t /*alignment*/) noexcept { std::free(block); }
void operator delete(void* block, std::size_t /*size*/, std::align_val_t /*alignment*/) noexcept {
    std::free(block);
}
