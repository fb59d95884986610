// Names and literals as C++ spells them.
#pragma once

#include <string>

#include <tabula/result.hpp>
#include <tabula/schema.hpp>

namespace tabula::detail {

/// `what` is the kind of thing that has the name.
Status check_identifier(std::string_view what, std::string_view name);
std::string pascal_case(std::string_view name);

/// A literal that goes on after each line break, at this indent.
std::string string_literal(std::string_view text, std::string_view indent = "");
std::string scalar_literal(ColumnType type, const Value& value);

}  // namespace tabula::detail
