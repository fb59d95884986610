#include "index/held_keys.hpp"

#include "storage/store.hpp"

namespace tabula::detail {

void HeldKeys::list_keys(const std::byte* cell, std::vector<Entity>& keys) const {
    keys.clear();
    if (cell != nullptr) column_.ops->each_key(cell, [&](Entity key) { keys.push_back(key); });
    std::ranges::sort(keys);
    keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
}

void HeldKeys::change(std::uint32_t slot, const std::byte* old_cell, const std::byte* new_cell) {
    list_keys(old_cell, old_keys_);
    list_keys(new_cell, new_keys_);
    for (const Entity key : old_keys_) {
        if (!std::ranges::binary_search(new_keys_, key)) pairs_.erase({key, slot});
    }
    for (const Entity key : new_keys_) {
        if (!std::ranges::binary_search(old_keys_, key)) pairs_.emplace(key, slot);
    }
}

bool HeldKeys::holds(Entity key) const {
    const auto first = pairs_.lower_bound(Pair{key, 0});
    return first != pairs_.end() && first->first == key;
}

void HeldKeys::each_holder(Entity key, FunctionRef<void(std::uint32_t)> fn) const {
    for (auto pair = pairs_.lower_bound(Pair{key, 0}); pair != pairs_.end() && pair->first == key; ++pair)
        fn(pair->second);
}

bool HeldKeys::is_intact(const Table& table) const {
    std::vector<Entity> keys;
    std::size_t count = 0;
    bool has_all = true;
    each_row(table, [&](std::uint32_t slot, const std::byte* row) {
        list_keys(row + column_.offset, keys);
        count += keys.size();
        for (const Entity key : keys) has_all = has_all && pairs_.contains(Pair{key, slot});
    });
    return has_all && count == pairs_.size();
}

}  // namespace tabula::detail
