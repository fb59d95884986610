// Adding and removing indexes and constraints. Each call happens wholly or not at all, and a constraint
// that the rows already break is refused. A call costs in proportion to its own table, however many others
// and however many rules there are.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <vector>

#include "rules/reference_links.hpp"

namespace tabula::detail {

struct LiveStore;

/// Each constraint in words, sorted.
using ConstraintList = std::vector<std::string>;

class Rulebook {
public:
    explicit Rulebook(LiveStore& live) : live_(live) {}

    /// The table's rules, which are made if it has none.
    Rules& of(Table& table);
    const std::vector<std::unique_ptr<Rules>>& all() const { return rules_; }
    /// References to any live entity.
    const std::vector<const Reference*>& to_entities() const { return links_.to_entities(); }
    bool has_constraints() const { return !constrained_.empty(); }
    bool has_had_hooks() const { return has_had_hooks_; }
    /// Whether any table may have a hook, or be the target of a reference.
    bool guards_removals() const { return has_had_hooks_ || links_.has_named_targets(); }

    /// Of all but the transient tables.
    TABULA_API const std::shared_ptr<const ConstraintList>& constraints();

    /// Null if there is none.
    std::pair<Rules*, const Index*> find_index(std::string_view name) const;

    Result<const Index*> add_index(Table& table, IndexSpec spec);
    Status drop_index(std::string_view name);
    Status add_check(Table& table, std::shared_ptr<Check> check);
    Status add_reference(Table& table, ReferenceSpec spec);
    /// Inside a scope.
    void drop_reference(const Reference& dropped);
    const std::shared_ptr<Hook>& add_hook(Table& table, HookKind kind, HookFunction function);

    /// Call it when a table has entered the catalog. One that comes back brings the rules that it had.
    void attach(Table& table, std::unique_ptr<Rules> rules = nullptr);
    /// Call it when a table leaves the catalog.
    std::unique_ptr<Rules> detach(Table& table);

    /// Makes references follow a table, or one of its columns, to a new name. Call it inside a scope.
    void retarget(const Table& table, const Column* column, const std::string& name);
    /// Whether every row of the table keeps its constraints.
    TABULA_API Status check_rows(Table& table) const;

private:
    /// These neither check rows nor tell the journal.
    const Index& enter_index(Rules& rules, IndexSpec spec);
    void remove_index(std::string_view name);
    void link(Reference& reference);
    /// Points `World::lookup` at the index, if any, that now serves an index's column.
    void offer_to_lookup(const Table& table, const Column& column);
    /// Call it after any change to a table's rules.
    void note_change(const Rules& rules);

    LiveStore& live_;
    std::vector<std::unique_ptr<Rules>> rules_;
    /// By name in lower case.
    std::map<std::string, std::pair<Rules*, const Index*>> indexes_;
    ReferenceLinks links_;
    /// Those that have a constraint.
    std::set<const Rules*> constrained_;
    bool has_had_hooks_ = false;
    /// Null until it is asked for.
    std::shared_ptr<const ConstraintList> constraints_;
};

/// "health_team", "position_x_y_spatial" and the like.
std::string default_index_name(const Table& table, const IndexSpec& spec);

}  // namespace tabula::detail
