#pragma once

#include <tabula/sqlite.hpp>

#include "rules/live_store.hpp"

namespace tabula::detail {

inline constexpr std::size_t max_csv_size = std::size_t{1} << 30;

/// Call it inside a scope that defers checks.
Status import_csv(LiveStore& live, const std::string& table, std::string bytes, const ImportOptions& options,
                  std::vector<std::string>& notes);

}  // namespace tabula::detail
