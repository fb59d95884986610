// Tables and their rules, written as the SQL that would make them.
#pragma once

#include <string>
#include <vector>

#include "sql/bind/session.hpp"

namespace tabula::detail {

/// What CREATE TABLE calls each `ColumnType` but `nested`.
inline constexpr std::string_view sql_type_names[] = {
    "BOOL8",  "SINT8",   "INT16", "INT32",  "INTEGER", "UINT8", "UINT16",  "UINT32",
    "UINT64", "FLOAT32", "REAL",  "ENTITY", "TEXT",    "BYTES", "NUMERIC", "ANY"};

/// That of the column `rowid` of an imported table, which `SELECT *` leaves out.
inline constexpr std::string_view hidden_rowid_type = "INTEGER HIDDEN";

/// A name, quoted if it has to be.
TABULA_API std::string sql_name(std::string_view name);
/// "x, y"
TABULA_API std::string name_list(std::span<const Column* const> columns,
                                 std::string (*spell)(std::string_view) = sql_name);

/// The query as which the condition of a CHECK is bound. The condition follows `check_query_start`.
std::string check_as_query(std::string_view table, std::string_view condition);
inline constexpr std::string_view check_query_start = "SELECT (";

/// The statements that would make the table and its indexes.
std::string definition_of(const Table& table);

/// A reference's ON DELETE, ON UPDATE and DEFERRABLE, as far as SQLite has them, each after a space.
TABULA_API std::string sqlite_clauses_of(const Reference& reference);

enum class Audience : std::uint8_t {
    people,
    /// Conditions from C++ are left out, since they would not parse.
    program,
    /// The same, and a constraint that was declared with a column says so.
    save,
};

/// "CREATE TABLE ...", with its constraints. `name` is what follows those two words.
std::string create_statement(const Table& table, std::string_view name, Audience audience);
/// The same for an index.
std::string create_statement(const Table& table, const IndexSpec& index, std::string_view name);

/// The statements that would give a bare table its indexes and constraints.
TABULA_API std::vector<std::string> rules_of(const Table& table, Audience audience);

}  // namespace tabula::detail
