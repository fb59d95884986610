#include "world/lineage.hpp"

#include <chrono>

namespace tabula::detail {

// Worlds share no counter, but no two lineages are made at one address at one time.
Lineage::Lineage()
    : id_(mix(mix(0, reinterpret_cast<std::uintptr_t>(this)),
              static_cast<std::uint64_t>(std::chrono::steady_clock::now().time_since_epoch().count()))) {}

Lineage::Lineage(const FrozenStore& start, const Lineage& parent, const Lineage& left) : Lineage() {
    id_ = mix(id_, left.id_);  // a coarse clock may stand still over many restores
    pages_.resize(start.keys.size());
    for (std::size_t index = 0; index < pages_.size(); ++index) {
        const std::shared_ptr<const KeyCopy>& keys = start.keys[index];
        if (keys == nullptr) continue;
        for (const Lineage* known : {&left, &parent}) {
            if (auto shared = known->page(index); shared != nullptr && shared->keys == keys)
                pages_[index] = std::move(shared);
        }
        if (pages_[index] == nullptr) pages_[index] = parent.hand_down(keys);
    }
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
    const std::uint32_t index = page_of(entity.slot());
    const Inherited* inherited = index < pages_.size() ? pages_[index].get() : nullptr;
    if (inherited == nullptr || !inherited->keys->page.holds(entity)) return id_;
    return inherited->births[inherited->births.size() == 1 ? 0 : offset_of(entity.slot())];
}

}  // namespace tabula::detail
