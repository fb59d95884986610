#pragma once

#include "catalog/nested_ops.hpp"
#include "save/reshaping.hpp"
#include "save/saved_world.hpp"

namespace tabula::detail {

/// Builds a saved world beside the live one, in the live one's types.
class Stager {
public:
    enum class Purpose : std::uint8_t {
        load,
        /// The tables that an earlier load brought count as the game's, since they will stay.
        merge,
    };

    /// `staged` is empty, and has as many slots as the world.
    Stager(Core& core, SavedWorld& saved, Store& staged, Purpose purpose, Allowance& allowance,
           std::vector<std::string>& notes)
        : core_(core),
          saved_(saved),
          staged_(staged),
          purpose_(purpose),
          allowance_(allowance),
          notes_(notes) {}

    Status read(const LoadOptions& options);
    /// Makes it the live world, unless `finish` fails or a constraint is broken.
    Status commit(FunctionRef<Status()> finish);

private:
    /// Where a saved table's values go.
    struct Target {
        Target(const TableSpec& given, SchemaPtr as_saved, Table& own)
            : spec(given), saved(std::move(as_saved)), table(own), reshaping(*saved, own.schema()) {}

        /// Whether the saved column of this number holds keys.
        bool holds_keys(std::size_t column) const;

        const TableSpec& spec;
        SchemaPtr saved;
        Table& table;
        /// For the columns that the table lacks, or null.
        Table* leftovers = nullptr;
        Reshaping reshaping;
        /// For each saved column, in the one of those two tables that has it. Null if `reshaping` reads it.
        std::vector<std::pair<const Column*, bool>> columns;
        Shape* shape = nullptr;
        std::optional<LooseRow> row;
        std::optional<LooseRow> leftover_row;
        /// Of the nested columns.
        std::map<const Column*, JsonDrift> drift;
    };

    void note_what_is_not_saved();
    Result<Target*> add_target(const TableSpec& spec);
    Status match_columns(Target& target);
    Status read_table(const TableSpec& spec, FunctionRef<Status(double)> progress);
    Status start_rows(Target& target);
    Status take_new_key(const Target& target, Entity entity);
    static Status write_saved_cell(Target& target, const Column& column, std::byte* row, Datum value);
    void note_drift(const Target& target);
    Status add_row(Target& target, std::span<const Datum> values);
    Status add_new_rows();
    Status replace_catalog();

    Core& core_;
    SavedWorld& saved_;
    Store& staged_;
    Purpose purpose_;
    Allowance& allowance_;
    std::vector<std::string>& notes_;
    std::deque<Target> targets_;
    /// Rows that were added by hand without a key, or refer to one that was.
    std::vector<std::pair<Target*, std::vector<Value>>> new_rows_;
};

}  // namespace tabula::detail
