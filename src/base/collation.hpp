// The ways in which SQL's COLLATE can compare texts. Other values compare as ever.
#pragma once

#include "base/datum.hpp"

namespace tabula::detail {

enum class Collation : std::uint8_t {
    binary,
    nocase,  ///< A to Z count as a to z
    rtrim,   ///< spaces at the end do not count
};

/// Nothing if the word names none.
std::optional<Collation> collation_named(std::string_view name);

/// A value whose bytes compare as the collation compares the original. New text goes in `arena`.
Datum collation_key(Datum value, Collation collation, Arena& arena);

int compare_collated(Datum a, Datum b, Collation collation);

}  // namespace tabula::detail
