#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>

#include <tabula/result.hpp>

namespace tabula::detail {

struct Token {
    enum class Kind : std::uint8_t {
        end,
        word,
        quoted_name,
        string,
        blob,
        number,
        parameter,
        symbol,
        unterminated,  ///< a quote that is never closed
        illegal,
    };

    Kind kind = Kind::end;
    /// Within the statement's text.
    std::string_view text;
};

/// Takes the first token, and the space and comments before it, off `text`.
TABULA_API Token next_token(std::string_view& text);

/// The content of a string or a quoted name; a word as it is.
TABULA_API std::string unquote(const Token& token);

/// Adds, in lower case, every token of the text that could be a name.
TABULA_API void list_names(std::string_view text, std::set<std::string>& names);

/// Whether a word cannot be a name unless it is quoted.
bool is_reserved(std::string_view word);

/// In lower case.
std::span<const std::string_view> all_reserved_words();

/// In bytes.
struct TextPlace {
    std::size_t offset = 0;
    std::size_t size = 0;
};

/// Whether the one view is of the other's memory.
bool lies_in(std::string_view part, std::string_view whole);

/// Adds the line of `sql` that holds `place`, with a mark under the place. A place elsewhere adds nothing.
/// Otherwise `found` is set to it.
Error point_at(Error error, std::string_view sql, std::string_view place, std::optional<TextPlace>& found);

}  // namespace tabula::detail
