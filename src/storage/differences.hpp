// What differs between two frozen tables or stores. Pages that they share are not read.
#pragma once

#include <cstring>

#include "storage/frozen.hpp"

namespace tabula::detail {

/// Calls `fn(offset)`, in order, for each slot of a page whose generation is not the same in both lists.
template <class Fn> void each_other_generation(const std::uint32_t* a, const std::uint32_t* b, Fn fn) {
    constexpr unsigned run = 32;
    for (unsigned first = 0; first < page_slots && a != b; first += run) {
        if (std::memcmp(a + first, b + first, run * sizeof(*a)) == 0) continue;
        for (unsigned offset = first; offset < first + run; ++offset) {
            if (a[offset] != b[offset]) fn(offset);
        }
    }
}

/// Calls `fn(index, before, after)`, in order, for each page of keys that may differ. An unused page is null.
void each_different_key_page(const FrozenStore& before, const FrozenStore& after,
                             FunctionRef<void(std::uint32_t, const KeyCopy*, const KeyCopy*)> fn);

/// It is given an entity, and its row before and after. An absent row is null.
using OnDifference = FunctionRef<void(Entity, const std::byte*, const std::byte*)>;

/// Calls `fn`, in slot order, for each row that may differ.
void each_difference(const FrozenTable& before, const FrozenTable& after, OnDifference fn);

}  // namespace tabula::detail
