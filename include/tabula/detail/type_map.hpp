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
        for (std::uint64_t at = key;; ++at) {
            const Entry& entry = entries_[at & mask_];
            if (entry.key == key) [[likely]]
                return entry.value;
            if (entry.key == 0) return nullptr;
        }
    }

    /// A null value takes the key's old one away.
    void set(std::uint64_t key, T* value) {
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
        reset(64);
        size_ = 0;
    }

private:
    struct Entry {
        std::uint64_t key;
        T* value;
    };

    void reset(std::size_t capacity) {
        storage_.assign(capacity, Entry{});
        entries_ = storage_.data();
        mask_ = capacity - 1;
    }
    /// The key's entry, or the empty one where it would go.
    Entry& entry_for(std::uint64_t key) {
        std::uint64_t at = key;
        while (entries_[at & mask_].key != key && entries_[at & mask_].key != 0) ++at;
        return entries_[at & mask_];
    }

    Entry* entries_ = nullptr;
    std::size_t mask_ = 0;
    std::size_t size_ = 0;
    std::vector<Entry> storage_;
};

}  // namespace tabula::detail
