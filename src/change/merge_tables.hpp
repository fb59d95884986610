// The first step of a merge: finding, or making, the world's table for each of the part's.
#pragma once

#include <optional>

#include "change/part.hpp"

namespace tabula::detail {

/// They have the same layout.
struct TablePair {
    const Table* source;
    Table* target;
};

class TablePairs {
public:
    /// Inside a scope.
    Status find(LiveStore& live, const PartState& part, std::vector<std::string>& notes);

    const TablePair* begin() const { return pairs_.data(); }
    const TablePair* end() const { return pairs_.data() + pairs_.size(); }
    std::size_t size() const { return pairs_.size(); }

private:
    Status pair_leftovers(LiveStore& live, const PartState& part, TablePair unlike,
                          std::vector<std::string>& notes);

    std::vector<TablePair> pairs_;
    /// For the part's rows that had to be converted.
    std::optional<Store> converted_;
};

}  // namespace tabula::detail
