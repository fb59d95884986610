#pragma once

#include <span>
#include <string>

#include "sql/bind/session.hpp"
#include "sqlite/database.hpp"

namespace tabula::detail {

struct FileRules {
    std::vector<std::string> statements = {};
    /// For a save, the rules of tables that the game defines are passed over, and rows must keep the rest.
    bool of_save = false;
    /// If so, a reference may point outside it.
    bool of_part = false;
    /// Those that need a table, a function or a target which the world lacks. Those that pass a limit of this
    /// build are there too, under an empty name.
    DormantRules dormant = {};
    /// If it is not empty, the rules of all other tables are passed over.
    std::span<Table* const> only = {};
};

/// Adds the indexes, constraints and views that came with a file, inside a scope. No other kind of statement
/// is run. One that cannot be added gets a note.
Status add_file_rules(Session& session, FileRules& rules, Allowance& allowance,
                      std::vector<std::string>& notes);

}  // namespace tabula::detail
