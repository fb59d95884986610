// What a save declares beyond its rows. Patches run on bare tables that take any value, so this follows their
// changes by name, and gives the declarations back afterwards.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "save/json_rename.hpp"
#include "sql/bind/renaming.hpp"
#include "world/core.hpp"

namespace tabula::detail {

class SavedSchema {
public:
    SavedSchema() = default;
    SavedSchema(std::span<const TableSpec> tables, std::vector<std::string> rules);

    /// `core` has the save's tables, still with the old name.
    void rename(Core& core, const Renaming& renaming);
    void rename_enumerator(const std::string& table, const std::string& column, const std::string& from,
                           const std::string& to);
    Status rename_inside(const std::string& table, const std::string& column, const JsonRename& rename);
    void drop_column(const std::string& table, const std::string& column);
    /// Returns whether the save had a view or an index of this name.
    bool drop(const ParsedDrop& dropped);

    /// As the save had it, but for its name. Null if a patch added it.
    const ColumnSpec* find(const std::string& table, const std::string& column) const;
    /// Its indexes, constraints and views.
    const std::vector<std::string>& rules() const { return rules_; }
    /// Those that went with a table of this name.
    std::vector<std::string> rules_of_dropped(const std::string& table) const;
    /// Those that name a column and have this text in quotes.
    std::vector<std::string> rules_with_text(const std::string& column, const std::string& text) const;

private:
    std::size_t erase_rules(FunctionRef<bool(const ParsedStatement&)> goes);

    /// By the names of the table and the column, in lower case.
    std::map<std::string, std::map<std::string, ColumnSpec>> columns_;
    std::vector<std::string> rules_;
    std::map<std::string, std::vector<std::string>> rules_of_dropped_;
};

}  // namespace tabula::detail
