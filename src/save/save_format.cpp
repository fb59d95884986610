#include "save/save_format.hpp"

namespace tabula::detail {
namespace {

constexpr std::string_view flags_prefix = "flags ";
constexpr std::string_view nested_prefix = "nested ";

}  // namespace

std::string saved_type(const ColumnSpec& column) {
    if (column.type == ColumnType::nested) return std::string(nested_prefix) + column.nested_type;
    return std::string(column.flags ? flags_prefix : "").append(type_name(column.type));
}

bool read_saved_type(std::string_view text, ColumnSpec& column) {
    if (text.starts_with(nested_prefix)) {
        column.type = ColumnType::nested;
        column.nested_type = text.substr(nested_prefix.size());
        return true;
    }
    column.flags = text.starts_with(flags_prefix);
    const std::optional<ColumnType> type =
        parse_type_name(text.substr(column.flags ? flags_prefix.size() : 0));
    column.type = type.value_or(ColumnType::any);
    return type.has_value();
}

}  // namespace tabula::detail
