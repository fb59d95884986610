#include "world/mutation.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace tabula::detail {
namespace {

Error dead(Entity entity) {
    if (!entity) return fail(ErrorCode::dead, "the entity is null");
    return fail(ErrorCode::dead, "entity {} is not alive", entity.id());
}

Error out_of_keys(const Keys& keys) {
    return fail(ErrorCode::limit,
                "no key is left among the world's {} slots; raise WorldOptions::max_entities",
                std::size_t{keys.max_pages()} * page_slots);
}

/// Removes a live entity's rows and leaves `state` in its slot.
void erase(Keys& keys, KeyPage& page, Entity entity, std::uint32_t state) {
    const unsigned offset = offset_of(entity.slot());
    // Backwards, because a table leaves the list when it loses its last row here.
    for (std::size_t i = page.residents.size(); i-- > 0;) {
        const KeyPage::Resident resident = page.residents[i];
        if (resident.page->present.has(offset)) resident.table->erase(*resident.page, entity.slot());
    }
    keys.release(page, offset, state);
}

}  // namespace

Status check_not_read(const Core& core, const Table& table) {
    for (const Reading* reading = core.reading; reading != nullptr; reading = reading->outer()) {
        if (std::ranges::find(reading->terms(), &table, &Term::table) == reading->terms().end()) continue;
        return fail(ErrorCode::busy,
                    "cannot add or remove rows of {} while a loop reads it; queue the change in Commands",
                    quote(table.schema().name));
    }
    return {};
}

Status check_idle(const Core& core, std::string_view action) {
    if (core.reading == nullptr) return {};
    return fail(ErrorCode::busy, "cannot {} inside a loop or callback", action);
}

Result<std::uint32_t> slot_for(const Core& core, const Table& table, Entity entity) {
    if (table.dropped())
        return fail(ErrorCode::not_found, "table {} was dropped", quote(table.schema().name));
    if (table.schema().singleton) {
        if (!entity) return singleton_slot;
        return fail(ErrorCode::invalid, "{} is a singleton, so its row belongs to no entity",
                    quote(table.schema().name));
    }
    if (!core.keys->alive(entity)) return within(table.schema().name, dead(entity));
    return entity.slot();
}

Result<Entity> take_key(Store& store, Shape& shape, Entity key) {
    Keys& keys = store.keys;
    if (!key) {
        KeyPage* page = keys.open_page(shape);
        if (page == nullptr) return out_of_keys(keys);
        return keys.take(*page);
    }
    if (page_of(key.slot()) >= keys.max_pages() || key.generation() > Entity::max_generation) {
        return fail(ErrorCode::limit,
                    "key {} lies beyond the world's {} slots; raise WorldOptions::max_entities", key.id(),
                    std::size_t{keys.max_pages()} * page_slots);
    }
    const std::uint32_t state = keys.state(key.slot());
    if (state < KeyPage::dead) {
        return fail(ErrorCode::exists, "the slot of key {} is taken by entity {}", key.id(),
                    keys.entity(key.slot()).id());
    }
    if (key.generation() < (state & ~KeyPage::dead)) {
        return fail(ErrorCode::dead, "key {} is used up, and cannot come alive again", key.id());
    }
    keys.take_at(key, shape);
    return key;
}

Result<Entity> spawn(Core& core, Shape& shape, std::span<Table* const> tables, std::span<const TypedRow> rows,
                     Entity key) {
    for (const Table* table : tables) TABULA_TRY(check_not_read(core, *table));
    const std::uint32_t before = core.keys->state(key.slot());
    TABULA_LET(entity, take_key(core.store, shape, key));
    Finally undo([&] {
        erase(*core.keys, *core.keys->page(page_of(entity.slot())), entity,
              key ? before : entity.generation() | KeyPage::dead);
    });
    for (std::size_t i = 0; i < tables.size(); ++i) tables[i]->insert(entity.slot(), rows[i].row);
    undo.dismiss();
    return entity;
}

void unspawn(Front& front, std::span<const Entity> entities) {
    for (const Entity entity : entities) {
        erase(*front.keys, *front.keys->page(page_of(entity.slot())), entity,
              entity.generation() | KeyPage::dead);
    }
}

Status set(Core& core, Table& table, Entity entity, void* row) {
    TABULA_LET(slot, slot_for(core, table, entity));
    if (std::byte* existing = table.find(slot)) {
        table.page(page_of(slot))->dirty = true;
        table.schema().assign(existing, row);
        return {};
    }
    TABULA_TRY(check_not_read(core, table));
    table.insert(slot, row);
    return {};
}

Status remove(Core& core, Table& table, Entity entity) {
    if (table.schema().singleton) {
        return fail(ErrorCode::invalid, "the row of the singleton {} cannot be removed",
                    quote(table.schema().name));
    }
    TABULA_LET(slot, slot_for(core, table, entity));
    if (table.find(slot) == nullptr) return {};
    TABULA_TRY(check_not_read(core, table));
    table.erase(*table.page(page_of(slot)), slot);
    return {};
}

Status destroy(Core& core, Entity entity) {
    KeyPage* page = core.keys->page(page_of(entity.slot()));
    if (page == nullptr || !page->holds(entity)) return {};
    if (!core.unguarded()) {
        for (const KeyPage::Resident& resident : page->residents) {
            if (resident.page->present.has(offset_of(entity.slot())))
                TABULA_TRY(check_not_read(core, *resident.table));
        }
    }
    erase(*core.keys, *page, entity, Keys::successor(entity));
    return {};
}

Status check_room(Front& front, std::size_t count) {
    if (count <= std::size_t{front.keys->max_pages()} * page_slots - front.keys->size()) return {};
    return core_of(front).issue<Status>(out_of_keys(*front.keys));
}

Status null_key(Front& front) {
    return core_of(front).issue<Status>(fail(ErrorCode::invalid, "the null key cannot be spawned"));
}

Status missing_row(Front& front, Entity entity, std::string_view table) {
    Core& core = core_of(front);
    const Table* found = core.store.find(table);
    if (found != nullptr && found->schema().singleton) {
        return core.issue<Status>(
            fail(ErrorCode::not_found, "the singleton {} has not been set", quote(table)));
    }
    if (!core.keys->alive(entity)) return core.issue<Status>(within(table, dead(entity)));
    return core.issue<Status>(fail(ErrorCode::not_found, "entity {} has no row in {}", entity.id(), table));
}

}  // namespace tabula::detail
