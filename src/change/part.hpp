// What is behind a `WorldPart`: a store of its own, in which some entities have the keys that they had at
// home.
//
// A copy fills that store from a live world, and the reader of saves from a file. A merge turns it into a
// change set. Whatever can be worked out without the receiving world is done here, so that another thread can
// do it.
#pragma once

#include <memory>

#include <tabula/part.hpp>

#include "rules/live_store.hpp"

namespace tabula::detail {

/// A content entity or a prefab, which another world knows by a unique value of one of its rows.
struct NamedKey {
    Entity key;
    std::string table;
    /// The columns of a unique index, by name.
    std::vector<std::pair<std::string, Value>> cells;
};

/// What a part that was read from a file needs done in the world that merges it. Each is called inside the
/// merge's scope.
class PartFile {
public:
    virtual ~PartFile() = default;

    /// Adds the file's indexes and constraints to the tables that the merge has just created.
    virtual Status add_rules(LiveStore& live, std::span<Table* const> created,
                             std::vector<std::string>& notes) const = 0;
    /// For a tool, which has no content tables: the bare key that stands there for a content entity, which
    /// has these names. It is spawned if need be.
    virtual Result<Entity> stand_in_for(LiveStore& live, std::span<const NamedKey* const> names) const = 0;
};

struct PartState {
    /// It takes its memory from the heap, since it may be made and ended on any thread. It has room for any
    /// world's keys, since a merge gives new ones.
    PartState() : store(nullptr, first_local_page) {}

    /// Call it when the store is filled. Lists its live keys but for those that only stand for `content`, and
    /// names its prefabs.
    TABULA_API void list_entities(std::span<const Entity> content);
    /// Takes off that list the entities that have no rows, and whose keys no row holds.
    TABULA_API void drop_bare_keys();

    /// It has every state table of its source, so that a merge can tell a row that is missing from one that
    /// the source could not have. It has no singletons.
    Store store;
    /// In slot order.
    std::vector<Entity> entities;
    /// Of its entities, and of those that its rows refer to.
    std::vector<NamedKey> named;
    /// Each table and column of numbers that a reference in the source made keys.
    std::vector<std::pair<std::string, std::string>> numbers_as_keys;
    std::vector<std::string> notes;
    /// Null for a copy.
    std::unique_ptr<const PartFile> file;
};

/// For both of these, see the functions of `World`.
TABULA_API Result<std::shared_ptr<PartState>> copy_part(const LiveStore& live,
                                                        std::span<const Entity> entities);
Status unload(LiveStore& live, std::span<const Entity> entities);

}  // namespace tabula::detail
