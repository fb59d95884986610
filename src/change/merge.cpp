#include "change/merge.hpp"

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "change/change_set.hpp"
#include "change/merge_tables.hpp"
#include "change/prefabs.hpp"
#include "change/row_keys.hpp"
#include "rules/cascade.hpp"

namespace tabula::detail {
namespace {

/// The live entity that has the row's values in a unique index, or null.
Entity holder_of_values(const Keys& keys, const Index& unique, const std::byte* row) {
    Entity holder;
    IndexValues room;
    unique.each_equal(unique.values_in(row, room), [&](std::uint32_t slot) {
        holder = keys.entity(slot);
        return false;
    });
    return holder;
}

/// Null if the world has no such table, unique index or value.
Entity find_named(const LiveStore& live, const NamedKey& named) {
    const Table* const table = live.store.find(named.table);
    if (table == nullptr || !table->schema().can_construct()) return {};
    const LooseRow row(table->schema());
    std::vector<const Column*> columns;
    for (const auto& [name, value] : named.cells) {
        const Column* const column = columns.emplace_back(table->schema().find(name));
        if (column == nullptr || holds_keys(*table, *column) ||
            !write_cell(*column, row.data(), Datum::of(value)))
            return {};
    }
    for (const auto& index : indexes_of(*table)) {
        if (index->spec.unique && std::ranges::is_permutation(index->spec.columns, columns))
            return holder_of_values(*live.keys, *index, row.data());
    }
    return {};
}

/// Each entity of the part is born, or updates a live one, or is skipped because the world has it already.
class Merger {
public:
    Merger(LiveStore& live, const PartState& part, const MergeOptions& options)
        : live_(live), part_(part), part_keys_(part.store.keys), options_(options) {}

    /// Inside a scope.
    Status run(MergeReport& report) {
        report.notes = part_.notes;
        TABULA_TRY(tables_.find(live_, part_, report.notes));
        TABULA_TRY(match_named_keys(report.notes));
        if (options_.update) TABULA_TRY(match_unique_values());
        if (skipped_.size() != 0) skip_what_prefabs_own(report.notes);
        report.updated = placement_.keys.size();
        report.outside = list_outside_keys();
        for (const Entity key : report.outside)
            placement_.other_keys.add(key, options_.map_outside ? options_.map_outside(key) : Entity{});

        const std::vector<Entity> formerly_owned = list_formerly_owned();
        add_births_and_rows();
        add_removals(formerly_owned);
        TABULA_TRY(apply(live_, changes_, placement_));
        TABULA_LET(mended, act_on_missing_content(report.notes));
        report.keys = mended || report.updated != 0 ? living_entries() : std::move(placement_.keys);
        return {};
    }

private:
    bool is_member(Entity key) const {
        return part_keys_.alive(key) &&
               std::ranges::binary_search(part_.entities, key.slot(), {}, &Entity::slot);
    }
    bool is_skipped(Entity member) const { return skipped_.size() != 0 && skipped_.find(member) != nullptr; }

    /// Null if the world has none by any of these names, which are all of one entity.
    Result<Entity> find_by_any(std::span<const NamedKey* const> names) {
        for (const NamedKey* named : names) {
            if (const Entity own = find_named(live_, *named)) return own;
        }
        const auto has_no_table = [&](const NamedKey* named) {
            return live_.store.find(named->table) == nullptr && !same_name(named->table, prefab_table_name);
        };
        if (part_.file == nullptr || is_member(names[0]->key) || !std::ranges::all_of(names, has_no_table))
            return Entity{};
        return part_.file->stand_in_for(live_, names);
    }

    /// The world's content and prefabs stand for those of the part.
    Status match_named_keys(std::vector<std::string>& notes) {
        std::map<Entity, std::vector<const NamedKey*>> names_of;
        for (const NamedKey& named : part_.named) names_of[named.key].push_back(&named);
        for (const auto& [key, names] : names_of) {
            TABULA_LET(own, find_by_any(names));
            if (!is_member(key)) {
                placement_.other_keys.add(key, own);
                if (!own) missing_.add(key, key);
            } else if (own && options_.update) {
                TABULA_TRY(match(key, own, names[0]->table));
            } else if (own) {
                placement_.other_keys.add(key, own);
                skipped_.add(key, own);
            }
        }
        if (missing_.size() != 0)
            notes.push_back(fmt::format(
                "it knows {} prefabs and content entities that the world does not; keys of them are null",
                missing_.size()));
        return {};
    }

