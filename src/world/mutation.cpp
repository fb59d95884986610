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

template <class Counts> bool has_row_in(const Keys& keys, std::uint32_t slot, Counts counts) {
    return std::ranges::any_of(keys.page(page_of(slot))->residents, [&](const KeyPage::Resident& resident) {
        return resident.page->has(offset_of(slot)) && counts(*resident.table);
    });
}

/// Removes rows and entities, and whatever their references take with them. It works from a list, so
/// depth is no limit, and a ring ends when it comes back to something that is already gone.
class Cascade {
public:
    explicit Cascade(Core& core) : core_(core), work_(core.cascade_work) { work_.clear(); }

    /// A null table stands for the whole entity.
    Status run(Table* table, Entity entity) {
        changes_state_ = table == nullptr || !table->schema().is_transient();
        work_.push_back({table, entity.slot()});
        for (std::size_t next = 0; next < work_.size(); ++next) {
            const RowId item = work_[next];
            TABULA_TRY(item.table != nullptr ? remove_row(*item.table, item.slot)
                                             : destroy_entity(item.slot));
        }
        return {};
    }

private:
    Status destroy_entity(std::uint32_t slot) {
        KeyPage& page = *core_.keys->page(page_of(slot));
        if (!page.is_alive(offset_of(slot))) return {};
        // Backwards, because a table leaves the list when it loses its last row here.
        for (std::size_t i = page.residents.size(); i-- > 0;)
            TABULA_TRY(remove_row(*page.residents[i].table, slot));
        const Entity entity = page.entity(offset_of(slot));
        core_.journal.release(entity);
        for (const Reference* reference : core_.rulebook.to_entities())
            TABULA_TRY(abandon(*reference, entity));
        return {};
    }

    Status remove_row(Table& table, std::uint32_t slot) {
        if (table.find(slot) == nullptr) return {};
        TABULA_TRY(check_not_read(core_, table));
        for (const Reference* reference :
             table.rules != nullptr ? std::span(table.rules->incoming) : std::span<const Reference*>()) {
            TABULA_TRY(abandon(*reference, core_.keys->entity(slot)));
        }
        core_.journal.remove(table, slot);
        if (table.schema().hidden_key && !outlives_its_row(table, slot)) work_.push_back({nullptr, slot});
        return {};
    }

    /// Where the key is hidden, it was spawned for the row and goes with it, unless it has gained others.
    bool outlives_its_row(const Table& table, std::uint32_t slot) const {
        return table.schema().is_transient()
                   ? has_row_in(*core_.keys, slot, [](const Table&) { return true; })
                   : has_lasting_rows(*core_.keys, slot);
    }

    /// Whether the entity has rows that last, or was spawned for some, which may still be waiting in a
    /// command.
    bool is_of_state(std::uint32_t slot) const {
        const Shape* shape = core_.keys->page(page_of(slot))->shape;
        return (shape != nullptr && !shape->tables.empty()) || has_lasting_rows(*core_.keys, slot);
    }

    /// A transient row neither destroys an entity that has state, nor holds back a change of state for it.
    OnDelete action_for(const Reference& reference, std::uint32_t referrer) const {
        const bool would_reach_state = reference.on_delete == OnDelete::destroy_entity ||
                                       (reference.on_delete == OnDelete::refuse && changes_state_);
        return would_reach_state && reference.owner->table.schema().is_transient() && is_of_state(referrer)
                   ? OnDelete::remove_row
                   : reference.on_delete;
    }

    /// Deals with the rows that refer to an entity, or to its row in the target table, which is going.
    Status abandon(const Reference& reference, Entity target) {
        SlotList& referrers = core_.cascade_referrers;
        referrers.clear();
        const auto add = [&](std::uint32_t slot) { referrers.push_back(slot); };
        if (reference.holds_entity()) {
            each_referrer(reference, target, add);
        } else {
            each_referrer_of_row(reference, target.slot(), add);
        }
        Table& table = reference.owner->table;
        if (!referrers.empty()) TABULA_TRY(check_not_read(core_, table));
        std::ranges::sort(referrers);
        for (const std::uint32_t slot : referrers) {
            switch (action_for(reference, slot)) {
            case OnDelete::refuse: core_.journal.must_check({&table, slot}); break;
            case OnDelete::remove_row: work_.push_back({&table, slot}); break;
            case OnDelete::destroy_entity: work_.push_back({nullptr, slot}); break;
            case OnDelete::set_null:
                core_.journal.remember(table, slot);
                for (const Column* column : reference.columns)
                    TABULA_TRY(write_cell(*column, table.find(slot), {}));
                core_.journal.written(table, slot);
            }
        }
        return {};
    }

    Core& core_;
    std::vector<RowId>& work_;
    bool changes_state_ = false;
};

}  // namespace

bool has_lasting_rows(const Keys& keys, std::uint32_t slot) {
    return has_row_in(keys, slot, [](const Table& table) {
        return !table.schema().is_transient() && table.schema().origin != Origin::leftover;
    });
}

