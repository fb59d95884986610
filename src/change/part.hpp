// What is behind a `WorldPart`: a store of its own, in which some entities have the keys that they had at
// home.
//
// A copy fills that store from a live world, and the reader of saves from a file. A merge turns it into a
// change set. Whatever can be worked out without the receiving world is done here, so that another thread can
// do it.
#pragma once

#include <functional>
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

struct PartState {
    /// It takes its memory from the heap, since it may be made and ended on any thread.
    explicit PartState(std::uint32_t max_pages) : store(nullptr, max_pages) {}

    /// Call it when the store is filled. Lists its live keys but for those that only stand for `content`, and
    /// names its prefabs.
    TABULA_API void list_entities(std::span<const Entity> content);

    /// It has every state table of its source, so that a merge can tell a row that is missing from one that
    /// the source could not have. It has no singletons.
    Store store;
    /// In slot order.
    std::vector<Entity> entities;
    /// Of its entities, and of those that its rows refer to.
    std::vector<NamedKey> named;
    std::vector<std::string> notes;
    /// Adds a file's indexes and constraints to the tables that a merge has just created. It may be empty.
    std::function<Status(LiveStore&, std::span<Table* const> created, std::vector<std::string>& notes)>
        add_rules;
};

/// For both of these, see the functions of `World`.
TABULA_API Result<std::shared_ptr<PartState>> copy_part(const LiveStore& live,
                                                        std::span<const Entity> entities);
Status unload(LiveStore& live, std::span<const Entity> entities);

}  // namespace tabula::detail
