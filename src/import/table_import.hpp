#pragma once

#include <optional>
#include <unordered_map>
#include <unordered_set>

#include <tabula/sqlite.hpp>

#include "change/change_set.hpp"
#include "sql/run/row_writer.hpp"

namespace tabula::detail {

/// Puts the rows of a file's table into the world's table of that name, inside a scope that defers checks.
/// It lists what must be added, changed and removed in a `ChangeSet`, and applies that.
class TableImport {
public:
    TableImport(LiveStore& live, const ImportOptions& options, std::vector<std::string>& notes)
        : live_(live), options_(options), notes_(notes) {}

    /// Finds or makes the table. The columns of `source` have the file's own names.
    Status begin(const TableSpec& source);
    bool is_new() const { return is_new_; }
    /// For each of the source's columns; null if it is left out.
    std::span<const Column* const> targets() const { return targets_; }

    /// Takes a value for each of the source's columns.
    Status add(std::span<Datum> values);
    /// Applies the rows that have been added.
    Status flush();
    /// The same, and then it removes the content rows that the file no longer has.
    Status finish();

private:
    Status create(TableSpec spec);
    Status match(const TableSpec& source);
    Status choose_key();
    /// The row of the table that has the same key. Fails if an earlier row of the file has it too.
    Result<std::optional<std::uint32_t>> match_key(const std::byte* row);
    Status overwrite(std::uint32_t slot, std::byte* row);
    Status flush_if_due();

    LiveStore& live_;
    const ImportOptions& options_;
    std::vector<std::string>& notes_;
    Table* table_ = nullptr;
    bool is_new_ = false;
    std::vector<const Column*> targets_;
    /// The same without the nulls.
    std::vector<const Column*> given_;
    /// For each of `targets_`, what stands in for an empty cell.
    std::vector<Value> defaults_;
    std::optional<RowWriter> writer_;
    Shape* shape_ = nullptr;
    /// For a content table: the index that tells its rows apart, and the rows that the file has.
    const Index* key_ = nullptr;
    std::unordered_set<std::uint32_t> present_;
    /// The rows that are new to a content table and not yet applied, by the digest of their key.
    std::unordered_multimap<std::uint64_t, const std::byte*> new_rows_;
    ChangeSet changes_;
    Placement placement_;
    std::size_t added_ = 0;
    std::size_t changed_ = 0;
};

}  // namespace tabula::detail
