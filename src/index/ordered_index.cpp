#include "index/ordered_index.hpp"

#include <algorithm>

namespace tabula::detail {

std::size_t OrderedIndex::leaf_of(const Entry& entry) const {
    return static_cast<std::size_t>(std::ranges::upper_bound(leaves_, entry, {}, &Bound::least) -
                                    leaves_.begin()) -
           1;
}

OrderedIndex::Leaf* OrderedIndex::new_leaf() {
    auto* leaf = ::new (memory_.take()) Leaf;
    leaf->size = 0;
    return leaf;
}

void OrderedIndex::insert(Key key, std::uint32_t slot) {
    const Entry entry{key, slot};
    if (leaves_.empty()) leaves_.push_back({{}, new_leaf()});
    const std::size_t at = leaf_of(entry);
    Leaf* leaf = leaves_[at].leaf;
    if (leaf->size == leaf_capacity) {
        Leaf* upper = new_leaf();
        leaf->size = upper->size = leaf_capacity / 2;
        std::copy_n(leaf->entries + leaf->size, upper->size, upper->entries);
        leaves_.insert(leaves_.begin() + static_cast<std::ptrdiff_t>(at) + 1, {upper->entries[0], upper});
        if (entry > upper->entries[0]) leaf = upper;
    }
    Entry* const end = leaf->entries + leaf->size++;
    Entry* const place = std::lower_bound(leaf->entries, end, entry);
    std::copy_backward(place, end, end + 1);
    *place = entry;
    ++size_;
}

void OrderedIndex::erase(Key key, std::uint32_t slot) {
    const Entry entry{key, slot};
    std::size_t at = leaf_of(entry);
    Leaf* const leaf = leaves_[at].leaf;
    Entry* const end = leaf->entries + leaf->size--;
    Entry* const place = std::lower_bound(leaf->entries, end, entry);
    std::copy(place + 1, end, place);
    --size_;

    if (leaves_.size() == 1) return;
    at = std::max<std::size_t>(at, 1);
    Leaf& lower = *leaves_[at - 1].leaf;
    Leaf& upper = *leaves_[at].leaf;
    if (leaf->size != 0 && lower.size + upper.size > leaf_capacity / 2) return;
    std::copy_n(upper.entries, upper.size, lower.entries + lower.size);
    lower.size += upper.size;
    memory_.give(&upper);
    leaves_.erase(leaves_.begin() + static_cast<std::ptrdiff_t>(at));
}

void OrderedIndex::clear() {
    leaves_.clear();
    memory_.release();
    size_ = 0;
}

void OrderedIndex::collect_last(SlotList& slots) const {
    if (size_ == 0) return;
    const Leaf& leaf = *leaves_.back().leaf;
    collect(leaf.entries[leaf.size - 1].key, leaf.entries[leaf.size - 1].key, size_, slots);
}

bool OrderedIndex::collect(Key first, Key last, std::size_t most, SlotList& slots) const {
    if (leaves_.empty() || first > last) return true;
    std::size_t at = leaf_of({first, 0});
    const std::size_t too_far = at + 2 + most / (size_ / leaves_.size() + 1);
    if (too_far < leaves_.size() && leaves_[too_far].least.key <= last) return false;
    for (; at < leaves_.size() && leaves_[at].least.key <= last; ++at) {
        // Without branches, so that the leaf's cache lines all load at once.
        const Leaf& leaf = *leaves_[at].leaf;
        std::size_t size = slots.size();
        slots.resize(size + leaf.size);
        for (std::size_t i = 0; i < leaf.size; ++i) {
            slots[size] = leaf.entries[i].slot;
            size += leaf.entries[i].key >= first && leaf.entries[i].key <= last ? 1U : 0U;
        }
        slots.resize(size);
    }
    return true;
}

}  // namespace tabula::detail
