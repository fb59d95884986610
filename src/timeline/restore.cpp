// Going back to a snapshot. Whatever can fail or throw comes before the first page is overwritten.
#include <algorithm>

#include "base/text.hpp"
#include "rules/cascade.hpp"
#include "timeline/timeline.hpp"

namespace tabula::detail {
namespace {

class Restorer {
public:
    Restorer(Timeline& timeline, const SnapshotState& state)
        : timeline_(timeline), live_(timeline.live), state_(state) {}

    Status run() {
        TABULA_TRY(list_table_pages());
        list_key_pages();
        const auto replace = [&] {
            if (!may_be_referred_to_from_outside()) {
                replace_pages();
                return Status();
            }
            std::vector<Entity> suspects = list_ending_keys();
            replace_pages();
            for (const JournalEntry& entry : live_.journal.entries()) {
                if (const auto* removed = std::get_if<RowRemoved>(&entry))
                    suspects.push_back(removed->entity);
            }
            return Cascade::mend_outside_state(
                live_, {[&](std::uint32_t slot) { return is_reused(slot); }, suspects});
        };
        timeline_.queue.keep_local();
        return timeline_.queue.with_state_fixed([&] { return live_.journal.atomically(replace, true); },
                                                [&](Entity entity) { return is_reused(entity.slot()); });
    }

private:
    struct Replacement {
        Table* table;
        std::uint32_t index;
        /// Null if the page goes.
        const std::shared_ptr<const PageCopy>* copy;
        /// Rows that are not trivial are copied early, and then moved in.
        std::unique_ptr<PageCopy> spare;
    };

    Status list_table_pages() {
        std::size_t matched = 0;
        for (const auto& [name, table] : live_.store.tables()) {
            const Schema& schema = table->schema();
            if (schema.is_transient()) continue;
            const std::vector<FrozenTable>& tables = state_.store.tables;
            const bool known = matched < tables.size() && same_name(tables[matched].schema->name, name);
            if (known ? !schema.has_layout_of(*tables[matched].schema) : schema.cpp == nullptr)
                return fail(ErrorCode::mismatch, "table {} has been created or altered since",
                            quote(schema.name));
            list_pages(*table, known ? tables[matched++] : as_newly_defined(*table));
        }
        if (matched == state_.store.tables.size()) return {};
        return fail(ErrorCode::mismatch, "this world has no table {}",
                    quote(state_.store.tables[matched].schema->name));
    }

    /// First use defines a C++ table, so a snapshot from before then stands for one that was never written.
    const FrozenTable& as_newly_defined(const Table& table) {
        Store scratch(live_.store.allocator(), 0);
        return defaults_.emplace_back(
            freeze(scratch, **scratch.add(table.shared_schema()), state_pages, false));
    }

    void list_pages(Table& table, const FrozenTable& frozen) {
        const std::shared_ptr<CopyStock> stock =
            table.schema().trivial && !table.boxed()
                ? nullptr
                : std::make_shared<CopyStock>(table.shared_schema(), live_.store.allocator());
        std::uint32_t current = table.occupied().next(0);
        const auto drop_pages_before = [&](std::uint32_t index) {
            for (; current < index; current = table.occupied().next(current + 1))
                pages_.push_back({&table, current, nullptr, nullptr});
        };
        for (const std::shared_ptr<const PageCopy>& copy : frozen.pages) {
            drop_pages_before(copy->index);
            if (current == copy->index) {
                current = table.occupied().next(current + 1);
                if (!table.page(copy->index)->is_dirty() && is_same_copy(table.copy_of(copy->index), copy))
                    continue;
            }
            pages_.push_back({&table, copy->index, &copy, nullptr});
            if (stock != nullptr)
                pages_.back().spare = std::make_unique<PageCopy>(copy->page, copy->index, stock, nullptr);
        }
        drop_pages_before(first_local_page);
    }

    void list_key_pages() {
        Keys& keys = live_.store.keys;
        keys.each_state_page([&](const KeyPage& current) {
            const std::shared_ptr<const KeyCopy>& copy = key_copy(current.index);
            if (copy != nullptr && !current.dirty && is_same_copy(keys.copy_of(current.index), copy)) return;
            key_pages_.push_back(current.index);
            if (copy != nullptr && state_.lineage != timeline_.lineage) list_reused_keys(current, copy->page);
        });
        for (const auto& copy : state_.store.keys) {
            if (keys.page(copy->page.index) == nullptr) key_pages_.push_back(copy->page.index);
        }
        std::ranges::sort(key_pages_);
    }

