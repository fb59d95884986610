// What a console asks of a world, wherever that is.
#pragma once

#include <span>
#include <string>

#include <tabula/console.hpp>

#include "sql/bind/session.hpp"

namespace tabula::detail {

struct Style {
    Format format = Format::table;
    std::size_t max_rows = 0;
};

/// Nothing if the word names none.
TABULA_API std::optional<Format> format_named(std::string_view name);

class Prepared;
/// Runs a statement, and gives its result as text of at most `most_bytes`.
TABULA_API Result<std::string> show(Prepared& statement, std::span<const Value> parameters, Style style,
                                    const SqlLimits& limits, std::size_t most_bytes);

/// The same for the text of a statement, or of a command that is about the world, under the world's own
/// limits.
TABULA_API Result<std::string> answer(Session& session, std::string_view text, Style style);

}  // namespace tabula::detail
