// EnTT's side of the shared workloads.
#pragma once

#include <entt/entity/registry.hpp>
#include <vector>

#include "rows.hpp"

namespace bench {

/// EnTT's own 32-bit key, but with 25 bits for the index in place of 20, so that 10M entities fit.
enum class PeerEntity : std::uint32_t {};

struct PeerTraits {
    using value_type = PeerEntity;
    using entity_type = std::uint32_t;
    using version_type = std::uint16_t;
    static constexpr entity_type entity_mask = 0x1FFFFFF;
    static constexpr entity_type version_mask = 0x7F;
};

}  // namespace bench

template <> struct entt::entt_traits<bench::PeerEntity> : entt::basic_entt_traits<bench::PeerTraits> {
    static constexpr std::size_t page_size = ENTT_SPARSE_PAGE;
};

namespace bench {

using Registry = entt::basic_registry<PeerEntity>;

/// A registry that joins positions and velocities through a view or, if `grouped`, an owning group.
struct Peer {
    explicit Peer(bool group) : grouped(group) {
        if (grouped) registry.group<Position, Velocity>();
    }

    template <class... More> void populate(std::size_t count, More... more) {
        entities.reserve(count);
        for (std::size_t i = 0; i < count; ++i) {
            const PeerEntity entity = entities.emplace_back(registry.create());
            registry.emplace<Position>(entity, position_of(i));
            registry.emplace<Velocity>(entity, velocity_of(i));
            (registry.emplace<decltype(more(i))>(entity, more(i)), ...);
        }
    }

    void integrate();
    double sum_positions();

    Registry registry;
    std::vector<PeerEntity> entities;
    bool grouped;
};

}  // namespace bench
