// Saves, which are SQLite files, and other people's SQLite files. Link with tabula-sqlite.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <tabula/world.hpp>

namespace tabula {

/// What a load or an import did that its user may want to know.
struct Report {
    std::vector<std::string> notes;
};

/// Writes the keys and every state table to a new file, and then puts that in the place of `path`.
/// Whatever goes wrong, `path` holds the old save or the new one.
[[nodiscard]] Status save(const World& world, const std::filesystem::path& path);

/// Replaces the world's entities and state with a save's, and starts a new timeline. Tables that the world
/// lacks become run-time tables, so define the game's own first. If it fails, the world is unchanged.
Result<Report> load(World& world, const std::filesystem::path& path);

/// Adds each table of any SQLite file as a run-time table, with a new entity for each row.
/// If it fails, the world is unchanged.
Result<Report> import_file(World& world, const std::filesystem::path& path);

/// Whether a SQLite file was written by `save`. Fails if it is no SQLite file.
Result<bool> is_save(const std::filesystem::path& path);

}  // namespace tabula
