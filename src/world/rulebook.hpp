// Adding and removing indexes and constraints. Each call happens wholly or not at all, and a constraint
// that the rows already break is refused.
#pragma once

#include <memory>
#include <vector>

#include "world/rules.hpp"

namespace tabula::detail {

struct Core;

/// Each constraint in words, sorted.
using ConstraintList = std::vector<std::string>;

class Rulebook {
public:
    explicit Rulebook(Core& core) : core_(core) {}

    /// The table's rules, which are made if it has none.
    Rules& of(Table& table);
    const std::vector<std::unique_ptr<Rules>>& all() const { return rules_; }
    /// References to any live entity.
    const std::vector<const Reference*>& to_entities() const { return to_entities_; }
    bool has_constraints() const { return has_constraints_; }

    /// Of all but the transient tables.
    const std::shared_ptr<const ConstraintList>& constraints();

    /// Null if there is none.
    std::pair<Rules*, const Index*> find_index(std::string_view name) const;

    Result<const Index*> add_index(Table& table, IndexSpec spec);
    Status drop_index(std::string_view name);
    Status add_check(Table& table, std::shared_ptr<Check> check);
    Status add_reference(Table& table, ReferenceSpec spec);

    /// For a table that is being dropped, or has come back.
    std::unique_ptr<Rules> detach(Table& table);
    void attach(std::unique_ptr<Rules> rules);

    /// Makes references follow a table, or one of its columns, to a new name. Call it inside a scope.
    void retarget(const Table& table, const Column* column, const std::string& name);
    /// Finds each reference's target again. Call it when tables or unique indexes have come or gone.
    void relink();
    /// Whether every row of the table keeps its constraints.
    TABULA_API Status check_rows(Table& table) const;

private:
    /// These neither check rows nor tell the journal.
    const Index& enter_index(Rules& rules, IndexSpec spec);
    void remove_index(std::string_view name);
    void link(Reference& reference);

    Core& core_;
    std::vector<std::unique_ptr<Rules>> rules_;
    std::vector<const Reference*> to_entities_;
    bool has_constraints_ = false;
    /// Null until it is asked for.
    std::shared_ptr<const ConstraintList> constraints_;
};

/// "health_team", "position_x_y_spatial" and the like.
std::string default_index_name(const Table& table, const IndexSpec& spec);

}  // namespace tabula::detail
