#include "change/prefabs.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "change/row_keys.hpp"

namespace tabula::detail {
namespace {

/// Calls `fn` with the slot of each entity that the reference gives to `owner`.
void each_owned(const Keys& keys, const Reference& reference, Entity owner,
                FunctionRef<void(std::uint32_t)> fn) {
    const Table& table = reference.owner->table;
    if (table.schema().singleton) return;  // its row belongs to no entity
    if (reference.owning_end() == OwningEnd::target) return each_referrer(reference, owner, fn);
    const std::byte* const row = table.find(owner.slot());
    if (row == nullptr) return;
    each_cell_key(*reference.columns[0], row, [&](Entity key) {
        if (keys.alive(key)) fn(key.slot());
    });
}

}  // namespace

Table* prefab_table(const Store& store) {
    Table* table = store.find(prefab_table_name);
    if (table == nullptr || table->schema().singleton || table->schema().hidden_key) return nullptr;
    const Column* name = table->schema().find("name");
    return name != nullptr && name->type == ColumnType::text && name->ops->is_direct ? table : nullptr;
}

Status create_prefab_table(LiveStore& live) {
    if (prefab_table(live.store) != nullptr) return {};
    TABULA_LET(schema, make_schema(TableSpec{std::string(prefab_table_name), {{"name", ColumnType::text}}}));
    TABULA_LET(table, live.create(schema));
    return live.rulebook
        .add_index(
            *table,
            {.name = "prefab_name_unique", .unique = true, .columns = {&schema->columns[0]}, .implied = true})
        .status();
}

Entity find_prefab(const LiveStore& live, std::string_view name) {
    const Table* table = prefab_table(live.store);
    if (table == nullptr) return {};
    const std::optional<std::uint32_t> slot =
        first_equal(*table, *table->schema().find("name"), Datum::text(name));
    return slot ? live.keys->entity(*slot) : Entity{};
}

bool is_prefab(const LiveStore& live, Entity entity) {
    const Table* table = prefab_table(live.store);
    return table != nullptr && table->page_with(entity) != nullptr;
}

Result<Entity> find_original(const LiveStore& live, const Value& original) {
    if (original.type() != ValueType::text) {
        if (original.type() == ValueType::integer && live.keys->alive(original.as_entity()))
            return original.as_entity();
        return fail(ErrorCode::dead, "cannot copy {}, which is not a live entity",
                    describe(Datum::of(original)));
    }
    if (const Entity prefab = find_prefab(live, original.view())) return prefab;
    std::vector<std::string_view> names;
    if (const Table* table = prefab_table(live.store)) {
        each_row(*table, [&](std::uint32_t, const std::byte* row) {
            names.push_back(read_plain(*table->schema().find("name"), row).view());
        });
    }
    return fail(ErrorCode::not_found, "no prefab {}{}", quote(abbreviate(original.view())),
                suggest(original.view(), names));
}

void sort_by_slot(std::span<Entity> entities) {
    if (entities.size() > 1)
        std::ranges::sort(entities, [](Entity a, Entity b) { return a.slot() < b.slot(); });
}

std::vector<const Reference*> owning_references(const LiveStore& live) {
    std::vector<const Reference*> owning;
    for (const auto& rules : live.rulebook.all()) {
        for (const Reference& reference : rules->references) {
            if (reference.owning_end() != OwningEnd::none && !rules->table.schema().is_transient())
                owning.push_back(&reference);
        }
    }
    return owning;
}

std::vector<Entity> families_of(const LiveStore& live, std::span<const Entity> heads) {
    const std::vector<const Reference*> owning = owning_references(live);
    if (owning.empty() && heads.size() == 1) return {heads[0]};
    std::vector<Entity> members;
    SlotMap<bool> seen;
    const auto add_family = [&](Entity head, bool only_inactive) {
        if (std::exchange(seen[head.slot()], true)) return;
        const auto add = [&](std::uint32_t slot) {
            if (is_local_slot(slot) != head.is_local()) return;
            if ((!only_inactive || live.inactive->find(slot) != nullptr) && !std::exchange(seen[slot], true))
                members.push_back(live.keys->entity(slot));
        };
        members.push_back(head);
        for (std::size_t next = members.size() - 1; next < members.size(); ++next) {
            const auto known = members.size();
            for (const Reference* reference : owning) each_owned(*live.keys, *reference, members[next], add);
            sort_by_slot(std::span(members).subspan(known));
        }
    };
    // Prefabs come last, or an entity that one of them owns would be taken without its active parts.
    const Table* const prefabs = prefab_table(live.store);
    for (const bool takes_prefabs : {false, true}) {
        for (const Entity head : heads) {
            if ((prefabs != nullptr && prefabs->page_with(head) != nullptr) == takes_prefabs)
                add_family(head, takes_prefabs);
        }
    }
    return members;
}

}  // namespace tabula::detail
