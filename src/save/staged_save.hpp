// The steps that a load and the reading of a part share: from an open file to its rows in the game's types.
#pragma once

#include "save/patches.hpp"
#include "save/stager.hpp"

namespace tabula::detail {

inline constexpr const char* save_in_memory = "the save in memory";

struct StagedSave {
    explicit StagedSave(Database& database) : file(database) {}

    /// Patches the file if need be, and reads it into `staged`. It does not change `game`.
    Status read(Core& game, Store& staged, Stager::Purpose purpose, const LoadOptions& options);

    Report report;
    SaveReader file;
    std::optional<PatchedWorld> patched;
    /// It is there once `read` has succeeded.
    std::optional<Stager> stager;
};

}  // namespace tabula::detail
