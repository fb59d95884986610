#pragma once

#include "sqlite/save_reader.hpp"

namespace tabula::detail {

/// An older save in a world of its own, where patches can change it before the game sees it.
class PatchedWorld final : public SavedWorld {
public:
    explicit PatchedWorld(Core& game);

    /// Reads the whole file, and applies the game's later patches.
    Status patch(SaveReader& file, const Progress& progress, std::vector<std::string>& notes);

    Status read_keys(Keys& keys) override;
    Status read_rows(const TableSpec& table, FunctionRef<Status(std::span<Datum>)> fn) override;

private:
    Status run(std::string_view statement);
    Status rename(const Rename& rename, SaveReader& file);
    Status apply(const Patch& patch, SaveReader& file);

    Core& game_;
    World world_;
    Core& core_ = core_of(world_);
};

}  // namespace tabula::detail
