#pragma once

#include <compare>
#include <cstdint>
#include <string_view>  // the lightest header that declares std::hash

#include <tabula/detail/config.hpp>

namespace tabula {

namespace detail {
/// The slots below it are those of the state.
inline constexpr std::uint32_t first_local_slot = 0x80000000;
}  // namespace detail

/// A key: a slot and the generation of that slot. The default value is null, which is never alive.
class Entity {
public:
    /// A slot whose key of this generation is destroyed is never used again.
    static constexpr std::uint32_t max_generation = 0x7FFFFFFE;

    constexpr Entity() = default;

    /// `generation` must not exceed `max_generation`.
    TABULA_INLINE constexpr Entity(std::uint32_t slot, std::uint32_t generation)
        : id_((std::uint64_t{generation & 0x7FFFFFFFU} << 32) | (slot + 1U)) {}

    /// The key that SQL shows as `id`, or null if no key has that number.
    static constexpr Entity from_id(std::int64_t id) {
        const auto low = static_cast<std::uint32_t>(id);
        if (id <= 0 || low == 0 || (id >> 32) > max_generation) return {};
        return {low - 1, static_cast<std::uint32_t>(id >> 32)};
    }

    /// The positive number that stands for this key in SQL and in saves; 0 for null.
    TABULA_INLINE constexpr std::int64_t id() const { return static_cast<std::int64_t>(id_); }
    /// Its place in every table. Queries give their rows in this order.
    TABULA_INLINE constexpr std::uint32_t slot() const { return static_cast<std::uint32_t>(id_) - 1; }
    /// Tells apart the entities that have had its slot. It starts at 0, and goes up with each.
    TABULA_INLINE constexpr std::uint32_t generation() const { return static_cast<std::uint32_t>(id_ >> 32); }

    /// Whether it is the key of a local entity, as `World::spawn_local` gives. It need not be alive.
    TABULA_INLINE constexpr bool is_local() const { return id_ != 0 && slot() >= detail::first_local_slot; }

    /// True unless null. Only `World::alive` knows whether the entity still exists.
    constexpr explicit operator bool() const { return id_ != 0; }

    /// By `id`, which is not the order of the slots.
    friend constexpr auto operator<=>(Entity, Entity) = default;

private:
    std::uint64_t id_ = 0;
};

}  // namespace tabula

/// Lets an entity be the key of an unordered container.
template <> struct std::hash<tabula::Entity> {
    /// From its id alone.
    std::size_t operator()(tabula::Entity entity) const noexcept {
        return static_cast<std::size_t>(entity.id());
    }
};
