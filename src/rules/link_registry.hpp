// The links behind a world's handles.
#pragma once

#include <map>

#include <tabula/detail/links.hpp>

namespace tabula::detail {

class LinkRegistry {
public:
    /// These give the same link for a name each time.
    const TableLink& link_to(HotState& hot, Table& table);
    const ColumnLink& link_to(const TableLink& table, const Column& column);

    /// Call it when a table has got or lost this name. `nothing` is a dropped table, and `table` is null if
    /// it lost it.
    void point(std::string_view name, Table* table, Table& nothing);

private:
    struct Links {
        TableLink table;
        std::map<std::string, ColumnLink> columns;
    };

    /// Both maps go by the name in lower case.
    std::map<std::string, Links> links_;
};

}  // namespace tabula::detail
