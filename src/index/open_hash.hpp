// A hash table that keeps its entries in one array, for the groups of a hash index.
#pragma once

#include <tabula/detail/hash_groups.hpp>

#include "base/memory.hpp"

namespace tabula::detail {

/// Its keys must be well mixed.
class OpenHash {
public:
    explicit OpenHash(Allocator* allocator) : entries_(HostAllocator<HashGroup>(allocator)) { clear(); }

    /// An empty entry if the key has none.
    HashGroup& find(std::uint64_t key) const { return probe_.find(key); }
    /// The key's entry. If it is empty, the caller must fill it at once. Other entries may move.
    HashGroup& find_or_add(std::uint64_t key) {
        if ((size_ + 1) * 3 > (probe_.mask + 1) * 2) [[unlikely]]
            grow();
        HashGroup& entry = find(key);
        size_ += entry.empty() ? 1U : 0U;
        entry.key = key;
        return entry;
    }
    /// Moves later entries back into the hole, so that no tombstones build up.
    void erase(HashGroup& entry) {
        HashGroup* const entries = probe_.entries;
        const std::size_t mask = probe_.mask;
        auto hole = static_cast<std::size_t>(&entry - entries);
        for (std::size_t next = (hole + 1) & mask; !entries[next].empty(); next = (next + 1) & mask) {
            const auto home = static_cast<std::size_t>(entries[next].key >> probe_.shift);
            if (((next - home) & mask) < ((next - hole) & mask)) continue;
            entries[hole] = entries[next];
            hole = next;
        }
        entries[hole] = {};
        --size_;
    }
    void clear() {
        reset(2);
        size_ = 0;
    }

    /// It stays at one address.
    HashGroups& probe() { return probe_; }
    const HashGroups& probe() const { return probe_; }
    std::size_t size() const { return size_; }
    std::size_t bytes() const { return entries_.capacity() * sizeof(HashGroup); }

private:
    void reset(std::size_t capacity) {
        entries_.assign(capacity, {});
        probe_.entries = entries_.data();
        probe_.mask = capacity - 1;
        probe_.shift = 64 - lowest_bit(capacity);
    }
    void grow() {
        const HostVector<HashGroup> old = std::move(entries_);
        reset(old.size() * 2);
        for (const HashGroup& entry : old) {
            if (!entry.empty()) find(entry.key) = entry;
        }
    }

    HostVector<HashGroup> entries_;
    HashGroups probe_;
    std::size_t size_ = 0;
};

}  // namespace tabula::detail