    Status match_unique_values() {
        for (const auto [source, target] : tables_) {
            for (const auto& index : indexes_of(*target)) {
                // A key means another entity here than there.
                const auto has_keys = [&, &table = *target](const Column* column) {
                    return holds_keys(table, *column);
                };
                if (index->spec.unique && std::ranges::none_of(index->spec.columns, has_keys))
                    TABULA_TRY(match_by(*source, *index));
            }
        }
        return {};
    }

    Status match_by(const Table& source, const Index& unique) {
        Status status;
        each_row(source, [&](std::uint32_t slot, const std::byte* row) {
            if (const Entity own = holder_of_values(*live_.keys, unique, row); own && !failed(status))
                status = match(part_keys_.entity(slot), own, source.schema().name);
        });
        return status;
    }

    Status match(Entity member, Entity own, std::string_view table) {
        placement_.keys.add(member, own);
        updated_.add(own, member);
        if (placement_.keys[member] != own)
            return fail(ErrorCode::constraint,
                        "{}: its entity {} has unique values of both entity {} and entity {}", table,
                        member.id(), placement_.keys[member].id(), own.id());
        if (updated_[own] != member)
            return fail(ErrorCode::constraint,
                        "{}: its entities {} and {} both have unique values of entity {}", table,
                        updated_[own].id(), member.id(), own.id());
        return {};
    }

    /// From each entity of the part to those that it owns by this world's references.
    std::multimap<Entity, Entity> list_owners() const {
        std::multimap<Entity, Entity> owned;
        for (const Reference* reference : owning_references(live_)) {
            const auto* const pair = std::ranges::find(tables_, &reference->owner->table, &TablePair::target);
            if (pair == tables_.end()) continue;
            each_row(*pair->source,
                     [&, &column = *reference->columns[0]](std::uint32_t slot, const std::byte* row) {
                         each_cell_key(column, row, [&, holder = part_keys_.entity(slot)](Entity key) {
                             reference->owning_end() == OwningEnd::target ? owned.emplace(key, holder)
                                                                          : owned.emplace(holder, key);
                         });
                     });
        }
        return owned;
    }

    void skip_what_prefabs_own(std::vector<std::string>& notes) {
        notes.push_back(fmt::format(
            "{} of its prefabs and content entities are in the world already, so their rows in the part are "
            "left out; a merge with update takes them",
            skipped_.size()));
        const Table* const inactive = part_.store.find(live_.inactive->schema().name);
        if (inactive == nullptr) return;
        const std::multimap<Entity, Entity> owned = list_owners();
        for (std::size_t next = 0; next < skipped_.size(); ++next) {
            const auto [first, last] = owned.equal_range(skipped_.begin()[next].from);
            for (auto each = first; each != last; ++each) {
                if (inactive->page_with(each->second) != nullptr) skipped_.add(each->second, {});
            }
        }
    }

    std::vector<Entity> list_outside_keys() const {
        // Where every key of the store is an entity that is merged, no list needs to be searched.
        const bool is_plain = part_keys_.size() == part_.entities.size() && skipped_.size() == 0;
        std::vector<Entity> outside;
        const auto consider = [&](Entity key) {
            const bool is_merged = is_plain ? part_keys_.alive(key) : is_member(key) && !is_skipped(key);
            if (!is_merged && placement_.other_keys.find(key) == nullptr) outside.push_back(key);
        };
        for (const TablePair& pair : tables_) {
            if (!holds_keys(*pair.target)) continue;
            each_row(*pair.source, [&](std::uint32_t slot, const std::byte* row) {
                if (!is_skipped(part_keys_.entity(slot))) each_row_key(*pair.target, row, consider);
            });
        }
        std::ranges::sort(outside);
        outside.erase(std::unique(outside.begin(), outside.end()), outside.end());
        return outside;
    }

    /// The part brings all that its entities own, so these have no place any more.
    std::vector<Entity> list_formerly_owned() const {
        std::vector<Entity> owned = families_of(live_, placement_.keys.new_keys());
        std::erase_if(owned, [&](Entity entity) { return updated_.find(entity) != nullptr; });
        sort_by_slot(owned);
        return owned;
    }

