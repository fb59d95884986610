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
};

/// Takes the reference's action, inside a scope.
Status follow_update(Journal& journal, Follower follower);

/// Gives the reference's columns in a row their defaults.
void set_to_defaults(const Reference& reference, std::byte* row);

}  // namespace tabula::detail
