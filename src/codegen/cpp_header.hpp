#pragma once

#include <string>
#include <vector>

#include <tabula/result.hpp>
#include <tabula/schema.hpp>

namespace tabula::detail {

struct HeaderPlan {
    std::string source;
    /// Empty for the global one.
    std::string name_space;
    std::vector<TableSpec> tables = {};
    /// Statements for every world, and those for a new game.
    std::vector<std::string> rules = {};
    std::vector<std::string> rows = {};
};

/// Fails if a table or a column cannot be written in C++.
Result<std::string> write_header(const HeaderPlan& plan);

}  // namespace tabula::detail
