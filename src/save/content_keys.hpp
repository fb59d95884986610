// How a save knows the game's content, which it does not hold and which a later version of the game may spawn
// in another order. A row is known by its unique key, such as "id = 7". An entity that has none is known by a
// digest of its content, such as "#9f31c2d40b7e55a1".
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include <tabula/sqlite.hpp>

#include "change/part.hpp"
#include "world/core.hpp"

namespace tabula::detail {

/// A table's name in lower case, and a unique key or a digest.
using ContentKey = std::pair<std::string, std::string>;
using ContentKeys = std::map<ContentKey, Entity>;

inline bool is_digest(const ContentKey& key) { return key.second.find(" = ") == std::string::npos; }

/// A digest without the number that tells equal content apart.
inline ContentKey without_number(const ContentKey& digest) {
    return {digest.first, digest.second.substr(0, digest.second.find('#', 1))};
}

/// From the one way of naming an entity to the other. The key must not be a digest.
ContentKey content_key_of(const NamedKey& named);
NamedKey named_key_of(const ContentKey& key, Entity entity);

/// The columns of each unique index, the primary key's first.
using UniqueColumns = std::vector<std::vector<const Column*>>;
UniqueColumns unique_columns(const Table& table);

/// The content rows of a world or a snapshot, by entity.
class Content {
public:
    /// Add the tables in the order of their names. The arguments must outlive this.
    void add(Entity entity, const Schema& schema, const UniqueColumns& unique, const std::byte* row);

    /// Content may refer to a prefab, which is known by its name.
    void add_prefab(Entity entity, std::string_view name) { prefabs_[entity] = mix(0, name); }

    /// In the order of their keys.
    std::vector<Entity> entities() const;
    /// One for each unique index in which the entity has no NULL.
    std::vector<ContentKey> unique_keys(Entity entity) const;
    /// A digest for each of these entities. Those with equal content are numbered in this order.
    std::vector<ContentKey> digests(std::span<const Entity> entities) const;
    /// What a save lists: every unique key, and a digest for each entity that has none.
    ContentKeys keys() const;

private:
    struct Row {
        const Schema* schema;
        const UniqueColumns* unique;
        const std::byte* cells;
    };

    /// With `follows`, a column that holds a key counts as the content that it refers to. Without, not at
    /// all.
    std::uint64_t digest_of(Entity entity, bool follows) const;
    std::uint64_t digest_of_target(Entity entity) const;

    std::map<Entity, std::vector<Row>> rows_;
    std::map<Entity, std::uint64_t> prefabs_;
};

/// The names of the columns in a table's unique keys.
std::vector<std::string> columns_in(const ContentKeys& keys, std::string_view table);
/// Follows the renaming of a table, a column or an enumerator.
void rename_in(ContentKeys& keys, const Rename& rename);

}  // namespace tabula::detail
