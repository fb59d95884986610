#pragma once

#include <compare>
#include <cstdint>
#include <vector>

#include <tabula/detail/pool.hpp>

#include "base/memory.hpp"

namespace tabula::detail {

/// Slots in the order of a 128-bit key: sorted leaves under one sorted array of their bounds.
class OrderedIndex {
public:
    struct Key {
        std::uint64_t high;
        std::uint64_t low;
        auto operator<=>(const Key&) const = default;
    };

    explicit OrderedIndex(Allocator* allocator)
        : leaves_(HostAllocator<Bound>(allocator)), memory_(allocator, sizeof(Leaf), 64) {}

    void insert(Key key, std::uint32_t slot);
    void erase(Key key, std::uint32_t slot);
    void clear();

    /// Appends the slots whose keys lie from `first` to `last`. Returns false, at once, if there are
    /// clearly more than `most`.
    bool collect(Key first, Key last, std::size_t most, SlotList& slots) const;

    /// Appends the slots with the highest key.
    void collect_last(SlotList& slots) const;

    std::size_t size() const { return size_; }
    std::size_t bytes() const { return memory_.bytes() + leaves_.capacity() * sizeof(Bound); }

private:
    static constexpr std::size_t leaf_capacity = 128;

    struct Entry {
        Key key;
        std::uint32_t slot;
        auto operator<=>(const Entry&) const = default;
    };
    struct Leaf {
        std::size_t size;
        Entry entries[leaf_capacity];
    };
    /// No entry of the leaf is below `least`, and every entry of the leaf before is.
    struct Bound {
        Entry least;
        Leaf* leaf;
    };

    std::size_t leaf_of(const Entry& entry) const;
    Leaf* new_leaf();

    HostVector<Bound> leaves_;
    Pool memory_;
    std::size_t size_ = 0;
};

}  // namespace tabula::detail
