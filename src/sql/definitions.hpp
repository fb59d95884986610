// Tables and their rules, written as the SQL that would make them.
#pragma once

#include <string>
#include <vector>

#include "world/core.hpp"

namespace tabula::detail {

/// What CREATE TABLE calls each `ColumnType`.
inline constexpr std::string_view sql_type_names[] = {
    "BOOL8",  "SINT8",   "INT16", "INT32",  "INTEGER", "UINT8", "UINT16",  "UINT32",
    "UINT64", "FLOAT32", "REAL",  "ENTITY", "TEXT",    "BYTES", "NUMERIC", "ANY"};

/// A name, quoted if it has to be.
std::string sql_name(std::string_view name);
/// "x, y"
std::string name_list(std::span<const Column* const> columns,
                      std::string (*spell)(std::string_view) = sql_name);

/// The statements that would make the table and its indexes.
std::string definition_of(const Table& table);

/// The statements that would give a bare table its indexes and constraints, but for conditions from C++.
std::vector<std::string> rules_of(const Table& table);

}  // namespace tabula::detail
