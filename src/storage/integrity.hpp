#pragma once

#include "storage/store.hpp"

namespace tabula::detail {

/// Derives every count, summary and cached hash again, and names the first that disagrees.
Status check_integrity(Store& store);

}  // namespace tabula::detail
