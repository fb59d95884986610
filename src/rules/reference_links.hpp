// Ties each reference to the table and the unique index that it names.
//
// A reference names its target, which may not exist yet, or may be dropped and made again. The references are
// kept by that name, so that a table or an index which comes or goes costs only those that name it.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "rules/rules.hpp"

namespace tabula::detail {

/// Saves and snapshots leave transient rows out, so no other table's rows may depend on them.
bool may_refer(const Table& table, const Table& target);

class ReferenceLinks {
public:
    /// References to any live entity.
    const std::vector<const Reference*>& to_entities() const { return to_entities_; }
    bool has_named_targets() const { return !by_target_.empty(); }
    /// The references that name this table, whether or not they are linked.
    std::span<Reference* const> naming(std::string_view table) const;

    /// `target` is the rules of the table that the reference names, or null if there is none.
    void add(Reference& reference, Rules* target);
    void remove(Reference& reference);
    /// Call it when the table has come or gone, or one of its unique indexes has.
    void relink(std::string_view table, Rules* target);

private:
    /// By the target's name in lower case.
    std::map<std::string, std::vector<Reference*>> by_target_;
    std::vector<const Reference*> to_entities_;
};

}  // namespace tabula::detail
