#pragma once

#include <tabula/console.hpp>

namespace tabula::detail {

Console::Completions complete_sql(Core& core, std::string_view text);

}  // namespace tabula::detail
