#include "sqlite/save_format.hpp"

#include "base/text.hpp"

namespace tabula::detail {

UniqueColumns unique_columns(const Table& table) {
    UniqueColumns keys;
    if (table.rules == nullptr) return keys;
    for (const auto& index : table.rules->watch.indexes()) {
        if (index->spec.unique)
            keys.insert(index->spec.primary ? keys.begin() : keys.end(), index->spec.columns);
    }
    return keys;
}

std::string unique_key(std::span<const Column* const> columns, const std::byte* row) {
    std::string key;
    for (const Column* column : columns) {
        const Datum value = read_cell(*column, row);
        if (value.is_null()) return "";
        key.append(key.empty() ? "" : ", ")
            .append(lower(column->name))
            .append(" = ")
            .append(to_literal(value));
    }
    return key;
}

}  // namespace tabula::detail
