// The read-only tables that describe the world itself.
#pragma once

#include <optional>
#include <string>

#include "world/core.hpp"

namespace tabula::detail {

inline constexpr std::string_view catalog_table_names[] = {
    "tabula_tables", "tabula_columns", "tabula_indexes", "tabula_systems", "tabula_frames"};

/// What CREATE TABLE calls each `ColumnType`.
inline constexpr std::string_view sql_type_names[] = {
    "BOOL8",  "SINT8",   "INT16", "INT32",  "INTEGER", "UINT8", "UINT16",  "UINT32",
    "UINT64", "FLOAT32", "REAL",  "ENTITY", "TEXT",    "BYTES", "NUMERIC", "ANY"};

/// Nothing if there is no such table.
std::optional<ResultSet> read_catalog_table(Core& core, std::string_view name);

/// The statements that would make the table and its indexes.
std::string definition_of(const Table& table);

/// A name, quoted if it has to be.
std::string sql_name(std::string_view name);

}  // namespace tabula::detail
