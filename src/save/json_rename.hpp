// A patch's renames inside a nested column, applied to its JSON and to the text of its type.
#pragma once

#include <string>
#include <string_view>

#include <tabula/result.hpp>
#include <tabula/schema.hpp>

namespace tabula::detail {

struct JsonRename {
    /// Names, each after a dot. Arrays are passed through. `*` is any one name, and `**` any number of them.
    std::string_view path;
    /// If it is empty, the last name of the path is renamed. Otherwise this text is, where the path ends.
    std::string_view enumerator;
    std::string_view to;
};

Result<std::string> renamed_json(std::string_view json, const JsonRename& rename);
Result<std::string> renamed_type(std::string_view type, const JsonRename& rename);
/// Renames a text, or one of the flags in it.
std::string renamed_flags(std::string_view flags, std::string_view from, std::string_view to);
/// If there is one with the new name already, the two are merged.
void rename_enumerator(std::vector<Enumerator>& enumerators, std::string_view from, std::string_view to);

}  // namespace tabula::detail
