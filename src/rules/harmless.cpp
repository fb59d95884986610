#include "rules/harmless.hpp"

#include <algorithm>

namespace tabula::detail {
namespace {

bool may_be_referred_to(const Reference& reference, Entity entity) {
    if (reference.holds_entity()) return reference.index->may_hold(entity);
    bool found = false;
    each_referrer_of_row(reference, entity.slot(), [&](std::uint32_t) { found = true; });
    return found;
}

bool may_close_a_ring(const Reference& reference, Entity child, Entity parent) {
    constexpr unsigned most_steps = 64;
    if (parent == child) return true;
    if (!child || !may_be_referred_to(reference, child)) return false;
    for (unsigned step = 0; step < most_steps && parent != child; ++step) {
        const std::byte* row = reference.owner->table.find(parent.slot());
        parent = row != nullptr ? key_in(*reference.columns[0], row) : Entity{};
        if (!parent) return false;
    }
    return true;
}

bool keeps_reference(const Keys& keys, const Reference& reference, Entity entity, bool is_state,
                     const std::byte* row) {
    if (!reference.target_table.empty()) {
        if (is_null_in(reference, row)) return true;
        if (reference.acyclic || reference.target == &reference.owner->table) return false;
        const std::optional<std::uint32_t> target = target_of(keys, reference, row);
        return target ? !(is_state && is_local_slot(*target))
                      : reference.waits && reference.target_index != nullptr;
    }
    if (reference.is_nested()) return !first_wrong_key(keys, reference, is_state, row);
    const Entity target = key_in(*reference.columns[0], row);
    return !target || (keys.alive(target) && !(is_state && target.is_local()) &&
                       !(reference.acyclic && may_close_a_ring(reference, entity, target)));
}

/// `changes(columns)` tells whether the row brings new values for any of them.
template <class Changes>
bool keeps_constraints(const Keys& keys, const Rules& rules, Entity entity, KeyRange range,
                       const std::byte* row, Changes changes) {
    if (!rules.checks.empty()) return false;
    const bool is_transient = rules.table.schema().is_transient();
    for (const auto& index : rules.upkeep.indexes()) {
        if (!index->spec.unique || !changes(index->spec.columns)) continue;
        if ((range == KeyRange::local && !is_transient) || !index->equal_to_row(row).empty()) return false;
    }
    const bool is_state = range == KeyRange::state && !is_transient;
    for (const Reference& reference : rules.references) {
        if (changes(reference.columns) && !keeps_reference(keys, reference, entity, is_state, row))
            return false;
    }
    return true;
}

bool is_harmless_replacement(const Keys& keys, const Rules& rules, Entity entity, const std::byte* old,
                             const std::byte* row) {
    const auto changes = [&](std::span<const Column* const> columns) {
        return !std::ranges::all_of(columns,
                                    [&](const Column* column) { return same_cell(*column, old, row); });
    };
    const auto loses_target = [&](const Reference* reference) { return changes(reference->targets); };
    return !rules.has_hook(HookKind::replace) && std::ranges::none_of(rules.incoming, loses_target) &&
           keeps_constraints(keys, rules, entity, range_of(entity), row, changes);
}

bool is_harmless_removal(const Rules& rules, Entity entity) {
    return !rules.has_hooks() && std::ranges::none_of(rules.incoming, [&](const Reference* reference) {
        return may_be_referred_to(*reference, entity);
    });
}

TABULA_INLINE void remove_harmlessly(Table& table, Page& page, std::uint32_t slot) {
    if (table.rules != nullptr) table.rules->upkeep.remove_row(slot);
    table.erase(page, slot);
}

}  // namespace

/// A hook of any kind counts, since a row that comes and goes in one scope must fire neither.
bool keeps_rules(const LiveStore& live, const Rules& rules, Entity entity, KeyRange range,
                 const std::byte* row) {
    return !rules.has_hooks() &&
           keeps_constraints(*live.keys, rules, entity, range, row, [](const auto&) { return true; });
}

Entity spawn_if_harmless(LiveStore& live, Shape& shape, std::span<Table* const> tables,
                         std::span<const TypedRow> rows) {
    for (std::size_t i = 0; i < tables.size(); ++i) {
        if (!is_harmless_insert(live, *tables[i], Entity{}, shape.range, rows[i].row)) return {};
    }
    KeyPage* const page = shape.open != nullptr ? shape.open : live.keys->open_page(shape);
    if (page == nullptr) return {};
    const Entity entity = live.keys->take(*page);
    for (std::size_t i = 0; i < tables.size(); ++i) insert_harmlessly(*tables[i], entity.slot(), rows[i].row);
    return entity;
}

bool set_if_harmless(LiveStore& live, Table& table, Entity entity, void* row) {
    Page* const page = table.page_with(entity);
    if (page == nullptr) {
        if (!live.keys->alive(entity)) return false;
        if (table.boxed() && table.rules == nullptr && table.uses(*live.keys) && !table.dropped()) {
            table.insert(entity.slot(), row);  // if its move throws, nothing has changed
            return true;
        }
        if (!is_harmless_insert(live, table, entity, range_of(entity), row)) return false;
        insert_harmlessly(table, entity.slot(), row);
        return true;
    }
    if (!table.takes_rows_plainly()) return false;
    std::byte* const old = table.row(*page, offset_of(entity.slot()));
    if (table.rules != nullptr &&
        !is_harmless_replacement(*live.keys, *table.rules, entity, old, static_cast<const std::byte*>(row)))
        return false;
    table.mark_written(*page, entity.slot());
    table.schema().assign(old, row);
    if (table.rules != nullptr) table.rules->upkeep.update_row(entity.slot(), old);
    return true;
}

bool remove_if_harmless(const LiveStore& live, Table& table, Entity entity) {
    if (!table.uses(*live.keys) || table.dropped()) return false;
    Page* const page = table.page_with(entity);
    if (page == nullptr) return live.keys->alive(entity);
    if (table.schema().hidden_key || (table.rules != nullptr && !is_harmless_removal(*table.rules, entity)))
        return false;
    remove_harmlessly(table, *page, entity.slot());
    return true;
}

bool destroy_if_harmless(LiveStore& live, Entity entity) {
    KeyPage* const page = live.keys->page(page_of(entity.slot()));
    if (page == nullptr || !page->holds(entity)) return true;
    const unsigned offset = offset_of(entity.slot());
    for (const Reference* reference : live.rulebook.to_entities()) {
        if (reference->index->may_hold(entity)) return false;
    }
    if (live.rulebook.guards_removals()) {
        for (const auto [table, rows] : page->residents) {
            if (table->rules != nullptr && rows->has(offset) && !is_harmless_removal(*table->rules, entity))
                return false;
        }
    }
    // Backwards, because a table leaves the list when it loses its last row here.
    for (std::size_t i = page->residents.size(); i-- > 0;) {
        const auto [table, rows] = page->residents[i];
        if (rows->has(offset)) remove_harmlessly(*table, *rows, entity.slot());
    }
    live.keys->release(*page, offset, Keys::successor(entity));
    return true;
}

}  // namespace tabula::detail
