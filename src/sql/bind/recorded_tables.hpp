// The tables that read a recording. They can be far too long to copy, so their rows are made as they are
// read.
#pragma once

#include "query/bound_query.hpp"
#include "sql/bind/session.hpp"

namespace tabula::detail {

inline constexpr std::string_view changes_table_name = "tabula_changes";

/// Whether it is tabula_changes or, in a world with a recording, tabula_frames.
bool is_recorded_table(const Session& session, std::string_view name);
/// Makes `query` the one that reads such a table.
Status bind_recorded_table(Session& session, std::string_view name, BoundQuery& query);

/// Gives each streamed source of a query the conditions that it can skip rows by.
void pass_conditions_to_streams(BoundQuery& query, std::deque<BoundQuery>& all);

}  // namespace tabula::detail
