// Everything that a save needs from its world, so that any thread can write it.
#pragma once

#include "save/save_format.hpp"
#include "storage/frozen.hpp"

namespace tabula::detail {

struct PlannedTable {
    const FrozenTable* rows;
    /// Saved columns that the game does not know, or null.
    const FrozenTable* leftovers = nullptr;
    /// The table's own and then those, each with its default.
    std::vector<Column> columns = {};
    std::vector<IndexSpec> indexes = {};
    /// As SQLite would declare them.
    std::vector<std::string> foreign_keys = {};
    /// Whether a reference has a clause that format 1 does not, such as WAITS or ON UPDATE.
    bool has_new_reference = false;
};

struct PlannedRule {
    std::string statement;
    /// Of the table that it is on. A view has none.
    std::optional<std::size_t> rows = {};
};

struct SavePlan {
    static Result<SavePlan> of(Core& core, const SaveOptions& options);

    /// The rest points into it.
    FrozenStore store;
    std::vector<PlannedTable> tables = {};
    std::vector<PlannedRule> rules = {};
    std::vector<std::pair<const FrozenTable*, UniqueColumns>> content = {};
    /// Null if the world has none.
    const FrozenTable* prefabs = nullptr;
    /// Content that the save must list, and whose rows are not among those above.
    ContentKeys other_content = {};
    /// The state that is written for each slot that an edit keeps. The edit does not last into a load.
    std::map<std::uint32_t, std::uint32_t> freed_slots = {};
    unsigned patch = 0;
    bool is_part = false;
};

/// Fills an empty database.
Status write_save(const SavePlan& plan, const SaveOptions& options, Database& database);

}  // namespace tabula::detail
