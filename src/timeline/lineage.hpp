// Tells whether one key, alive at two moments, is one entity.
//
// Within a timeline it is. But after a restore a key can be given out again, so an entity is known by its key
// and by the timeline in which it was born. Nothing is noted at a spawn: a timeline only lists the entities
// that it started with, and every other one was born in it.
#pragma once

#include <memory>
#include <vector>

#include "storage/frozen.hpp"

namespace tabula::detail {

/// It never changes, so snapshots share their world's.
class Lineage {
public:
    /// A timeline that inherits no entity, for a new world or a load.
    TABULA_API Lineage();
    /// A timeline that starts from the keys of a snapshot, which has the lineage `parent`. It shares what it
    /// can with that, and with the timeline that is being `left`.
    Lineage(const FrozenStore& start, const Lineage& parent, const Lineage& left);

    /// The timeline in which the entity was born. It must have been alive at some moment of this one.
    std::uint64_t birth(Entity entity) const;

private:
    struct Inherited {
        std::shared_ptr<const KeyCopy> keys;
        /// By offset, or only one if it holds for the whole page.
        std::vector<std::uint64_t> births;
    };

    /// Null if the timeline started without that page.
    const std::shared_ptr<const Inherited>* page(std::uint32_t index) const;
    std::shared_ptr<const Inherited> hand_down(const std::shared_ptr<const KeyCopy>& keys) const;

    /// Differs from that of every other timeline, in any world.
    std::uint64_t id_;
    /// In order.
    std::vector<std::shared_ptr<const Inherited>> pages_;
};

}  // namespace tabula::detail
