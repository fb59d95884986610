#include "sqlite/content.hpp"

#include <set>

#include "base/text.hpp"
#include "world/mutation.hpp"
#include "world/prefabs.hpp"

namespace tabula::detail {
namespace {

class ContentCarrier {
public:
    ContentCarrier(const Core& core, Store& staged, ContentKeys& keys)
        : core_(core), staged_(staged), keys_(keys) {
        for (const auto& [key, entity] : keys) listed_.insert(entity);
    }

    Status run(std::vector<std::string>& notes) {
        std::vector<Table*> tables;
        for (const auto& entry : core_.store.tables()) {
            Table& live = *entry.second;
            if (live.schema().lifetime != Lifetime::content) continue;
            tables.push_back(&live);
            if (!live.schema().singleton)
                each_row(live, [&](std::uint32_t slot, const std::byte*) {
                    content_[core_.keys->entity(slot)].push_back(&live);
                });
        }
        if (tables.empty()) return {};
        TABULA_TRY(place_content());
        place_prefabs();
        for (const Table* live : tables) {
            TABULA_LET(table, staged_.add(live->shared_schema()));
            table->clear();  // a singleton's defaults
            if (const std::size_t lost = copy_rows(*live, *table))
                notes.push_back(
                    fmt::format("{} keys in {} are of entities that the save lacks, and are now null", lost,
                                live->schema().name));
        }
        return {};
    }

private:
    /// Whether the save has this key too, for an entity of the same kind that it knows by no other name.
    bool stays(Entity entity) const {
        const std::uint32_t page = page_of(entity.slot());
        return !listed_.contains(entity) && core_.keys->alive(entity) && staged_.keys.alive(entity) &&
               staged_.keys.page(page)->shape->tables == core_.keys->page(page)->shape->tables;
    }

    /// Null if none of the entity's content rows has a unique key that the save lists.
    Entity listed_place(Entity entity, std::span<Table* const> tables) const {
        for (const Table* table : tables) {
            for (const auto& columns : unique_columns(*table)) {
                const auto found = keys_.find(
                    {lower(table->schema().name), unique_key(columns, table->find(entity.slot()))});
                if (found != keys_.end() && staged_.keys.alive(found->second)) return found->second;
            }
        }
        return {};
    }

    Status place_content() {
        std::set<Entity> taken;
        for (const auto& [entity, tables] : content_) {
            const Entity listed = listed_place(entity, tables);
            const Entity place = listed || !stays(entity) ? listed : entity;
            if (place && taken.insert(place).second) places_.emplace(entity, place);
        }
        std::erase_if(keys_, [&](const auto& key) { return taken.contains(key.second); });
        for (const auto& [entity, tables] : content_) {
            if (places_.contains(entity)) continue;
            TABULA_LET(place, take_key(staged_, staged_.shape(tables), Entity{}));
            places_.emplace(entity, place);
        }
        return {};
    }

    /// A prefab is known by its name.
    void place_prefabs() {
        const auto by_name = [](const Store& store) {
            std::map<std::string_view, Entity> prefabs;
            if (const Table* table = prefab_table(store)) {
                each_row(*table, [&](std::uint32_t slot, const std::byte* row) {
                    prefabs.emplace(read_raw(*table->schema().find("name"), row).view(),
                                    store.keys.entity(slot));
                });
            }
            return prefabs;
        };
        std::map<std::string_view, Entity> saved = by_name(staged_);
        for (const auto& [name, entity] : by_name(core_.store)) places_.emplace(entity, saved[name]);
    }

    /// Returns how many keys it had to set to null.
    std::size_t copy_rows(const Table& live, Table& table) {
        const Schema& schema = live.schema();
        std::size_t lost = 0;
        each_row(live, [&](std::uint32_t slot, const std::byte* original) {
            const LooseRow row(schema, original);
            for (const Column& column : schema.columns) {
                const Entity key =
                    column.type == ColumnType::entity ? load<Entity>(original + column.offset) : Entity{};
                if (key && !places_.try_emplace(key, stays(key) ? key : Entity{}).first->second) ++lost;
            }
            remap_entities(schema, row.data(), places_);
            table.insert(schema.singleton ? slot : places_[core_.keys->entity(slot)].slot(), row.data());
        });
        return lost;
    }

    const Core& core_;
    Store& staged_;
    ContentKeys& keys_;
    std::set<Entity> listed_;
    std::map<Entity, std::vector<Table*>> content_;
    /// For a live key, the staged one, or null.
    std::unordered_map<Entity, Entity> places_;
};

/// Returns how many rows it acted on.
Result<std::size_t> abandon_dangling(Core& core, const Reference& reference) {
    Table& table = reference.owner->table;
    std::vector<Entity> dangling;
    each_row(table, [&](std::uint32_t slot, const std::byte* row) {
        if (!is_null_in(reference, row) && !target_of(*core.keys, reference, row))
            dangling.push_back(core.keys->entity(slot));
    });
    for (const Entity entity : dangling) {
        if (table.page_with(entity) == nullptr) continue;  // a cascade came first
        if (reference.on_delete != OnDelete::set_null) {
            TABULA_TRY(reference.on_delete == OnDelete::remove_row ? remove(core, table, entity)
                                                                   : destroy(core, entity));
            continue;
        }
        core.journal.remember(table, entity.slot());
        for (const Column* column : reference.columns)
            TABULA_TRY(write_cell(*column, table.find(entity.slot()), {}));
        core.journal.written(table, entity.slot());
    }
    return dangling.size();
}

}  // namespace

Status carry_content(const Core& core, Store& staged, ContentKeys& keys, std::vector<std::string>& notes) {
    return ContentCarrier(core, staged, keys).run(notes);
}

Status bury_content(Core& core, const ContentKeys& keys, std::vector<std::string>& notes) {
    // An empty table has not been read yet, which is no reason to take anything from the player.
    std::map<std::string, std::set<Entity>> gone;
    for (const auto& [key, entity] : keys) {
        const Table* table = core.store.find(key.first);
        if (table != nullptr && table->schema().lifetime == Lifetime::content && table->size() != 0 &&
            core.keys->alive(entity))
            gone[key.first].insert(entity);
    }
    const auto bury = [&]() -> Status {
        for (const auto& [name, entities] : gone) {
            notes.push_back(
                fmt::format("the save knows {} rows of {} that the game does not", entities.size(), name));
            const Rules* rules = core.store.find(name)->rules;
            for (const Reference* reference :
                 rules != nullptr ? rules->incoming : std::vector<const Reference*>()) {
                TABULA_LET(count, reference->on_delete != OnDelete::refuse
                                      ? abandon_dangling(core, *reference)
                                      : std::size_t{0});
                if (count != 0)
                    notes.push_back(
                        fmt::format("{} rows of {} referred to them, and took their ON DELETE action", count,
                                    reference->owner->table.schema().name));
            }
            for (const Entity entity : entities) {
                if (core.keys->alive(entity) && !has_lasting_rows(*core.keys, entity.slot()))
                    TABULA_TRY(destroy(core, entity));
            }
        }
        return {};
    };
    return core.journal.atomically(bury, true);
}

}  // namespace tabula::detail
