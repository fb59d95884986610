// A nested type as text, which is how saves, scripts and SQL declare one: "list(struct Vec2(x float32, y
// float32))". docs/members.md has the grammar.
#pragma once

#include "catalog/nested_type.hpp"

namespace tabula::detail {

/// How deep the text of a type may nest.
inline constexpr std::size_t max_type_depth = 64;
inline constexpr std::size_t max_type_size = std::size_t{1} << 20;

/// The word with which its text starts.
std::string_view keyword_of(const NestedType& type);

/// An adapted type is written as the one that it is held through.
TABULA_API std::string to_string(const NestedType& type);

/// With `is_optional`, the whole is an optional of what the text says.
TABULA_API Result<std::unique_ptr<NestedTypes>> parse_nested_type(std::string_view text, bool is_optional);

/// Whether the text of a type that is more than a scalar can start with this word.
bool starts_nested_type(std::string_view word);

}  // namespace tabula::detail
