#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <new>
#include <span>
#include <string_view>
#include <vector>

#include <tabula/host.hpp>

#include <tabula/detail/config.hpp>

namespace tabula::detail {

/// From the host's allocator, or from the heap if that is null. Never fails: it ends the program instead.
std::byte* allocate(Allocator* allocator, std::size_t size, std::size_t alignment);
void deallocate(Allocator* allocator, void* block, std::size_t size, std::size_t alignment);

/// Lets a standard container use the host's allocator.
template <class T> struct HostAllocator {
    using value_type = T;
    explicit HostAllocator(Allocator* source) : host(source) {}
    template <class U> HostAllocator(const HostAllocator<U>& other) : host(other.host) {}
    T* allocate(std::size_t count) {
        return reinterpret_cast<T*>(detail::allocate(host, count * sizeof(T), alignof(T)));
    }
    void deallocate(T* block, std::size_t count) {
        detail::deallocate(host, block, count * sizeof(T), alignof(T));
    }
    bool operator==(const HostAllocator&) const = default;

    Allocator* host;
};
template <class T> using HostVector = std::vector<T, HostAllocator<T>>;

/// Makes a vector's `resize` leave new numbers unset.
template <class T> struct UnsetAllocator : std::allocator<T> {
    template <class U> struct rebind {
        using other = UnsetAllocator<U>;
    };
    template <class U> void construct(U* at) { ::new (static_cast<void*>(at)) U; }
};
template <class T> using UnsetVector = std::vector<T, UnsetAllocator<T>>;
/// Slots, or places in another list.
using SlotList = UnsetVector<std::uint32_t>;

/// A `resize` is a call even if it changes nothing, which shows in a query of one row.
template <class T> TABULA_INLINE void fit(UnsetVector<T>& list, std::size_t size) {
    if (list.size() != size) list.resize(size);
}

inline void append(SlotList& list, std::span<const std::uint32_t> more) {
    list.resize(list.size() + more.size());
    std::copy_n(more.data(), more.size(), list.data() + list.size() - more.size());
}

/// `std::memcpy`, without a call for the sizes that most rows have.
TABULA_INLINE void copy_bytes(void* to, const void* from, std::size_t size) {
    const auto both_ends = [&](std::size_t part) {
        std::memcpy(to, from, part);
        std::memcpy(static_cast<std::byte*>(to) + size - part,
                    static_cast<const std::byte*>(from) + size - part, part);
    };
    if (size >= 4 && size < 8) {
        both_ends(4);
    } else if (size >= 8 && size <= 16) {
        both_ends(8);
    } else {
        std::memcpy(to, from, size);
    }
}

/// The first four and the last four of 4 to 8 bytes, as one word.
TABULA_INLINE std::uint64_t both_ends_of(const char* bytes, std::size_t size) {
    std::uint32_t first = 0;
    std::uint32_t last = 0;
    std::memcpy(&first, bytes, sizeof(first));
    std::memcpy(&last, bytes + size - sizeof(last), sizeof(last));
    return std::uint64_t{last} << 32 | first;
}

/// What the pointer holds, which is made first if it is null.
template <class T> T& made_once(std::shared_ptr<T>& part) {
    if (part == nullptr) part = std::make_shared<T>();
    return *part;
}

constexpr std::size_t round_up(std::size_t size, std::size_t alignment) {
    return (size + alignment - 1) & ~(alignment - 1);
}

/// Memory that never moves and is given back all at once. It keeps its chunks for the next round.
class Arena {
public:
    Arena() = default;
    Arena(const Arena&) = delete;
    Arena& operator=(const Arena&) = delete;
    ~Arena() {
        if (!chunks_.empty()) free_chunks();
    }

    std::byte* allocate(std::size_t size, std::size_t alignment) {
        const auto address = reinterpret_cast<std::size_t>(next_);
        const std::size_t padding = round_up(address, alignment) - address;
        if (padding + size >= left_) return grow(size, alignment);
        std::byte* block = next_ + padding;
        next_ = block + size;
        left_ -= padding + size;
        return block;
    }
    template <class T> T* allocate_array(std::size_t count) {
        return reinterpret_cast<T*>(allocate(count * sizeof(T), alignof(T)));
    }
    TABULA_API std::string_view copy(std::string_view text);

    void reset() {
        used_chunks_ = 0;
        used_bytes_ = 0;
        left_ = 0;
    }
    void swap(Arena& other) noexcept;
    /// The size of the chunks in use.
    std::size_t bytes() const { return used_bytes_; }

private:
    struct Chunk {
        std::byte* data;
        std::size_t size;
    };

    TABULA_API void free_chunks();
    TABULA_API std::byte* grow(std::size_t size, std::size_t alignment);

    std::byte* next_ = nullptr;
    std::size_t left_ = 0;
    std::size_t used_chunks_ = 0;
    std::size_t used_bytes_ = 0;
    std::vector<Chunk> chunks_;
};

}  // namespace tabula::detail
