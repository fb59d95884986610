#include "rules/mutation.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "rules/cascade.hpp"
#include "rules/harmless.hpp"

namespace tabula::detail {
namespace {

Error dead(Entity entity) {
    if (!entity) return fail(ErrorCode::dead, "the entity is null");
    return fail(ErrorCode::dead, "entity {} is not alive", entity.id());
}

Error out_of_keys(const Keys& keys, KeyRange range) {
    return fail(ErrorCode::limit,
                "no key is left among the world's {} {}slots; raise WorldOptions::max_entities",
                std::size_t{keys.max_pages(range)} * page_slots, range == KeyRange::local ? "local " : "");
}

}  // namespace

bool is_read(const ThreadState& thread, const Table& table) {
    for (const LoopLink* lock = thread.loop_lock; lock != nullptr; lock = lock->outer()) {
        if (std::ranges::find(lock->terms(), &table, &Term::table) != lock->terms().end()) return true;
    }
    return false;
}

bool may_be_held_for_writing(HotState& hot, const Table& table) {
    const ThreadState& thread = thread_state_of(hot);
    // The loops around a parallel one are in another thread's list.
    if (const Permit* permit = thread.workspace->permit; permit != nullptr && permit->in_parallel_loop)
        return true;
    const auto writes_it = [&](const Term& term) { return term.writes && term.table == &table; };
    for (const LoopLink* lock = thread.loop_lock; lock != nullptr; lock = lock->outer()) {
        if (std::ranges::any_of(lock->terms(), writes_it)) return true;
    }
    return false;
}

Status check_not_read(const LiveStore& live, const Table& table) {
    if (!is_read(live, table)) return {};
    return fail(ErrorCode::busy,
                "cannot add or remove rows of {} while a loop reads it; queue the change in Commands",
                quote(table.schema().name));
}

bool is_in_loop(const LoopLink* innermost) {
    for (const LoopLink* lock = innermost; lock != nullptr; lock = lock->outer()) {
        if (lock->terms().size() != 1 || !lock->terms()[0].table->schema().singleton) return true;
    }
    return false;
}

Status check_idle(const LiveStore& live, std::string_view action) {
    if (!is_in_loop(live.loop_lock)) return {};
    return fail(ErrorCode::busy, "cannot {} inside a loop or callback", action);
}

Result<std::uint32_t> slot_for(const LiveStore& live, const Table& table, Entity entity) {
    if (table.dropped())
        return fail(ErrorCode::not_found, "table {} was dropped", quote(table.schema().name));
    if (table.schema().singleton) {
        if (!entity) return singleton_slot;
        return fail(ErrorCode::invalid, "{} is a singleton, so its row belongs to no entity",
                    quote(table.schema().name));
    }
    if (!live.keys->alive(entity)) return within(table.schema().name, dead(entity));
    return entity.slot();
}

Result<Entity> take_key(Store& store, Shape& shape, Entity key) {
    Keys& keys = store.keys;
    if (!key) {
        KeyPage* page = keys.open_page(shape);
        if (page == nullptr) return out_of_keys(keys, shape.range);
        return keys.take(*page);
    }
    if (key.is_local())
        return fail(ErrorCode::limit,
                    "key {} is in the range of local entities, beyond any WorldOptions::max_entities",
                    key.id());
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

Result<Entity> take_key(LiveStore& live, Shape& shape, Entity key) {
    const std::uint32_t before = live.keys->state(key.slot());
    TABULA_LET(entity, take_key(live.store, shape, key));
    if (live.scopes != 0) live.journal.spawned(entity, key ? before : entity.generation() | KeyPage::dead);
    return entity;
}

Result<Entity> spawn(LiveStore& live, Shape& shape, std::span<Table* const> tables,
                     std::span<const TypedRow> rows, Entity key) {
    if (!key && live.unguarded()) {
        if (const Entity entity = spawn_if_harmless(live, shape, tables, rows)) return entity;
    }
    const auto add = [&]() -> Status {
        for (const Table* table : tables) TABULA_TRY(check_not_read(live, *table));
        TABULA_LET(entity, take_key(live, shape, key));
        key = entity;
        for (std::size_t i = 0; i < tables.size(); ++i)
            live.journal.insert(*tables[i], key.slot(), rows[i].row, false);
        return {};
    };
    TABULA_TRY(live.journal.atomically(add));
    return key;
}

Status set(LiveStore& live, Table& table, Entity entity, void* row, bool gives_back) {
    if (live.unguarded() && set_if_harmless(live, table, entity, row)) return {};
    return live.journal.atomically([&] { return set_in_scope(live, table, entity, row, gives_back); });
}

Status set_in_scope(LiveStore& live, Table& table, Entity entity, void* row, bool gives_back) {
    TABULA_LET(slot, slot_for(live, table, entity));
    if (table.find(slot) != nullptr) {
        live.journal.replace(table, slot, row, gives_back);
        return {};
    }
    TABULA_TRY(check_not_read(live, table));
    live.journal.insert(table, slot, row, gives_back);
    return {};
}

Status remove(LiveStore& live, Table& table, Entity entity) {
    if (live.unguarded() && remove_if_harmless(live, table, entity)) return {};
    if (table.schema().singleton) {
        return fail(ErrorCode::invalid, "the row of the singleton {} cannot be removed",
                    quote(table.schema().name));
    }
    TABULA_TRY(slot_for(live, table, entity).status());
    return live.journal.atomically([&] { return Cascade(live).remove(table, entity); });
}

Status destroy(LiveStore& live, Entity entity) {
    if (live.unguarded() ? destroy_if_harmless(live, entity) : !live.keys->alive(entity)) return {};
    return live.journal.atomically([&] { return Cascade(live).destroy(entity); });
}

Status clear(LiveStore& live, Table& table) {
    if (live.unguarded() && table.rules == nullptr) {
        table.clear();
        return Status();
    }
    const auto remove_all = [&]() -> Status {
        TABULA_TRY(check_not_read(live, table));
        while (table.size() != 0) {
            const std::uint32_t page = table.occupied().next(0);
            TABULA_TRY(Cascade(live).remove(
                table, live.keys->page(page)->entity(table.page(page)->present.first())));
        }
        return {};
    };
    return live.journal.atomically(remove_all);
}

Status check_room(HotState& hot, std::size_t count) {
    if (count <= std::size_t{hot.keys->max_pages()} * page_slots - hot.keys->state_size()) return {};
    return live_store_of(hot).issue<Status>(out_of_keys(*hot.keys, KeyRange::state));
}

Status null_key(HotState& hot) {
    return live_store_of(hot).issue<Status>(fail(ErrorCode::invalid, "the null key cannot be spawned"));
}

Status missing_row(HotState& hot, Entity entity, std::string_view table) {
    LiveStore& live = live_store_of(hot);
    const Table* found = live.store.find(table);
    if (found != nullptr && found->schema().singleton) {
        return live.issue<Status>(
            fail(ErrorCode::not_found, "the singleton {} has not been set", quote(table)));
    }
    if (!live.keys->alive(entity)) return live.issue<Status>(within(table, dead(entity)));
    return live.issue<Status>(fail(ErrorCode::not_found, "entity {} has no row in {}", entity.id(), table));
}

void hand_out_row(HotState& hot, Table& table, std::uint32_t slot) {
    LiveStore& live = live_store_of(hot);
    if (live.scopes != 0) live.journal.remember(table, slot, true);
    table.mark_written(*table.page(page_of(slot)), slot);
    if (table.rules != nullptr)
        thread_state_of(live).workspace->journal.hand_to_loop(*table.rules, RowOrPage::row(slot));
}

void hand_out_rows(LiveStore& live, Table& table, std::uint32_t page, const PageMask& mask) {
    if (live.scopes != 0) {
        mask.each([&](unsigned offset) {
            if (table.page(page)->has(offset)) live.journal.remember(table, page * page_slots + offset, true);
        });
    }
    if (table.rules != nullptr)
        thread_state_of(live).workspace->journal.hand_to_loop(*table.rules, RowOrPage::page(page));
}

void take_rows_back(ThreadState& thread) { thread.workspace->journal.take_back_from_loop(); }

}  // namespace tabula::detail
