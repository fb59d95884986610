// The columns of a save that the game does not know are kept in a table beside the game's own. Two saves may
// have different ones, so a merge makes one table of both.
#pragma once

#include "rules/live_store.hpp"

namespace tabula::detail {

/// Gives the world's table of leftovers the columns of a part's too, inside a scope. Returns the part's rows
/// in that layout, in a table that it adds to `scratch`. Null if a column has another type in each.
Result<const Table*> unite_leftovers(LiveStore& live, Table& own, const Store& part, const Table& theirs,
                                     Store& scratch);

}  // namespace tabula::detail
