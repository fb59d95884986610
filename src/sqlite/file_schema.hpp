// What SQLite itself says about the tables of a file.
#pragma once

#include <string>
#include <vector>

#include <tabula/schema.hpp>

#include "sqlite/database.hpp"

namespace tabula::detail {

struct FileColumn {
    std::string name;
    std::string declared_type;
    bool not_null = false;
    /// As SQL.
    std::string default_value = {};
    /// Its place in the primary key from 1, or 0.
    std::int64_t key_place = 0;
};

/// The ordinary tables, by name. Views and virtual tables get a note.
Result<std::vector<std::string>> list_tables(Database& database, std::vector<std::string>& notes);
/// A generated column that needs a function of the file's own program gets a note.
Result<std::vector<FileColumn>> list_columns(Database& database, const std::string& table,
                                             std::vector<std::string>& notes);

/// For each column, the declared type if every value has it, and otherwise one that keeps each as it is.
Result<std::vector<ColumnSpec>> infer_columns(Database& database, const std::string& table,
                                              std::span<const FileColumn> columns);

/// Statements that give an imported table the file's keys, indexes and references. `rowid` says that it has
/// gained that column.
Result<std::vector<std::string>> list_rules(Database& database, const std::string& table, bool rowid,
                                            FunctionRef<std::string(const std::string&)> imported_name);

}  // namespace tabula::detail
