#pragma once

#include <tabula/console.hpp>

namespace tabula::detail {

TABULA_API Console::Completions complete_sql(Core& core, std::string_view text);

}  // namespace tabula::detail