    void add_births_and_rows() {
        changes_.reserve(part_.entities.size() + tables_.size());
        placement_.born.reserve(part_.entities.size());
        placement_.keys.reserve(part_.entities.size());
        std::uint32_t page = no_page;
        Shape* shape = nullptr;
        for (const Entity member : part_.entities) {
            if (is_skipped(member) || placement_.keys[member]) continue;
            if (std::exchange(page, page_of(member.slot())) != page_of(member.slot()))
                shape = &live_.keys->shape(part_keys_.page(page)->shape->tables);
            changes_.add_birth(*shape, member);
        }
        for (const auto [source, target] : tables_) {
            if (source->size() != 0) changes_.add(RowsCopied{target, source});
        }
    }

    /// They come after the new rows, so that no cascade follows a reference that the part has changed.
    void add_removals(std::span<const Entity> formerly_owned) {
        for (const auto [member, own] : placement_.keys) {
            for (const auto [source, target] : tables_) {
                if (target->page_with(own) != nullptr && source->page_with(member) == nullptr)
                    changes_.add(RowDeleted{target, own, false});
            }
        }
        for (const Entity entity : formerly_owned) changes_.add(KeyEnded{entity});
    }

    /// The entities whose merged rows, by this reference, are without their content.
    std::vector<Entity> list_without_content(const Table& source, const Reference& reference) const {
        const Table* const content = reference.target;
        const bool is_by_value = !reference.holds_entity() && !reference.waits && content != nullptr &&
                                 content->schema().lifetime == Lifetime::content && content->size() != 0;
        std::vector<Entity> found;
        if (!is_by_value && (!reference.holds_entity() || missing_.size() == 0)) return found;
        each_row(source, [&](std::uint32_t slot, const std::byte* row) {
            bool lacks =
                is_by_value && !is_null_in(reference, row) && !target_of(*live_.keys, reference, row);
            if (!is_by_value)
                each_cell_key(*reference.columns[0], row,
                              [&](Entity key) { lacks = lacks || missing_[key]; });
            if (const Entity own = lacks ? placement_.keys[part_keys_.entity(slot)] : Entity{})
                found.push_back(own);
        });
        return found;
    }

    /// As in a load, a reference to content that the game no longer has takes its action. Returns whether any
    /// did.
    Result<bool> act_on_missing_content(std::vector<std::string>& notes) {
        bool has_acted = false;
        for (const auto [source, target] : tables_) {
            if (target->rules == nullptr || source->size() == 0) continue;
            for (const Reference& reference : target->rules->references) {
                const std::vector<Entity> referrers = list_without_content(*source, reference);
                if (referrers.empty()) continue;
                const std::string what =
                    fmt::format("{} rows of {} refer by {} to content that the world does not have",
                                referrers.size(), target->schema().name, reference.columns[0]->name);
                if (reference.on_delete == OnDelete::refuse) return fail(ErrorCode::constraint, "{}", what);
                for (const Entity referrer : referrers) {
                    if (target->page_with(referrer) != nullptr)
                        TABULA_TRY(Cascade(live_).mend_row(reference, referrer.slot()));
                }
                notes.push_back(what + ", and took their ON DELETE action");
                has_acted = true;
            }
        }
        return has_acted;
    }

    /// Without the entities that a cascade has taken.
    KeyMapper living_entries() const {
        KeyMapper living;
        for (const auto [from, to] : placement_.keys) {
            if (live_.keys->alive(to)) living.add(from, to);
        }
        return living;
    }

    LiveStore& live_;
    const PartState& part_;
    const Keys& part_keys_;
    const MergeOptions& options_;
    TablePairs tables_;
    /// From each live entity that is updated to the part's.
    KeyMapper updated_;
    /// The part's entities that are left out.
    KeyMapper skipped_;
    /// The prefabs and content that the part names, and that the world lacks.
    KeyMapper missing_;
    ChangeSet changes_{ChangeSet::Kind::replacing};
    Placement placement_;
};

}  // namespace

Result<MergeReport> merge_part(LiveStore& live, const PartState& part, const MergeOptions& options) {
    MergeReport report;
    TABULA_TRY(live.journal.atomically([&] { return Merger(live, part, options).run(report); }, true));
    return report;
}

}  // namespace tabula::detail
