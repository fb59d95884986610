#pragma once

#include <span>
#include <vector>

#include "save/save_format.hpp"

namespace tabula::detail {

/// The keys and rows that a load takes: those of a file, or what patches have made of them.
class SavedWorld {
public:
    SavedWorld() = default;
    SavedWorld(const SavedWorld&) = delete;
    SavedWorld& operator=(const SavedWorld&) = delete;
    virtual ~SavedWorld() = default;

    virtual Status read_keys(Keys& keys) = 0;
    /// Calls `fn` with each row's key, or NULL if it has none, and then its values.
    virtual Status read_rows(const TableSpec& table, FunctionRef<Status(std::span<Datum>)> fn) = 0;

    std::vector<TableSpec> tables;
};

}  // namespace tabula::detail
