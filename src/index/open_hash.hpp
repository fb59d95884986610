// A hash table that keeps its entries in one array: the groups of a hash index, or the cells of a spatial
// one.
#pragma once

#include <tabula/detail/hash_groups.hpp>

#include "base/memory.hpp"

namespace tabula::detail {

/// An entry has a `key`, which must be well mixed, and starts `empty()`.
template <class Entry, class Probe = OpenEntries<Entry>> class OpenHash {
public:
    explicit OpenHash(Allocator* allocator) : entries_(HostAllocator<Entry>(allocator)) { clear(); }

    /// An empty entry if the key has none.
    Entry& find(std::uint64_t key) const { return probe_.find(key); }
    /// The key's entry. If it is empty, the caller must fill it at once. Other entries may move.
    Entry& find_or_add(std::uint64_t key) {
        if ((size_ + 1) * 3 > (probe_.mask + 1) * 2) [[unlikely]]
            grow();
        Entry& entry = find(key);
        size_ += entry.empty() ? 1U : 0U;
        entry.key = key;
        return entry;
    }
    /// Moves later entries back into the hole, so that no tombstones build up.
    void erase(Entry& entry) {
        Entry* const entries = probe_.entries;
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
    Probe& probe() { return probe_; }
    const Probe& probe() const { return probe_; }
    std::size_t size() const { return size_; }
    std::size_t bytes() const { return entries_.capacity() * sizeof(Entry); }

private:
    void reset(std::size_t capacity) {
        entries_.assign(capacity, {});
        probe_.entries = entries_.data();
        probe_.mask = capacity - 1;
        probe_.shift = 64 - lowest_bit(capacity);
    }
    void grow() {
        const HostVector<Entry> old = std::move(entries_);
        reset(old.size() * 2);
        for (const Entry& entry : old) {
            if (!entry.empty()) find(entry.key) = entry;
        }
    }

    HostVector<Entry> entries_;
    Probe probe_;
    std::size_t size_ = 0;
};

}  // namespace tabula::detail
