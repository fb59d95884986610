// The read-only tables that describe the world itself.
#pragma once

#include <optional>
#include <string>

#include "sql/bind/session.hpp"

namespace tabula::detail {

inline constexpr std::string_view catalog_table_names[] = {
    "tabula_tables",  "tabula_columns", "tabula_indexes",  "tabula_checks", "tabula_references",
    "tabula_systems", "tabula_frames",  "tabula_unlisted", "tabula_breaks"};

/// Nothing if there is no such table.
TABULA_API std::optional<ResultSet> read_catalog_table(Session& session, std::string_view name);

}  // namespace tabula::detail
