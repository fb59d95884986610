#include "timeline/lineage.hpp"

#include <algorithm>
#include <chrono>

namespace tabula::detail {

// Worlds share no counter, but no two lineages are made at one address at one time.
Lineage::Lineage()
    : id_(mix(mix(0, reinterpret_cast<std::uintptr_t>(this)),
              static_cast<std::uint64_t>(std::chrono::steady_clock::now().time_since_epoch().count()))) {}

Lineage::Lineage(const FrozenStore& start, const Lineage& parent, const Lineage& left) : Lineage() {
    id_ = mix(id_, left.id_);  // a coarse clock may stand still over many restores
    pages_.reserve(start.keys.size());
    for (const std::shared_ptr<const KeyCopy>& keys : start.keys) {
        std::shared_ptr<const Inherited>& inherited = pages_.emplace_back();
        for (const Lineage* known : {&left, &parent}) {
            if (const auto* shared = known->page(keys->page.index);
                shared != nullptr && (*shared)->keys == keys)
                inherited = *shared;
        }
        if (inherited == nullptr) inherited = parent.hand_down(keys);
    }
}

const std::shared_ptr<const Lineage::Inherited>* Lineage::page(std::uint32_t index) const {
    const auto index_of = [](const std::shared_ptr<const Inherited>& each) { return each->keys->page.index; };
    if (index < pages_.size() && index_of(pages_[index]) == index) return &pages_[index];  // no gap before it
    const auto found = std::ranges::lower_bound(pages_, index, {}, index_of);
    return found != pages_.end() && index_of(*found) == index ? &*found : nullptr;
}

std::shared_ptr<const Lineage::Inherited> Lineage::hand_down(
    const std::shared_ptr<const KeyCopy>& keys) const {
    Inherited inherited{keys, {id_}};
    if (page(keys->page.index) != nullptr) {
        inherited.births.resize(page_slots);
        for (unsigned offset = 0; offset < page_slots; ++offset) {
            if (keys->page.is_alive(offset)) inherited.births[offset] = birth(keys->page.entity(offset));
        }
    }
    return std::make_shared<const Inherited>(std::move(inherited));
}

std::uint64_t Lineage::birth(Entity entity) const {
    const auto* inherited = page(page_of(entity.slot()));
    if (inherited == nullptr || !(*inherited)->keys->page.holds(entity)) return id_;
    const std::vector<std::uint64_t>& births = (*inherited)->births;
    return births[births.size() == 1 ? 0 : offset_of(entity.slot())];
}

}  // namespace tabula::detail
