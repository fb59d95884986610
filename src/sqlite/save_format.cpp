#include "sqlite/save_format.hpp"

namespace tabula::detail {

std::vector<const Column*> unique_columns(const Table& table) {
    if (table.rules == nullptr) return {};
    if (const Index* key = table.rules->primary_key()) return key->spec.columns;
    for (const auto& index : table.rules->watch.indexes()) {
        if (index->spec.unique) return index->spec.columns;
    }
    return {};
}

std::string unique_key(std::span<const Column* const> columns, const std::byte* row) {
    std::string key;
    for (const Column* column : columns) {
        const Datum value = read_cell(*column, row);
        if (value.is_null()) return "";
        key.append(key.empty() ? "" : ", ").append(to_literal(value));
    }
    return key;
}

}  // namespace tabula::detail
