// Prefabs are inactive entities with a row in the ordinary table "prefab", which is made for the first one.
#pragma once

#include <vector>

#include "rules/live_store.hpp"

namespace tabula::detail {

inline constexpr std::string_view prefab_table_name = "prefab";

/// Null if there is none, or the game uses the name for something else.
TABULA_API Table* prefab_table(const Store& store);
/// Call it inside a scope.
Status create_prefab_table(LiveStore& live);

/// Null if there is none.
Entity find_prefab(const LiveStore& live, std::string_view name);
bool is_prefab(const LiveStore& live, Entity entity);
/// The live entity that a prefab's name or a key stands for.
Result<Entity> find_original(const LiveStore& live, const Value& original);

void sort_by_slot(std::span<Entity> entities);

/// The references by which entities own others. No transient table has one, since which keys are taken must
/// not depend on those.
std::vector<const Reference*> owning_references(const LiveStore& live);

/// Each of these live entities, and then all that it owns, with none twice. A prefab owns only inactive
/// entities, and no entity owns one of the other range of keys.
std::vector<Entity> families_of(const LiveStore& live, std::span<const Entity> heads);
inline std::vector<Entity> family_of(const LiveStore& live, Entity head) {
    return families_of(live, {&head, 1});
}

}  // namespace tabula::detail
