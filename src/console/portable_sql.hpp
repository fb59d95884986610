// Tables and values in the SQL that both Tabula and SQLite read.
#pragma once

#include <string>

#include "sql/bind/session.hpp"

namespace tabula::detail {

/// One line, with no control character in it.
std::string portable_literal(Datum value);

struct PortableTable {
    /// CREATE TABLE IF NOT EXISTS ...
    std::string statement;
    /// Whether Tabula would make the same table of it.
    bool is_exact = true;
};

/// With `shows_key` its first column is `entity`.
PortableTable portable_table(const Table& table, bool shows_key);

}  // namespace tabula::detail
