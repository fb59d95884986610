#include "index/hash_index.hpp"

namespace tabula::detail {

HashIndex::HashIndex(Keys& keys, Allocator* allocator)
    : keys_(keys), groups_(allocator), links_(keys, allocator) {}

void HashIndex::insert(std::uint64_t key, std::uint32_t slot) {
    Group& group = groups_.find_or_add(key);
    if (group.is_single()) {
        links_.add(group.first(), {slot, none});
    } else if (!group.empty()) {
        links_[group.first()].previous = slot;
    }
    if (!group.empty()) links_.add(slot, {none, group.first()});
    set_members(group, slot, group.size() + 1);
    ++size_;
}

void HashIndex::erase(std::uint64_t key, std::uint32_t slot) {
    Group& group = groups_.find(key);
    --size_;
    if (group.is_single()) return groups_.erase(group);
    const Link gone = links_[slot];
    if (gone.previous != none) links_[gone.previous].next = gone.next;
    if (gone.next != none) links_[gone.next].previous = gone.previous;
    links_.erase(slot);
    set_members(group, gone.previous != none ? group.first() : gone.next, group.size() - 1);
    if (group.is_single()) links_.erase(group.first());
}

void HashIndex::set_members(Group& group, std::uint32_t first, std::uint32_t size) const {
    group.members = size == 1 ? keys_.entity(first).id() : -(std::int64_t{size} << 32) + first + 1;
}

void HashIndex::clear() {
    groups_.clear();
    links_.clear();
    size_ = 0;
}

}  // namespace tabula::detail
