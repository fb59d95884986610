#pragma once

#include <cstddef>
#include <vector>

#include <tabula/host.hpp>

#include <tabula/detail/config.hpp>

namespace tabula::detail {

/// Blocks of one size, cut from slabs, so that a table's pages lie side by side and share TLB entries.
/// Freed blocks are kept for reuse until `release`.
class Pool {
public:
    TABULA_API Pool(Allocator* allocator, std::size_t size, std::size_t alignment);
    Pool(const Pool&) = delete;
    Pool& operator=(const Pool&) = delete;
    ~Pool() { release(); }

    TABULA_API std::byte* take();
    TABULA_API void give(void* block);
    /// Gives back every slab. No block may be in use.
    TABULA_API void release();
    TABULA_API void swap(Pool& other) noexcept;
    /// The size of the slabs.
    std::size_t bytes() const { return bytes_; }

private:
    struct Slab {
        std::byte* data;
        std::size_t size;
    };

    Allocator* allocator_;
    std::size_t size_;
    std::size_t alignment_;
    std::size_t bytes_ = 0;
    /// The last slab's blocks that were never handed out.
    std::size_t fresh_ = 0;
    std::byte* free_ = nullptr;
    std::vector<Slab> slabs_;
};

}  // namespace tabula::detail
