// Nested values as JSON, which is how SQL and saves show them. docs/members.md has the form of each type.
#pragma once

#include <set>
#include <string>

#include "base/json.hpp"
#include "catalog/nested_parts.hpp"

namespace tabula::detail {

/// How JSON from another version of a game differs from the type. Each is a path as a patch takes it.
struct JsonDrift {
    /// Members that the type lacks, and that were left out.
    std::set<std::string> unknown;
    /// Members and elements that the JSON lacks, and that took their defaults.
    std::set<std::string> missing;
};

/// Equal values give equal text.
void append_json(std::string& json, const NestedType& type, const void* value);

/// Bytes as they stand in JSON. Nothing unless each is two hex digits.
TABULA_API std::optional<Datum> from_hex(std::string_view digits, Arena& arena);

/// Writes the start of a fixed array of bytes, as an older save has it. False unless it is one, and longer.
TABULA_API bool write_short_blob(const NestedType& type, void* value, Datum bytes);

/// `value` must be new. Without `drift`, an unknown member or a short array is an error, which names its
/// place.
Status read_json(JsonValue json, const NestedType& type, void* value, JsonDrift* drift);

}  // namespace tabula::detail
