// Changes that plainly break nothing and that no hook hears of. They cannot fail, and so need no journal.
//
// These are for a world that is `unguarded`. Each either makes its change or, at the least doubt, leaves the
// world alone and says so. The caller then goes through the journal, which also finds the words for an error.
#pragma once

#include <span>

#include "rules/live_store.hpp"

namespace tabula::detail {

/// Whether a new row keeps the rules of its table. `entity` is null for one that is yet to be spawned.
bool keeps_rules(const LiveStore& live, const Rules& rules, Entity entity, KeyRange range,
                 const std::byte* row);

/// Whether `insert_harmlessly` may follow, for an entity that is alive or about to be, and has no row in the
/// table.
inline bool is_harmless_insert(const LiveStore& live, const Table& table, Entity entity, KeyRange range,
                               const void* row) {
    return table.takes_rows_plainly() &&
           (table.rules == nullptr ||
            keeps_rules(live, *table.rules, entity, range, static_cast<const std::byte*>(row)));
}
inline void insert_harmlessly(Table& table, std::uint32_t slot, void* row) {
    std::byte* const cell = table.claim(page_of(slot), offset_of(slot), table.stride());
    table.schema().move(cell, row);
    if (table.rules != nullptr) table.rules->upkeep.add_row(slot, cell);
}

/// Null if it is not harmless.
Entity spawn_if_harmless(LiveStore& live, Shape& shape, std::span<Table* const> tables,
                         std::span<const TypedRow> rows);
bool set_if_harmless(LiveStore& live, Table& table, Entity entity, void* row);
bool remove_if_harmless(const LiveStore& live, Table& table, Entity entity);
bool destroy_if_harmless(LiveStore& live, Entity entity);

}  // namespace tabula::detail
