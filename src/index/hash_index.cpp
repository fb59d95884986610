#include "index/hash_index.hpp"

#include "catalog/schema.hpp"

namespace tabula::detail {

HashIndex::HashIndex(Keys& keys, Allocator* allocator)
    : keys_(keys),
      groups_(HostAllocator<Group>(allocator)),
      links_(make_side_schema({{"previous", ColumnType::uint32}, {"next", ColumnType::uint32}}), keys,
             allocator) {
    reset(2);
}

void HashIndex::reset(std::size_t capacity) {
    groups_.assign(capacity, {});
    probe_.groups = groups_.data();
    probe_.mask = capacity - 1;
    probe_.shift = 64 - lowest_bit(capacity);
}

void HashIndex::insert(std::uint64_t key, std::uint32_t slot) {
    if ((key_count_ + 1) * 3 > groups_.size() * 2) {
        const HostVector<Group> old = std::move(groups_);
        reset(old.size() * 2);
        for (const Group& group : old) {
            if (!group.empty()) probe_.find(group.key) = group;
        }
    }
    Group& group = probe_.find(key);
    if (group.empty()) {
        ++key_count_;
    } else {
        Link first{slot, none};
        Link added{none, group.first()};
        if (group.is_single()) {
            links_.insert(group.first(), &first);
        } else {
            link(group.first()).previous = slot;
        }
        links_.insert(slot, &added);
    }
    group.key = key;
    set_members(group, slot, group.size() + 1);
    ++size_;
}

void HashIndex::erase(std::uint64_t key, std::uint32_t slot) {
    Group& group = probe_.find(key);
    --size_;
    if (group.is_single()) return vacate(static_cast<std::size_t>(&group - groups_.data()));
    const Link gone = link(slot);
    if (gone.previous != none) link(gone.previous).next = gone.next;
    if (gone.next != none) link(gone.next).previous = gone.previous;
    unlink(slot);
    set_members(group, gone.previous != none ? group.first() : gone.next, group.size() - 1);
    if (group.is_single()) unlink(group.first());
}

void HashIndex::set_members(Group& group, std::uint32_t first, std::uint32_t size) const {
    group.members = size == 1 ? keys_.entity(first).id() : -(std::int64_t{size} << 32) + first + 1;
}

void HashIndex::clear() {
    reset(2);
    links_.clear();
    size_ = key_count_ = 0;
}

void HashIndex::unlink(std::uint32_t slot) { links_.erase(*links_.page(page_of(slot)), slot); }

/// Moves later groups back into the hole, so that no tombstones build up.
void HashIndex::vacate(std::size_t at) {
    const std::size_t mask = groups_.size() - 1;
    for (std::size_t next = (at + 1) & mask; !groups_[next].empty(); next = (next + 1) & mask) {
        if (((next - (groups_[next].key >> probe_.shift)) & mask) < ((next - at) & mask)) continue;
        groups_[at] = groups_[next];
        at = next;
    }
    groups_[at] = {};
    --key_count_;
}

}  // namespace tabula::detail
