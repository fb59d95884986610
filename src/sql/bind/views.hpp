// SQL's views. A view is kept as its CREATE VIEW statement, and is bound anew wherever it is read.
#pragma once

#include <string>
#include <vector>

#include "sql/bind/renaming.hpp"

namespace tabula::detail {

/// Null takes the view away. Call it inside a scope.
TABULA_API void set_view(LiveStore& live, std::string_view name, Views::View view);

/// The names of the views that can be read now.
std::vector<std::string> readable_views(Session& session);
/// Fails if one of these views cannot be read.
Status check_readable(Session& session, std::span<const std::string> names);

/// Fails if a view names the column. Without it, the name might quietly find another table's.
Status check_unused_by_views(Session& session, std::string_view table, std::string_view column);

/// Call it inside a scope, while the table or column still has its old name.
Status rename_in_views(Session& session, const Renaming& renaming);

}  // namespace tabula::detail
