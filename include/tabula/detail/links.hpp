// What the handles of tables and columns point at.
//
// A world keeps one link for each name that has been asked for, and points it at whatever has that name now.
// So a handle is one pointer, and outlasts a load, a drop and an ALTER TABLE with no look-up of its own.
#pragma once

#include <string>

#include <tabula/detail/hot_state.hpp>

namespace tabula::detail {

struct Column;

struct TableLink {
    HotState* hot;
    /// While nothing has the name, a table that is dropped and empty.
    Table* table;
    std::string name;
    bool is_singleton = false;
};

struct ColumnLink : TableLink {
    std::string column_name;
    /// Null while there is none.
    const Column* column = nullptr;
    std::size_t offset = 0;
    /// Its type if its cells are plain numbers, and else `any`.
    ColumnType number = ColumnType::any;
};

}  // namespace tabula::detail
