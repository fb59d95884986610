// The part of a hash index that `World::lookup` probes inline.
#pragma once

#include <cstddef>
#include <cstdint>

#include <tabula/detail/config.hpp>

namespace tabula::detail {

/// One to one. Its top bits spread evenly spaced numbers with hardly a collision.
constexpr std::uint64_t hash_integer(std::uint64_t bits) { return mix(0, bits); }

/// The slots that share a key.
struct HashGroup {
    std::uint64_t key = 0;
    std::uint32_t first = 0xFFFFFFFF;
    std::uint32_t size = 0;
};

/// Open addressing on the top bits of the key.
struct HashGroups {
    HashGroup* groups = nullptr;
    std::size_t mask = 0;
    unsigned shift = 0;
    /// For an index on one integer column: its offset, and the table's next such index.
    std::uint32_t column_offset = 0;
    const HashGroups* next = nullptr;

    /// The key's group, or the empty one where it would go.
    TABULA_INLINE HashGroup& find(std::uint64_t key) const {
        std::size_t at = key >> shift;
        while (groups[at].key != key && groups[at].size != 0) at = (at + 1) & mask;
        return groups[at];
    }
};

}  // namespace tabula::detail