    void list_reused_keys(const KeyPage& current, const KeyPage& restored) {
        for (unsigned offset = 0; offset < page_slots; ++offset) {
            const Entity entity = current.entity(offset);
            if (current.is_alive(offset) && restored.holds(entity) &&
                timeline_.lineage->birth(entity) != state_.lineage->birth(entity))
                reused_.push_back(entity.slot());
        }
    }

    /// Whether the slot has the same key before and after, but for another entity.
    bool is_reused(std::uint32_t slot) const { return std::ranges::binary_search(reused_, slot); }

    /// Whether any transient or local row has a reference.
    bool may_be_referred_to_from_outside() const {
        return std::ranges::any_of(live_.rulebook.all(), [](const auto& rules) {
            const std::uint32_t first = rules->table.schema().is_transient() ? 0 : first_local_page;
            return !rules->references.empty() && rules->table.occupied().next(first) != no_page;
        });
    }

    std::vector<Entity> list_ending_keys() const {
        std::vector<Entity> ending;
        for (const std::uint32_t index : key_pages_) {
            const KeyPage* const current = live_.keys->page(index);
            const KeyCopy* const copy = key_copy(index).get();
            for (unsigned offset = 0; current != nullptr && offset < page_slots; ++offset) {
                const Entity entity = current->entity(offset);
                if (current->is_alive(offset) &&
                    (copy == nullptr || !copy->page.holds(entity) || is_reused(entity.slot())))
                    ending.push_back(entity);
            }
        }
        return ending;
    }

    const std::shared_ptr<const KeyCopy>& key_copy(std::uint32_t index) const {
        return state_.store.key_page(index);
    }

    void replace_pages() {
        for (const std::uint32_t index : key_pages_) remove_watched_entities(index);
        for (const Replacement& replacement : pages_) {
            const PageCopy* copy = replacement.copy != nullptr ? replacement.copy->get() : nullptr;
            if (replacement.table->rules == nullptr || replacement.table->schema().singleton) continue;
            remove_rows(*replacement.table, replacement.index, [&](Entity entity) {
                return copy != nullptr && copy->page.has(offset_of(entity.slot())) &&
                       copy->entity(offset_of(entity.slot())) == entity;
            });
            if (copy != nullptr) remember_changed_rows(*replacement.table, *copy);
        }
        for (const std::uint32_t index : key_pages_) remove_transient_rows(index);

        timeline_.edits.go_back_to(state_.edits);
        timeline_.start_anew(
            std::make_shared<const Lineage>(state_.store, *state_.lineage, *timeline_.lineage));
        for (const std::uint32_t index : key_pages_) live_.store.keys.overwrite(index, key_copy(index));
        for (const Replacement& replacement : pages_) overwrite(replacement);
    }

    /// Through the journal, so that indexes and hooks hear of it.
    template <class Stays> void remove_rows(Table& table, std::uint32_t index, Stays stays) {
        if (table.page(index) == nullptr) return;
        PageMask(table.page(index)->present).each([&, &keys = *live_.keys->page(index)](unsigned offset) {
            const std::uint32_t slot = index * page_slots + offset;
            if (!stays(keys.entity(offset)) || is_reused(slot)) live_.journal.remove(table, slot);
        });
    }

    /// An `on_destroy` hook may read any row of an entity that ends, so all those go through the journal.
    void remove_watched_entities(std::uint32_t index) {
        const KeyPage* current = live_.keys->page(index);
        if (current == nullptr) return;
        PageMask watched = {};
        for (const auto [table, rows] : current->residents) {
            if (has_hook(*table, HookKind::destroy))
                rows->present.each([&](unsigned offset) { watched.add(offset); });
        }
        watched.each([&, copy = key_copy(index).get()](unsigned offset) {
            const std::uint32_t slot = index * page_slots + offset;
            if (copy != nullptr && copy->page.holds(current->entity(offset)) && !is_reused(slot)) return;
            // Backwards, because a table leaves the list when it loses its last row here.
            for (std::size_t i = current->residents.size(); i-- > 0;) {
                const auto [table, rows] = current->residents[i];
                if (rows->has(offset)) live_.journal.remove(*table, slot, Removal::with_entity);
            }
        });
    }

