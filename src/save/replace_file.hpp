#pragma once

#include <filesystem>

#include "sqlite/database.hpp"

namespace tabula::detail {

/// Has `write` fill a new database beside `path`, syncs it, and renames it to `path`. A crash at any point
/// leaves the old file or the new one there, whole.
Status replace_database(const std::filesystem::path& path, FunctionRef<Status(Database&)> write);

}  // namespace tabula::detail
