// What a load does with the game's content, which no save holds and which may have changed since.
#pragma once

#include "save/save_format.hpp"

namespace tabula::detail {

/// Adds the live content rows to a staged world, each on the entity that it had there. Leaves in `keys` those
/// of rows that the game does not have.
Status carry_content(const Core& core, Store& staged, ContentKeys& keys, std::vector<std::string>& notes);

/// In the loaded world, inside a scope: lets references act on the rows that content has lost.
Status bury_content(Core& core, const ContentKeys& keys, std::vector<std::string>& notes);

}  // namespace tabula::detail
