#include "change/merge.hpp"

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "change/change_set.hpp"
#include "change/prefabs.hpp"
#include "change/row_keys.hpp"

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
        TABULA_TRY(pair_tables(report.notes));
        TABULA_TRY(match_named_keys());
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
        report.keys = std::move(placement_.keys);
        return {};
    }

private:
    struct TablePair {
        const Table* source;
        Table* target;
    };

    Result<Table*> create_like(const Table& source) {
        if (source.schema().cpp != nullptr) return live_.resolve(*source.schema().cpp);
        if (&source != prefab_table(part_.store)) return live_.create(source.shared_schema());
        TABULA_TRY(create_prefab_table(live_));
        return prefab_table(live_.store);
    }

    Status pair_tables(std::vector<std::string>& notes) {
        std::vector<Table*> created;
        for (const auto& [name, source] : part_.store.tables()) {
            const Schema& schema = source->schema();
            Table* target = live_.store.find(name);
            // A file's empty table may be the target of another's reference.
            if (target == nullptr &&
                (source->size() != 0 || (schema.origin == Origin::save && part_.add_rules))) {
                if (live_.store.views.all().contains(name))
                    return fail(ErrorCode::exists, "its table {} has the name of a view", quote(name));
                TABULA_LET(made, create_like(*source));
                target = created.emplace_back(made);
            }
            if (target != nullptr && target->schema().has_layout_of(schema)) {
                tables_.push_back({source.get(), target});
            } else if (source->size() != 0 && schema.origin == Origin::leftover) {
                notes.push_back(
                    fmt::format("{} keeps other unknown columns already, so the part's are left out",
                                schema.name.substr(leftover_prefix.size())));
            } else if (source->size() != 0) {
                return fail(ErrorCode::mismatch,
                            "table {} is declared otherwise in this world than in the part",
                            quote(schema.name));
            }
        }
        return part_.add_rules && !created.empty() ? part_.add_rules(live_, created, notes) : Status();
    }

    bool is_member(Entity key) const {
        return part_keys_.alive(key) &&
               std::ranges::binary_search(part_.entities, key.slot(), {}, &Entity::slot);
    }
    bool is_skipped(Entity member) const { return skipped_.size() != 0 && skipped_.find(member) != nullptr; }

    /// The world's content and prefabs stand for those of the part.
    Status match_named_keys() {
        for (const NamedKey& named : part_.named) {
            const Entity own = find_named(live_, named);
            if (!own) continue;
            if (is_member(named.key) && options_.update) {
                TABULA_TRY(match(named.key, own, named.table));
                continue;
            }
            placement_.other_keys.add(named.key, own);
            if (is_member(named.key)) skipped_.add(named.key, own);
        }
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
            const auto pair = std::ranges::find(tables_, &reference->owner->table, &TablePair::target);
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
            "{} of its prefabs and content entities are in the world already, and stay as they are",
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
        std::vector<Entity> owned = families_of(live_, placement_.keys.entities());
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

    LiveStore& live_;
    const PartState& part_;
    const Keys& part_keys_;
    const MergeOptions& options_;
    std::vector<TablePair> tables_;
    /// From each live entity that is updated to the part's.
    KeyRemap updated_;
    /// The part's entities that are left out.
    KeyRemap skipped_;
    ChangeSet changes_;
    Placement placement_;
};

}  // namespace

Result<MergeReport> merge_part(LiveStore& live, const PartState& part, const MergeOptions& options) {
    MergeReport report;
    TABULA_TRY(live.journal.atomically([&] { return Merger(live, part, options).run(report); }, true));
    return report;
}

}  // namespace tabula::detail
