// Every checked change to keys and rows. Each happens wholly or not at all, cascades included.
#pragma once

#include <span>

#include "rules/live_store.hpp"

namespace tabula::detail {

/// Whether a running loop or callback holds rows of the table, so that they must stay where they are.
bool is_read(const ThreadState& thread, const Table& table);
/// Whether the calling thread may be inside a loop or callback that can still write rows of the table.
bool may_be_held_for_writing(HotState& hot, const Table& table);
TABULA_API Status check_not_read(const LiveStore& live, const Table& table);
/// Whether the list that starts here has any loop or hook. Holding a singleton does not count.
bool is_in_loop(const LoopLink* innermost);
/// Fails inside one. `action` completes "cannot ...".
TABULA_API Status check_idle(const LiveStore& live, std::string_view action);

/// The slot of a live entity's row in the table, or of a singleton's.
Result<std::uint32_t> slot_for(const LiveStore& live, const Table& table, Entity entity);

/// A new key with no rows yet: `key` itself, or the shape's next if that is null.
TABULA_API Result<Entity> take_key(Store& store, Shape& shape, Entity key);
/// The same in a live world, where an open scope can take it back.
TABULA_API Result<Entity> take_key(LiveStore& live, Shape& shape, Entity key);

/// Moves `rows[i]` into `tables[i]` for a new entity.
Result<Entity> spawn(LiveStore& live, Shape& shape, std::span<Table* const> tables,
                     std::span<const TypedRow> rows, Entity key);
/// Moves `row` into the table, in place of the entity's row if it has one. For `gives_back`, see `Journal`.
TABULA_API Status set(LiveStore& live, Table& table, Entity entity, void* row, bool gives_back = false);
/// The same for a caller that has begun a scope, and rolls it back if this fails.
Status set_in_scope(LiveStore& live, Table& table, Entity entity, void* row, bool gives_back);
TABULA_API Status remove(LiveStore& live, Table& table, Entity entity);
TABULA_API Status destroy(LiveStore& live, Entity entity);
Status clear(LiveStore& live, Table& table);

/// `hand_out_row`, for those of the offsets in a page that have a row.
void hand_out_rows(LiveStore& live, Table& table, std::uint32_t page, const PageMask& mask);
/// Call it when the innermost loop moves on from the rows that it has been handed.
void take_rows_back(ThreadState& thread);

}  // namespace tabula::detail
