// SQL's views. A view is kept as its CREATE VIEW statement, and is bound anew wherever it is read.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "sql/bind/renaming.hpp"

namespace tabula::detail {

/// By name in lower case.
struct Views final : Attachment, std::map<std::string, std::shared_ptr<const ParsedStatement>> {
    static const Views& of(const Core& core) {
        static const Views none;
        return core.views != nullptr ? static_cast<const Views&>(*core.views) : none;
    }
    /// Null takes the view away. Call it inside a scope.
    TABULA_API static void set(Core& core, std::string_view name,
                               std::shared_ptr<const ParsedStatement> view);
};

/// The names of the views that can be read now.
std::vector<std::string> readable_views(Core& core);
/// Fails if one of these views cannot be read.
Status check_readable(Core& core, std::span<const std::string> names);

/// Fails if a view names the column. Without it, the name might quietly find another table's.
Status check_unused_by_views(Core& core, std::string_view table, std::string_view column);

/// Call it inside a scope, while the table or column still has its old name.
Status rename_in_views(Core& core, const Renaming& renaming);

}  // namespace tabula::detail
