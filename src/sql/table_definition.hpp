// A run-time table with its indexes and constraints, all by name, as CREATE TABLE and ALTER TABLE see it.
#pragma once

#include <string>
#include <vector>

#include "sql/statement_ast.hpp"
#include "world/core.hpp"

namespace tabula::detail {

struct TableDefinition {
    /// The `columns` of each spec are empty; `names` stands for them.
    template <class Spec> struct ByName {
        Spec spec;
        std::vector<std::string> names;
    };

    TableSpec table;
    std::vector<ByName<IndexSpec>> indexes = {};
    std::vector<ByName<ReferenceSpec>> references = {};
    std::vector<std::string> checks = {};

    static TableDefinition of(const Table& table);

    /// `defaults` has a value for each column.
    Status add(const ParsedColumns& parsed, std::span<const Value> defaults);
    void rename_column(const std::string& from, const std::string& to);
    Status drop_column(const std::string& name);

    /// Gives a table that was made from `table` its indexes and constraints.
    Status apply_rules(Core& core, Table& made) const;
};

Result<std::vector<const Column*>> find_columns(const Table& table, std::span<const std::string> names);
std::vector<std::string> texts_of(std::span<const Name> names);

}  // namespace tabula::detail