    /// For `on_replace` hooks, keeps the rows of a page that the copy has with other values.
    void remember_changed_rows(Table& table, const PageCopy& copy) {
        const Page* page = table.page(copy.index);
        if (page == nullptr || !has_hook(table, HookKind::replace)) return;
        const Schema& schema = table.schema();
        const bool has_others = schema.cpp != nullptr && leaves_members_out(*schema.cpp->type);
        page->present.each([&](unsigned offset) {
            const std::byte* const row = table.row(*page, offset);
            const auto is_same = [&](const Column& column) {
                return same_cell(column, row, copy.row(offset));
            };
            // A member that is no column, such as a pointer to a body, can only be compared as bytes.
            const bool others_may_differ =
                has_others && (!schema.trivial || std::memcmp(row, copy.row(offset), schema.size) != 0);
            if (others_may_differ || !std::ranges::all_of(schema.columns, is_same))
                live_.journal.remember(table, copy.index * page_slots + offset);
        });
    }

    void remove_transient_rows(std::uint32_t index) {
        const KeyPage* current = live_.keys->page(index);
        const KeyCopy* copy = key_copy(index).get();
        // Backwards, because a table leaves the list when it loses its last row here.
        for (std::size_t i = current != nullptr ? current->residents.size() : 0; i-- > 0;) {
            Table& table = *current->residents[i].table;
            if (table.schema().is_transient())
                remove_rows(table, index,
                            [&](Entity entity) { return copy != nullptr && copy->page.holds(entity); });
        }
    }

    void overwrite(const Replacement& replacement) {
        Table& table = *replacement.table;
        const std::uint32_t index = replacement.index;
        if (replacement.copy == nullptr) return table.overwrite(index, nullptr);
        const PageCopy& copy = **replacement.copy;
        const PageMask kept =
            table.rules != nullptr && table.page(index) != nullptr ? table.page(index)->present : PageMask{};
        table.overwrite(index, replacement.spare != nullptr ? &replacement.spare->page : &copy.page);
        if (replacement.spare != nullptr) replacement.spare->abandon_rows();
        Page& page = *table.page(index);
        page.mark_clean();
        page.hash = copy.hash.load(std::memory_order_relaxed);
        table.copy_of(index) = *replacement.copy;
        if (table.rules == nullptr) return;

        IndexUpkeep& upkeep = table.rules->upkeep;
        page.present.each([&](unsigned offset) {
            if (kept.has(offset)) return;
            upkeep.sync(index * page_slots + offset);
            live_.journal.appeared(table, index * page_slots + offset);
        });
        upkeep.touch(RowOrPage::page(index));
        upkeep.each_changed([&](std::uint32_t slot) { upkeep.sync(slot); });
    }

    Timeline& timeline_;
    LiveStore& live_;
    const SnapshotState& state_;
    std::vector<FrozenTable> defaults_;
    std::vector<Replacement> pages_;
    SlotList key_pages_;
    /// In order.
    SlotList reused_;
};

Status check_restorable(LiveStore& live, const SnapshotState& state) {
    if (!live.unguarded()) return fail(ErrorCode::busy, "a loop, callback or transaction is running");
    if (state.unfinished != nullptr) return fail(ErrorCode::invalid, "{}", state.unfinished);
    if (state.store.page_count() > live.keys->max_pages())
        return fail(ErrorCode::limit, "it has more slots than this world; raise WorldOptions::max_entities");
    if (state.constraints == live.rulebook.constraints()) return {};
    for (const std::string& constraint : *live.rulebook.constraints()) {
        if (!std::ranges::binary_search(*state.constraints, constraint))
            return fail(ErrorCode::mismatch, "the constraint {} has been added since", constraint);
    }
    return {};
}

}  // namespace

Status Timeline::restore(Snapshot snapshot) {
    const Zone zone(live.profiler, "restore");
    Status status = check_restorable(live, state_of(snapshot));
    if (status)
        status = causes.put_down_to("restore", [&] { return Restorer(*this, state_of(snapshot)).run(); });
    if (status && causes.tap != nullptr) causes.tap->gone_back_to(state_of(snapshot).recorded);
    return status ? Status() : within("cannot restore the snapshot", status.error());
}

}  // namespace tabula::detail
