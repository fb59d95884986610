#pragma once

#include "sql/bind/session.hpp"

namespace tabula::detail {

/// A script that makes the lasting tables and the views, or only the one named, in Tabula and in SQLite.
Result<std::string> dump(const Session& session, std::string_view only);

}  // namespace tabula::detail
