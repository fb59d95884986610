// Some entities of a world, as a value that any world can merge.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <tabula/entity.hpp>

namespace tabula {

class WorldPart;

namespace detail {
class KeyMapper;
struct PartState;
TABULA_API WorldPart make_part(std::shared_ptr<const PartState> state);
/// Null for an empty one.
const PartState* state_of(const WorldPart& part);
}  // namespace detail

/// Entities with their rows, outside any world, as `World::copy_part` and `read_part` give them. It never
/// changes, is cheap to copy, outlives the world that it came from, and can be merged any number of times.
class WorldPart {
public:
    /// It has no entities.
    WorldPart() = default;

    /// The keys that its entities had where they came from, in slot order.
    TABULA_API std::vector<Entity> entities() const;

private:
    friend WorldPart detail::make_part(std::shared_ptr<const detail::PartState> state);
    friend const detail::PartState* detail::state_of(const WorldPart& part);

    std::shared_ptr<const detail::PartState> state_;
};

/// From the keys that some entities had to those that they have now.
class KeyRemap {
public:
    /// One entity's keys.
    struct Entry {
        Entity from;  ///< The one that it had.
        Entity to;    ///< The one that it has.
    };

    /// The new key, or null if it has no entry for `from`.
    Entity operator[](Entity from) const {
        const Entry* entry = find(from);
        return entry != nullptr ? entry->to : Entity{};
    }
    /// Null if there is none.
    TABULA_API const Entry* find(Entity from) const;
    /// How many entries it has.
    std::size_t size() const { return entries_.size(); }
    /// The entries come in the order in which they were added.
    const Entry* begin() const { return entries_.data(); }
    /// After the last entry.
    const Entry* end() const { return entries_.data() + entries_.size(); }
    /// The `to` of each entry.
    TABULA_API std::vector<Entity> new_keys() const;

private:
    friend class detail::KeyMapper;

    std::size_t place_of(Entity from) const;

    std::vector<Entry> entries_;
    /// An open hash table of numbers of entries, counted from 1.
    std::vector<std::uint32_t> places_;
};

/// What may be given to a merge.
struct MergeOptions {
    /// An entity of the part that has a unique value of a live one then takes that one's place and key, as
    /// when a changed level file is read again. Otherwise such a clash refuses the merge.
    bool update = false;
    /// Called once for each key that points outside the part. It gives the key to put there, or null, and
    /// must not change the world. Without it, all such keys become null.
    std::function<Entity(Entity)> map_outside = {};
};

/// What a merge did.
struct MergeReport {
    /// For each entity of the part that was spawned or updated.
    KeyRemap keys;
    /// The keys that pointed outside the part, as it has them, each once and in order. Those of prefabs, and
    /// of content with a unique value, are not among them.
    std::vector<Entity> outside;
    /// How many of the entities took the place of a live one.
    std::size_t updated = 0;
    /// Sentences for people, such as what was left out and why.
    std::vector<std::string> notes;
};

}  // namespace tabula
