// The console's commands whose answers are rows. The inspector and the panel ask the same ones.
#pragma once

#include "sql/run/prepared.hpp"

namespace tabula::detail {

/// The query that gives a command's rows.
struct Question {
    std::string sql;
    std::vector<Value> parameters = {};
};

/// For .tables, .entity, .why and .first. Nothing for any other command.
Result<std::optional<Question>> question_of(Session& session, std::string_view command);

/// ".why" in ".why 5 health.hp"
TABULA_API std::string_view command_name(std::string_view line);
/// "x" in ".schema 'x';"
std::string_view command_argument(std::string_view line);

/// Fails unless the text is one query.
Result<std::shared_ptr<const ParsedStatement>> parse_plain_query(std::string_view sql);
Result<bool> has_row(Prepared& query, const SqlLimits& limits);

}  // namespace tabula::detail
