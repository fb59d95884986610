#pragma once

#include <cstddef>
#include <cstdint>

#include <tabula/detail/keys.hpp>

#include "index/open_hash.hpp"
#include "index/side_table.hpp"

namespace tabula::detail {

/// From 64-bit keys, which must be well mixed, to sets of slots. A slot is in at most one set.
class HashIndex {
public:
    static constexpr std::uint32_t none = 0xFFFFFFFF;

    using Group = HashGroup;

    HashIndex(Keys& keys, Allocator* allocator);

    void insert(std::uint64_t key, std::uint32_t slot);
    void erase(std::uint64_t key, std::uint32_t slot);
    void clear();

    /// An empty group if the key has none.
    const Group& find(std::uint64_t key) const { return groups_.find(key); }
    const HashGroups& probe() const { return groups_.probe(); }
    void set_behind(bool behind) { groups_.probe().behind = behind; }
    /// Calls `fn(slot)` in no particular order, until that returns false.
    template <class Fn> void each(const Group& group, Fn fn) const {
        for (std::uint32_t slot = group.first(); slot != none && fn(slot);)
            slot = group.is_single() ? none : links_[slot].next;
    }

    std::size_t size() const { return size_; }
    std::size_t key_count() const { return groups_.size(); }
    std::size_t bytes() const { return groups_.bytes() + links_.bytes(); }

private:
    struct Link {
        std::uint32_t previous;
        std::uint32_t next;
    };

    void set_members(Group& group, std::uint32_t first, std::uint32_t size) const;

    const Keys& keys_;
    OpenHash groups_;
    /// Only slots in groups of two or more have links, so a unique index has none.
    SideTable<Link> links_;
    std::size_t size_ = 0;
};

}  // namespace tabula::detail
