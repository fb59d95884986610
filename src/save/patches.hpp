#pragma once

#include "save/save_reader.hpp"
#include "save/saved_schema.hpp"

namespace tabula::detail {

/// An older save in a world of its own, where patches can change it before the game sees it.
class PatchedWorld final : public SavedWorld {
public:
    PatchedWorld(Core& game, std::uint32_t max_pages);

    /// Reads the whole file, and applies the game's later patches. They change its rules and content keys
    /// too.
    Status patch(SaveReader& file, const LoadOptions& options, std::vector<std::string>& notes);

    Status read_keys(Keys& keys) override;
    Status read_rows(const TableSpec& table, FunctionRef<Status(std::span<Datum>)> fn) override;

private:
    Status apply(const Patch& patch);
    Status run(std::string_view statement);
    Status run_with_game_columns(std::string_view statement);
    Status rename(const Rename& rename);
    Status rename_one(const Rename& rename);
    const Column* nested_column_in(const Rename& rename) const;
    Status rename_inside(const Rename& rename, const Column& column);
    /// Replaces each text in a column of the table.
    Status rewrite_texts(const std::string& name, const Column& column,
                         FunctionRef<Result<std::string>(std::string_view)> rewrite);
    std::vector<Rename> renames_of_member(const Rename& rename) const;
    bool is_wanted(std::string table, const std::string& column) const;
    void note_rules_with_old_name(const Rename& rename);
    const Column* former_enum(const std::string& table, const std::string& column);
    void restore_types(TableSpec& table, std::vector<std::string>& notes) const;

    Core& game_;
    World world_;
    Core& core_ = core_of(world_);
    SavedSchema schema_;
    ContentKeys content_;
    /// Of all the patches, those that have not been applied yet.
    std::deque<const Rename*> later_renames_;
    std::set<std::string> names_in_sql_;
    /// The game's tables that the save lacked, and that were added for a statement's sake.
    std::set<std::string> added_tables_;
    /// Bound statements point into these.
    std::vector<SchemaPtr> former_enums_;
    std::vector<std::string> notes_;
};

}  // namespace tabula::detail
