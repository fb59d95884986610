// ON UPDATE: what becomes of the rows that refer to a unique value which has changed.
#pragma once

#include "rules/rules.hpp"

namespace tabula::detail {

class Journal;

/// A row whose target has changed the value that it refers to.
struct Follower {
    const Reference* reference;
    std::uint32_t slot;
    std::uint32_t target;
    /// What it referred to. If the same change gives it another value, it does not follow.
    std::vector<Value> held;
};

/// Adds a row that the index lists under the target's old value, unless it has been written to since.
void add_follower(std::vector<Follower>& followers, const Reference& reference, std::uint32_t slot,
                  std::uint32_t target);

/// Takes the reference's action, inside a scope.
Status follow_update(Journal& journal, const Follower& follower);

/// Gives the reference's columns in a row their defaults.
void set_to_defaults(const Reference& reference, std::byte* row);

}  // namespace tabula::detail
