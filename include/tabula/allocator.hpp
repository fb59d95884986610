#pragma once

#include <cstddef>

namespace tabula {

/// The host's source of memory for a world's pages. It must outlive the world.
class Allocator {
public:
    /// Null means that memory has run out, which ends the program.
    virtual void* allocate(std::size_t size, std::size_t alignment) noexcept = 0;
    virtual void deallocate(void* block, std::size_t size, std::size_t alignment) noexcept = 0;

protected:
    ~Allocator() = default;
};

}  // namespace tabula
