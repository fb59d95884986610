#include "save/content.hpp"

#include <deque>
#include <set>
#include <unordered_map>

#include "base/text.hpp"
#include "change/prefabs.hpp"
#include "rules/cascade.hpp"
#include "rules/mutation.hpp"

namespace tabula::detail {
namespace {

std::map<std::string_view, Entity> prefabs_by_name(const Store& store) {
    std::map<std::string_view, Entity> prefabs;
    if (const Table* table = prefab_table(store)) {
        each_row(*table, [&](std::uint32_t slot, const std::byte* row) {
            prefabs.emplace(read_plain(*table->schema().find("name"), row).view(), store.keys.entity(slot));
        });
    }
    return prefabs;
}

class ContentCarrier {
public:
    ContentCarrier(const Core& core, Store& staged, ContentKeys& keys)
        : core_(core), staged_(staged), keys_(keys) {
        for (const auto& [key, entity] : keys) (is_digest(key) ? digested_ : listed_).insert(entity);
    }

    Status run(std::vector<std::string>& notes) {
        std::vector<Table*> tables;
        for (const auto& entry : core_.store.tables()) {
            Table& live = *entry.second;
            if (live.schema().lifetime != Lifetime::content) continue;
            tables.push_back(&live);
            if (live.schema().singleton) continue;
            const UniqueColumns& unique = unique_columns_.emplace_back(unique_columns(live));
            each_row(live, state_pages, [&](std::uint32_t slot, const std::byte* row) {
                content_.add(core_.keys->entity(slot), live.schema(), unique, row);
                tables_of_[core_.keys->entity(slot)].push_back(&live);
            });
        }
        if (tables.empty()) return {};
        const std::map<std::string_view, Entity> prefabs = prefabs_by_name(core_.store);
        for (const auto& [name, entity] : prefabs) content_.add_prefab(entity, name);
        TABULA_TRY(place_content(notes));
        place_prefabs(prefabs);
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

    bool place_on(Entity entity, Entity staged) {
        return staged_.keys.alive(staged) && taken_.insert(staged).second &&
               places_.emplace(entity, staged).second;
    }

    bool place_by(Entity entity, const ContentKey& key) {
        const auto found = keys_.find(key);
        return found != keys_.end() && place_on(entity, found->second);
    }

    /// Of several equal rows, each goes to its own key if it can. Returns how many of each table went
    /// elsewhere.
    std::map<std::string, std::size_t> place_by_digests(std::span<const Entity> entities) {
        std::map<ContentKey, std::set<Entity>> saved;
        for (const auto& [key, entity] : keys_) {
            if (is_digest(key)) saved[without_number(key)].insert(entity);
        }
        const std::vector<ContentKey> digests = content_.digests(entities);
        for (std::size_t i = 0; i < entities.size(); ++i) {
            if (saved[without_number(digests[i])].erase(entities[i]) != 0) place_on(entities[i], entities[i]);
        }
        std::map<std::string, std::size_t> moved;
        for (std::size_t i = 0; i < entities.size(); ++i) {
            std::set<Entity>& equal = saved[without_number(digests[i])];
            if (places_.contains(entities[i]) || equal.empty()) continue;
            if (place_on(entities[i], equal.extract(equal.begin()).value())) ++moved[digests[i].first];
        }
        return moved;
    }

    /// By unique key, or else by digest, or else by its own key. What is left is new.
    Status place_content(std::vector<std::string>& notes) {
        std::vector<Entity> waiting = content_.entities();
        std::erase_if(waiting, [&](Entity entity) {
            return std::ranges::any_of(content_.unique_keys(entity),
                                       [&](const ContentKey& key) { return place_by(entity, key); });
        });
        const std::map<std::string, std::size_t> moved = place_by_digests(waiting);
        std::erase_if(waiting, [&](Entity entity) { return places_.contains(entity); });

        std::map<std::string, std::size_t> guesses;
        std::map<std::uint32_t, bool> changed_pages;
        for (const Entity entity : waiting) {
            if (!stays(entity) || !place_on(entity, entity)) continue;
            const auto [page, is_new] = changed_pages.try_emplace(page_of(entity.slot()));
            if (is_new) page->second = has_other_keys(page->first);
            // A save without digests tells no more than which keys were taken.
            if (digested_.contains(entity) || page->second) ++guesses[tables_of_[entity][0]->schema().name];
        }
        for (const auto& [name, count] : guesses) {
            notes.push_back(fmt::format(
                "{} has changed since the save, and {} rows of it were matched only by their order; "
                "give it a unique key",
                name, count));
        }

        std::erase_if(keys_, [&](const auto& key) { return taken_.contains(key.second); });
        // A row that has moved may rather be another one, which has changed to the values that it had.
        for (const auto& [name, count] : moved) {
            const auto is_unmatched = [&table = name](const auto& key) {
                return key.first.first == table && is_digest(key.first);
            };
            if (std::ranges::none_of(keys_, is_unmatched)) continue;
            notes.push_back(
                fmt::format("{} has changed since the save, and {} rows of it were matched only by "
                            "their values; give it a unique key",
                            name, count));
        }
        for (const Entity entity : waiting) {
            if (places_.contains(entity)) continue;
            TABULA_LET(place, take_key(staged_, staged_.shape(tables_of_[entity]), Entity{}));
            places_.emplace(entity, place);
        }
        return {};
    }

    /// Whether a page that both worlds have holds other entities in the save than in the game.
    bool has_other_keys(std::uint32_t page) const {
        for (unsigned offset = 0; offset < page_slots; ++offset) {
            if (staged_.keys.page(page)->state(offset) != core_.keys->page(page)->state(offset)) return true;
        }
        return false;
    }

    /// A prefab is known by its name.
    void place_prefabs(const std::map<std::string_view, Entity>& live) {
        std::map<std::string_view, Entity> saved = prefabs_by_name(staged_);
        for (const auto& [name, entity] : live) places_.emplace(entity, saved[name]);
    }

    /// Returns how many keys it had to set to null.
    std::size_t copy_rows(const Table& live, Table& table) {
        const Schema& schema = live.schema();
        std::size_t lost = 0;
        each_row(live, state_pages, [&](std::uint32_t slot, const std::byte* original) {
            const LooseRow row(schema, original);
            replace_keys(schema, row.data(), [&](Entity key) {
                const Entity unplaced = stays(key) && !digested_.contains(key) ? key : Entity{};
                const Entity place = places_.try_emplace(key, unplaced).first->second;
                if (!place) ++lost;
                return place;
            });
            table.insert(schema.singleton ? slot : places_[core_.keys->entity(slot)].slot(), row.data());
        });
        return lost;
    }

    const Core& core_;
    Store& staged_;
    ContentKeys& keys_;
    /// The staged entities that the save knows by a unique key, and by a digest.
    std::set<Entity> listed_;
    std::set<Entity> digested_;
    /// The staged entities that content has been put on.
    std::set<Entity> taken_;
    std::deque<UniqueColumns> unique_columns_;
    Content content_;
    std::map<Entity, std::vector<Table*>> tables_of_;
    /// For a live key, the staged one, or null.
    std::unordered_map<Entity, Entity> places_;
};

}  // namespace

Status carry_content(const Core& core, Store& staged, ContentKeys& keys, std::vector<std::string>& notes) {
    return ContentCarrier(core, staged, keys).run(notes);
}

Status bury_content(Core& core, const ContentKeys& keys, std::vector<std::string>& notes) {
    // An empty table has not been read yet, which is no reason to take anything from the player.
    std::map<std::string, std::set<Entity>> gone;
    std::map<std::string, std::size_t> unmatched;
    for (const auto& [key, entity] : keys) {
        const Table* table = core.store.find(key.first);
        if (table == nullptr || table->schema().lifetime != Lifetime::content || table->size() == 0 ||
            !core.keys->alive(entity))
            continue;
        if (is_digest(key)) {
            ++unmatched[key.first];
        } else {
            gone[key.first].insert(entity);
        }
    }
    // Such a row may only have changed, so nothing is taken from the player for it either.
    for (const auto& [name, count] : unmatched) {
        notes.push_back(
            fmt::format("the save knows {} rows of {} that have no unique key and match none of the game's; "
                        "what refers to them finds no row",
                        count, name));
    }
    const auto bury = [&]() -> Status {
        for (const auto& [name, entities] : gone) {
            notes.push_back(
                fmt::format("the save knows {} rows of {} that the game does not", entities.size(), name));
            const Rules* rules = core.store.find(name)->rules;
            for (const Reference* reference :
                 rules != nullptr ? rules->incoming : std::vector<const Reference*>()) {
                if (reference->on_delete == OnDelete::refuse) continue;
                TABULA_LET(count, Cascade(core).mend_dangling(*reference));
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
