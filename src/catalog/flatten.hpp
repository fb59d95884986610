// From the members of a C++ struct to the columns of its table.
#pragma once

#include <vector>

#include "catalog/column.hpp"

namespace tabula::detail {

/// A struct or an array gives a column for each of its parts. If that would be more than a table can have,
/// the longest arrays are one column each.
Result<std::vector<Column>> flatten(const MemberType& row);

/// A struct whose declaration leaves members out, and does not say that this is meant.
struct Unlisted {
    std::string_view type;
    std::size_t members;
};

/// Of the row and of the structs in it, to any depth, each once.
std::vector<Unlisted> find_unlisted(const MemberType& row);

/// Whether the row may hold, at any depth, something that no column shows, such as a share in a texture.
bool may_hold_resource(const MemberType& row);

}  // namespace tabula::detail
