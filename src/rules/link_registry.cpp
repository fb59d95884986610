#include "rules/link_registry.hpp"

#include "base/text.hpp"
#include "catalog/schema.hpp"

namespace tabula::detail {
namespace {

void point_at_column(ColumnLink& link, Table& table, const Column* column) {
    link.table = &table;
    link.column = column;
    link.offset = column != nullptr ? column->offset : 0;
    const bool is_plain = column != nullptr && column->is_number() && column->ops->compares_as_bytes &&
                          !column->is_enum() && !table.schema().singleton;
    link.number = is_plain ? column->type : ColumnType::any;
}

}  // namespace

const TableLink& LinkRegistry::link_to(HotState& hot, Table& table) {
    const std::string& name = table.schema().name;
    return links_.try_emplace(lower(name), Links{{&hot, &table, name, table.schema().singleton}, {}})
        .first->second.table;
}

const ColumnLink& LinkRegistry::link_to(const TableLink& table, const Column& column) {
    ColumnLink& link = links_.at(lower(table.name))
                           .columns.try_emplace(lower(column.name), ColumnLink{table, column.name})
                           .first->second;
    point_at_column(link, *table.table, &column);
    return link;
}

void LinkRegistry::point(std::string_view name, Table* table, Table& nothing) {
    const auto found = links_.empty() ? links_.end() : links_.find(lower(name));
    if (found == links_.end()) return;
    found->second.table.table = table != nullptr ? table : &nothing;
    found->second.table.is_singleton = table != nullptr && table->schema().singleton;
    for (auto& [column, link] : found->second.columns)
        point_at_column(link, *found->second.table.table,
                        table != nullptr ? table->schema().find(column) : nullptr);
}

}  // namespace tabula::detail
