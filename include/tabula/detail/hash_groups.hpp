// The part of a hash index that `World::lookup` probes inline.
#pragma once

#include <cstddef>
#include <cstdint>

#include <tabula/detail/config.hpp>
#include <tabula/entity.hpp>

namespace tabula::detail {

/// One to one. Its top bits spread evenly spaced numbers with hardly a collision.
constexpr std::uint64_t hash_integer(std::uint64_t bits) { return mix(0, bits); }

/// The slots that share a key.
struct HashGroup {
    std::uint64_t key = 0;
    /// For a group of one, the id of its entity, which is positive. For a larger group, its first slot plus 1
    /// under its negated size.
    std::int64_t members = 0;

    TABULA_INLINE bool empty() const { return members == 0; }
    TABULA_INLINE bool is_single() const { return members > 0; }
    std::uint32_t size() const { return is_single() ? 1 : static_cast<std::uint32_t>(-(members >> 32)); }
    /// All ones if it is empty.
    std::uint32_t first() const { return static_cast<std::uint32_t>(members) - 1; }
};

/// Open addressing on the top bits of a key that is well mixed.
struct HashGroups {
    HashGroup* entries = nullptr;
    std::size_t mask = 0;
    unsigned shift = 0;
    /// Whether a running loop may have written the column.
    bool behind = false;

    /// The key's entry, or the empty one where it would go.
    TABULA_INLINE HashGroup& find(std::uint64_t key) const {
        auto at = static_cast<std::size_t>(key >> shift);
        while (entries[at].key != key && !entries[at].empty()) [[unlikely]]
            at = (at + 1) & mask;
        return entries[at];
    }
};

/// Names a column of a C++ table in a TypeMap.
constexpr std::uint64_t column_key(std::uint64_t fingerprint, std::uint64_t offset, std::uint64_t size) {
    return mix(fingerprint, offset << 32 | size) | std::uint64_t{1} << 63;
}

}  // namespace tabula::detail
