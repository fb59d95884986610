// Comparing and hashing nested values, and finding the keys in them. None of it goes through their text.
#pragma once

#include <optional>

#include "catalog/nested_parts.hpp"

namespace tabula::detail {

/// One element of a container, or one key of a map with its value.
struct NestedEntry {
    const void* first;
    const void* second = nullptr;
};

/// Those of a set or a map, in the order of their keys, whatever order the container has. But a multiset or a
/// multimap keeps its own, since only that tells which of two equal keys comes first.
std::vector<NestedEntry> sorted_entries(const NestedType& type, const void* value);
/// Whether two of those have the same key.
bool has_twins(const NestedType& type, std::span<const NestedEntry> sorted);

/// Negative, zero or positive. It is zero only if every scalar has the same bits.
int compare_nested(const NestedType& type, const void* a, const void* b);

/// Part of the checksum, so the result for a given value never changes.
std::uint64_t hash_nested(const NestedType& type, const void* value);

using KeyHash = FunctionRef<std::uint64_t(Entity)>;
/// Of one value, in which each key counts as what `key_hash` gives for it.
TABULA_API std::uint64_t hash_nested(const NestedType& type, const void* value, KeyHash key_hash);

/// Calls `fn` for each key that is not null.
void each_nested_key(const NestedType& type, const void* value, FunctionRef<void(Entity)> fn);
/// As `ColumnOps::replace_keys`.
void replace_nested_keys(const NestedType& type, void* value, KeyReplacement replacement);

}  // namespace tabula::detail
