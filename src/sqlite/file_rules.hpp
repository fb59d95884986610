#pragma once

#include <span>
#include <string>

#include "sqlite/database.hpp"
#include "world/core.hpp"

namespace tabula::detail {

/// Adds the indexes, constraints and views that came with a file to the tables that `is_new` picks, inside a
/// scope. No other kind of statement is run. One that cannot be added gets a note, unless the rows break it
/// and `must_hold` is set.
Status add_file_rules(Core& core, std::span<const std::string> statements,
                      FunctionRef<bool(const Table&)> is_new, bool must_hold, Allowance& allowance,
                      std::vector<std::string>& notes);

}  // namespace tabula::detail
