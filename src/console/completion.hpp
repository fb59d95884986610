#pragma once

#include <tabula/console.hpp>

#include "sql/bind/session.hpp"

namespace tabula::detail {

TABULA_API Console::Completions complete_sql(Session& session, std::string_view text);

}  // namespace tabula::detail