bool is_read(const Strand& strand, const Table& table) {
    for (const Reading* reading = strand.reading; reading != nullptr; reading = reading->outer()) {
        if (std::ranges::find(reading->terms(), &table, &Term::table) != reading->terms().end()) return true;
    }
    return false;
}

Status check_not_read(const Core& core, const Table& table) {
    if (!is_read(core, table)) return {};
    return fail(ErrorCode::busy,
                "cannot add or remove rows of {} while a loop reads it; queue the change in Commands",
                quote(table.schema().name));
}

Status check_idle(const Core& core, std::string_view action) {
    for (const Reading* reading = core.reading; reading != nullptr; reading = reading->outer()) {
        if (reading->terms().size() == 1 && reading->terms()[0].table->schema().singleton) continue;
        return fail(ErrorCode::busy, "cannot {} inside a loop or callback", action);
    }
    return {};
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

Result<Entity> take_key(Core& core, Shape& shape, Entity key) {
    const std::uint32_t before = core.keys->state(key.slot());
    TABULA_LET(entity, take_key(core.store, shape, key));
    if (core.scopes != 0) core.journal.spawned(entity, key ? before : entity.generation() | KeyPage::dead);
    return entity;
}

Result<Entity> spawn(Core& core, Shape& shape, std::span<Table* const> tables, std::span<const TypedRow> rows,
                     Entity key) {
    const auto add = [&]() -> Status {
        for (const Table* table : tables) TABULA_TRY(check_not_read(core, *table));
        TABULA_LET(entity, take_key(core, shape, key));
        key = entity;
        for (std::size_t i = 0; i < tables.size(); ++i)
            core.journal.insert(*tables[i], key.slot(), rows[i].row, false);
        return {};
    };
    TABULA_TRY(core.journal.atomically(add));
    return key;
}

Status set(Core& core, Table& table, Entity entity, void* row, bool lend) {
    if (core.unguarded() && table.rules == nullptr && !table.dropped() && table.uses(*core.keys) &&
        core.keys->alive(entity) && table.find(entity.slot()) == nullptr) {
        return table.insert(entity.slot(), row),
               Status();  // nothing can follow, so there is nothing to journal
    }
    return core.journal.atomically([&]() -> Status {
        TABULA_LET(slot, slot_for(core, table, entity));
        if (table.find(slot) != nullptr) return core.journal.replace(table, slot, row, lend), Status();
        TABULA_TRY(check_not_read(core, table));
        core.journal.insert(table, slot, row, lend);
        return {};
    });
}

Status remove(Core& core, Table& table, Entity entity) {
    if (table.schema().singleton) {
        return fail(ErrorCode::invalid, "the row of the singleton {} cannot be removed",
                    quote(table.schema().name));
    }
    TABULA_TRY(slot_for(core, table, entity).status());
    return core.journal.atomically([&] { return Cascade(core).run(&table, entity); });
}

Status destroy(Core& core, Entity entity) {
    KeyPage* page = core.keys->page(page_of(entity.slot()));
    if (page == nullptr || !page->holds(entity)) return {};
    const auto has_rules = [](const KeyPage::Resident& resident) { return resident.table->rules != nullptr; };
    if (!core.unguarded() || !core.rulebook.to_entities().empty() ||
        (!core.rulebook.all().empty() && std::ranges::any_of(page->residents, has_rules))) {
        return core.journal.atomically([&] { return Cascade(core).run(nullptr, entity); });
    }
    // Nothing can fail or follow, so there is nothing to journal.
    const unsigned offset = offset_of(entity.slot());
    for (std::size_t i = page->residents.size(); i-- > 0;) {
        const KeyPage::Resident resident = page->residents[i];
        if (resident.page->present.has(offset)) resident.table->erase(*resident.page, entity.slot());
    }
    core.keys->release(*page, offset, Keys::successor(entity));
    return {};
}

Status clear(Core& core, Table& table) {
    if (core.unguarded() && table.rules == nullptr) return table.clear(), Status();
    const auto remove_all = [&]() -> Status {
        TABULA_TRY(check_not_read(core, table));
        while (table.size() != 0) {
            const std::uint32_t page = table.occupied().next(0);
            TABULA_TRY(
                Cascade(core).run(&table, core.keys->page(page)->entity(table.page(page)->present.first())));
        }
        return {};
    };
    return core.journal.atomically(remove_all);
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

void lend_row(Front& front, Table& table, std::uint32_t slot) {
    Core& core = core_of(front);
    if (core.scopes != 0) core.journal.remember(table, slot);
    table.page(page_of(slot))->dirty = true;
    if (table.rules != nullptr)
        strand_of(core).workspace->journal.lend_to_loop(*table.rules, RowOrPage::row(slot));
}

void lend_rows(Core& core, Table& table, std::uint32_t page, const PageMask& mask) {
    if (core.scopes != 0) {
        mask.each([&](unsigned offset) {
            if (table.page(page)->has(offset)) core.journal.remember(table, page * page_slots + offset);
        });
    }
    if (table.rules != nullptr)
        strand_of(core).workspace->journal.lend_to_loop(*table.rules, RowOrPage::page(page));
}

void take_rows_back(Strand& strand) { strand.workspace->journal.take_back_from_loop(); }

}  // namespace tabula::detail
