// Rows that are one machine's own must never decide whether a change of state happens.
//
// So where such a change leaves one of them with a broken constraint, the row gives way. A reference that has
// lost its target takes its action, and a row that is still wrong then is removed and reported.
#pragma once

#include "rules/live_store.hpp"

namespace tabula::detail {

enum class Yielding : std::uint8_t {
    /// Nothing is removed for any other fault.
    dangling_local_rows,
    local_rows,
    /// Transient rows too.
    rows_outside_state,
};

/// For the journal's unchecked rows from `first` on. Call it inside a scope, and outside any loop.
Status give_way(LiveStore& live, std::size_t first, Yielding rows);

/// Has every row of a local entity give way, for the changes that were made while a loop held them.
Status give_way_after_loops(LiveStore& live);

}  // namespace tabula::detail
