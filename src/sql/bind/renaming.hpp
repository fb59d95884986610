// Keeps the SQL that a world stores (views, CHECK conditions and the rules in a save) in step with the names
// of its tables and columns. The binder says what each name stands for, so an alias or another table's column
// of the same name is left alone. Call these while the world still has the old names.
#pragma once

#include <string>
#include <string_view>

#include "sql/bind/session.hpp"
#include "sql/parse/statement_ast.hpp"

namespace tabula::detail {

struct Renaming {
    std::string table;
    /// Empty if it is the table that gets the new name.
    std::string column;
    std::string to;
};

/// The text of a CREATE VIEW, a CREATE INDEX, or an ALTER TABLE that adds a constraint, with the new name.
TABULA_API std::string renamed_in(Session& session, const ParsedStatement& statement,
                                  const Renaming& renaming);

/// The same for the condition of a CHECK on `table`.
std::string renamed_in_check(Session& session, std::string_view table, const std::string& condition,
                             const Renaming& renaming);

/// Whether the statement's own text names this column.
bool names_column(Session& session, const ParsedStatement& statement, std::string_view table,
                  std::string_view column);
/// Whether the condition of a CHECK on `table` reads this column.
bool check_reads(Session& session, std::string_view table, const std::string& condition,
                 std::string_view column);

/// The text with single quotes round those words of it that are in double quotes, and a note of each.
std::string with_texts_quoted(const Session& session, std::string_view text,
                              std::span<const std::string_view> words);

}  // namespace tabula::detail
