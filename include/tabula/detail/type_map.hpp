#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <tabula/detail/config.hpp>

namespace tabula::detail {

/// From a fingerprint known at compile time (never zero) to something in one world.
template <class T> class TypeMap {
public:
    TypeMap() { clear(); }

    TABULA_INLINE T* find(std::uint64_t key) const {
        const Entry& first = front_[key % front_size];
        if (first.key != key) [[unlikely]]
            return search(key);
        assume(first.value != nullptr);
        return first.value;
    }

    /// A null value takes the key's old one away.
    void set(std::uint64_t key, T* value) {
        if (Entry& first = front_[key % front_size]; first.key == key || first.key == 0)
            first = {value != nullptr ? key : 0, value};
        if (Entry& entry = entry_for(key); entry.key == key) {
            entry.value = value;
            return;
        }
        if (++size_ * 4 > storage_.size()) {
            const std::vector<Entry> old = std::move(storage_);
            reset(old.size() * 2);
            for (const Entry& entry : old) {
                if (entry.key != 0) entry_for(entry.key) = entry;
            }
        }
        entry_for(key) = {key, value};
    }

    void clear() {
        for (Entry& entry : front_) entry = {};
        reset(16);
        size_ = 0;
    }

private:
    struct Entry {
        std::uint64_t key;
        T* value;
    };

    TABULA_PURE TABULA_NOINLINE T* search(std::uint64_t key) const {
        return const_cast<TypeMap*>(this)->entry_for(key).value;
    }
    void reset(std::size_t capacity) {
        storage_.assign(capacity, Entry{});
        mask_ = capacity - 1;
    }
    /// The key's entry, or the empty one where it would go.
    Entry& entry_for(std::uint64_t key) {
        auto at = static_cast<std::size_t>(key / front_size);
        while (storage_[at & mask_].key != key && storage_[at & mask_].key != 0) ++at;
        return storage_[at & mask_];
    }

    /// Most keys have a copy of their entry here, at an address that the compiler knows.
    static constexpr std::size_t front_size = 512;
    Entry front_[front_size];
    std::size_t mask_ = 0;
    std::size_t size_ = 0;
    std::vector<Entry> storage_;
};

}  // namespace tabula::detail
