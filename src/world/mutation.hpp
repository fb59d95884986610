// Every checked change to keys and rows. Each happens wholly or not at all.
#pragma once

#include <span>

#include "world/core.hpp"

namespace tabula::detail {

/// Fails if a running loop reads the table, so that its rows must stay where they are.
Status check_not_read(const Core& core, const Table& table);
/// Fails inside any loop. `action` completes "cannot ...".
Status check_idle(const Core& core, std::string_view action);

/// The slot of a live entity's row in the table, or of a singleton's.
Result<std::uint32_t> slot_for(const Core& core, const Table& table, Entity entity);

/// A new key with no rows yet: `key` itself, or the shape's next if that is null.
Result<Entity> take_key(Store& store, Shape& shape, Entity key);

/// Moves `rows[i]` into `tables[i]` for a new entity.
Result<Entity> spawn(Core& core, Shape& shape, std::span<Table* const> tables, std::span<const TypedRow> rows,
                     Entity key);
/// Moves `row` into the table, in place of the entity's row if it has one.
Status set(Core& core, Table& table, Entity entity, void* row);
Status remove(Core& core, Table& table, Entity entity);
Status destroy(Core& core, Entity entity);

}  // namespace tabula::detail
