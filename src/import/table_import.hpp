#pragma once

#include <optional>
#include <unordered_set>

#include <tabula/sqlite.hpp>

#include "sql/run/row_writer.hpp"

namespace tabula::detail {

/// Puts the rows of a file's table into the world's table of that name, inside a scope that defers checks.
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
    /// Removes the content rows that the file no longer has.
    Status finish();

private:
    Status create(TableSpec spec);
    Status match(const TableSpec& source);
    Status choose_key();
    Status overwrite(std::uint32_t slot, const std::byte* row);

    LiveStore& live_;
    const ImportOptions& options_;
    std::vector<std::string>& notes_;
    Table* table_ = nullptr;
    bool is_new_ = false;
    std::vector<const Column*> targets_;
    /// For each of those, what stands in for an empty cell.
    std::vector<Value> defaults_;
    std::optional<RowWriter> writer_;
    Shape* shape_ = nullptr;
    /// For a content table: the index that tells its rows apart, and the rows that the file has.
    const Index* key_ = nullptr;
    std::unordered_set<std::uint32_t> present_;
    std::size_t added_ = 0;
    std::size_t changed_ = 0;
};

}  // namespace tabula::detail
