#include "storage/frozen.hpp"

#include <algorithm>
#include <mutex>
#include <optional>

#include "base/text.hpp"

namespace tabula::detail {
namespace {

std::shared_ptr<const KeyCopy> freeze_key_page(Store& store, KeyPage& keys) {
    store.keys.note_writes(keys);
    std::weak_ptr<const KeyCopy>& known = store.keys.copy_of(keys.index);
    std::shared_ptr<const KeyCopy> copy = known.lock();
    if (copy == nullptr) known = copy = std::make_shared<const KeyCopy>(keys, store.allocator());
    return copy;
}

/// Goes through a list of copies in step with the pages that there are now.
template <class Copy> class CopyUpdate {
public:
    CopyUpdate(Copies<Copy>& copies, OnCopyChange<Copy> changed) : copies_(copies), changed_(changed) {}

    /// Passes the next copy if it is this one.
    bool keep(const std::weak_ptr<const Copy>& known) {
        const bool is_next = next_ < copies_.size() && is_same_copy(known, copies_[next_]);
        next_ += is_next ? 1 : 0;
        return is_next;
    }
    void put(std::shared_ptr<const Copy> copy, std::uint32_t index) {
        drop_before(index);
        if (next_ == copies_.size() || index_of(*copies_[next_]) != index)
            copies_.emplace(copies_.begin() + static_cast<std::ptrdiff_t>(next_));
        std::shared_ptr<const Copy>& held = copies_[next_++];
        if (held != copy) changed_({std::exchange(held, copy), std::move(copy)});
    }
    void drop_before(std::uint32_t index) {
        const auto first = copies_.begin() + static_cast<std::ptrdiff_t>(next_);
        const auto end =
            std::find_if(first, copies_.end(), [&](auto& copy) { return index_of(*copy) >= index; });
        // From the back, so that whoever follows these changes has the least to move.
        for (auto gone = end; gone != first;) changed_({std::move(*--gone), nullptr});
        copies_.erase(first, end);
    }

private:
    Copies<Copy>& copies_;
    OnCopyChange<Copy> changed_;
    std::size_t next_ = 0;
};

class TableFreezer {
public:
    TableFreezer(Store& store, Table& table, bool writing)
        : lock_(store.freezing), store_(store), table_(table), writing_(writing) {}

    std::shared_ptr<const PageCopy> freeze_page(std::uint32_t index, Page& page) {
        table_.note_writes(page, index, writing_);
        std::weak_ptr<const PageCopy>& known = table_.copy_of(index);
        std::shared_ptr<const PageCopy> copy = known.lock();
        if (copy != nullptr) return copy;
        known = copy = std::make_shared<const PageCopy>(
            page, index, stock(),
            table_.schema().singleton ? nullptr : freeze_key_page(store_, *store_.keys.page(index)),
            table_.row_times(page, index, writing_));
        return copy;
    }

private:
    const std::shared_ptr<CopyStock>& stock() {
        if (stock_ == nullptr) stock_ = table_.copy_stock().lock();
        if (stock_ == nullptr)
            table_.copy_stock() = stock_ =
                std::make_shared<CopyStock>(table_.shared_schema(), store_.allocator());
        return stock_;
    }

    const std::lock_guard<std::mutex> lock_;
    Store& store_;
    Table& table_;
    bool writing_;
    std::shared_ptr<CopyStock> stock_;
};

}  // namespace

const std::byte* FrozenTable::find(Entity entity) const {
    const std::uint32_t slot = slot_of_row(entity);
    const auto found = find_page(pages, page_of(slot));
    if (found == pages.end() || (*found)->index != page_of(slot) || !(*found)->page.has(offset_of(slot)))
        return nullptr;
    return (*found)->entity(offset_of(slot)) == entity ? (*found)->row(offset_of(slot)) : nullptr;
}

void FrozenTable::show_in(Table& table) const {
    for (const auto& copy : pages) table.borrow(copy->index, copy->page);
}

const std::shared_ptr<const KeyCopy>& FrozenStore::key_page(std::uint32_t index) const {
    static const std::shared_ptr<const KeyCopy> none;
    if (index < keys.size() && index_of(*keys[index]) == index) return keys[index];  // no gap before it
    const auto found = find_page(keys, index);
    return found != keys.end() && index_of(**found) == index ? *found : none;
}

bool FrozenStore::alive(Entity entity) const {
    const KeyCopy* copy = key_page(page_of(entity.slot())).get();
    return copy != nullptr && copy->page.holds(entity);
}

const FrozenTable* FrozenStore::find(std::string_view name) const {
    const auto found = std::ranges::lower_bound(
        tables, lower(name), {}, [](const FrozenTable& table) { return lower(table.schema->name); });
    return found != tables.end() && same_name(found->schema->name, name) ? &*found : nullptr;
}

FrozenTable freeze(Store& store, Table& table, PageSpan pages, bool writing) {
    TableFreezer freezer(store, table, writing);
    FrozenTable frozen{table.shared_schema(), {}};
    frozen.pages.reserve(table.occupied_count());
    each_page(table, pages, [&](std::uint32_t index, Page& page) {
        frozen.pages.push_back(freezer.freeze_page(index, page));
    });
    return frozen;
}

FrozenStore freeze(Store& store, bool writing, const std::set<std::string>* only) {
    FrozenStore frozen;
    frozen.size = store.keys.state_size();
    if (only == nullptr)
        store.keys.each_state_page(
            [&](KeyPage& keys) { frozen.keys.push_back(freeze_key_page(store, keys)); });
    frozen.tables.reserve(store.tables().size());
    for (const auto& [name, table] : store.tables()) {
        if (!table->schema().is_transient() && (only == nullptr || only->contains(name)))
            frozen.tables.push_back(
                freeze(store, *table, only != nullptr ? all_pages : state_pages, writing));
    }
    return frozen;
}

void refreeze(Store& store, Table& table, bool writing, Copies<PageCopy>& copies,
              OnCopyChange<PageCopy> changed) {
    // It takes a lock, and most calls find nothing to copy.
    std::optional<TableFreezer> freezer;
    CopyUpdate update(copies, changed);
    each_page(table, state_pages, [&](std::uint32_t index, Page& page) {
        if (!page.is_dirty() && update.keep(table.copy_of(index))) return;
        if (!freezer) freezer.emplace(store, table, writing);
        update.put(freezer->freeze_page(index, page), index);
    });
    update.drop_before(no_page);
}

void refreeze_keys(Store& store, FrozenKeys& copies, OnCopyChange<KeyCopy> changed) {
    CopyUpdate update(copies, changed);
    store.keys.each_state_page([&](KeyPage& keys) {
        if (keys.dirty || !update.keep(store.keys.copy_of(keys.index)))
            update.put(freeze_key_page(store, keys), keys.index);
    });
    update.drop_before(no_page);
}

}  // namespace tabula::detail
