// A run-time table with its indexes and constraints, all by name, as CREATE TABLE and ALTER TABLE see it.
#pragma once

#include <string>
#include <vector>

#include "sql/bind/renaming.hpp"
#include "sql/bind/session.hpp"

namespace tabula::detail {

struct TableDefinition {
    /// The `columns` of each spec are empty; `names` stands for them.
    template <class Spec> struct ByName {
        Spec spec;
        std::vector<std::string> names;
    };

    struct Condition {
        std::string text;
        /// As in `Check`.
        std::string declared_with;
    };

    TableSpec table;
    std::vector<ByName<IndexSpec>> indexes = {};
    std::vector<ByName<ReferenceSpec>> references = {};
    std::vector<Condition> checks = {};

    static TableDefinition of(const Table& table);

    /// `defaults` has a value for each column.
    Status add(const ParsedColumns& parsed, std::span<const Value> defaults);
    /// For these two, the world must still have the table as it was.
    void rename(Session& session, const Renaming& renaming);
    /// The constraints in the column's own definition go with it. It fails if another rule needs the column.
    Status drop_column(Session& session, const std::string& name);

    /// Gives a table that was made from `table` its indexes and constraints.
    Status apply_rules(Session& session, Table& made) const;
};

Result<std::vector<const Column*>> find_columns(const Table& table, std::span<const std::string> names);
std::vector<std::string> texts_of(std::span<const Name> names);

}  // namespace tabula::detail
