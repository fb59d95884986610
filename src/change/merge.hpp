// Putting a part into a live world, as one change set.
#pragma once

#include "change/part.hpp"

namespace tabula::detail {

/// See `World::merge`.
TABULA_API Result<MergeReport> merge_part(LiveStore& live, const PartState& part,
                                          const MergeOptions& options);

}  // namespace tabula::detail
