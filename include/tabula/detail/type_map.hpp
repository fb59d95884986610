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

    /// The key must be new.
    void insert(std::uint64_t key, T* value) {
        if (++size_ * 4 > storage_.size()) {
            const std::vector<Entry> old = std::move(storage_);
            reset(old.size() * 2);
            for (const Entry& entry : old) {
                if (entry.key != 0) place(entry);
            }
        }
        place({key, value});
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
    void place(Entry entry) {
        std::uint64_t at = entry.key;
        while (entries_[at & mask_].key != 0) ++at;
        entries_[at & mask_] = entry;
    }

    Entry* entries_ = nullptr;
    std::size_t mask_ = 0;
    std::size_t size_ = 0;
    std::vector<Entry> storage_;
};

}  // namespace tabula::detail
