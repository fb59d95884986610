// Carries out the lookups that the planner has listed, once their values are known.
#pragma once

#include "expr/context.hpp"
#include "plan/access.hpp"

namespace tabula::detail {

/// The entity that has this value as its key, or else the null one.
inline Entity entity_named_by(Datum key) {
    if (key.type == ValueType::real) key = prefer_number(key);
    return key.type == ValueType::integer ? Entity::from_id(key.as.integer) : Entity{};
}

/// Whether the index has the values that the lookup's conditions read. Inside a writing loop that takes time
/// to tell, but only once in a run.
bool can_use(const Table& table, const Lookup& lookup, Context& context);

/// Appends the candidates, given a value for each of the lookup's operands. Returns false if they are more
/// than `most`, or if the index cannot tell: it is behind a running loop, or is a hash and is asked for NULL.
bool search(const Table& table, const Lookup& lookup, std::span<const Datum> values, Context& context,
            std::size_t most, SlotList& slots);

/// The same for a path whose values read no row. `slots` is emptied first, and may hold a slot twice.
bool search(const AccessPath& path, Context& context, std::size_t most, SlotList& slots);

/// The part of the index that an ordered path goes through. The index must be current.
OrderedIndex::Range range_of(const OrderedPath& path, Context& context);

/// Whether every candidate of the path is sure to pass this test, whose value is `value`.
bool answers_exactly(const AccessPath& path, const ColumnTest& test, Datum value);

}  // namespace tabula::detail
