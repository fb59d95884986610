// Names, which compare without regard to ASCII case as they do in SQLite, and other text helpers.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include <tabula/detail/config.hpp>

namespace tabula::detail {

constexpr char lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + ('a' - 'A')) : c; }
constexpr char upper(char c) { return c >= 'a' && c <= 'z' ? static_cast<char>(c - ('a' - 'A')) : c; }
constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
/// Whether this byte of UTF-8 continues a character.
constexpr bool is_continuation(char c) { return (static_cast<unsigned char>(c) & 0xC0) == 0x80; }

constexpr bool is_control(char32_t c) { return c < 0x20 || (c >= 0x7F && c < 0xA0); }
inline constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

TABULA_API std::string lower(std::string_view text);
TABULA_API bool same_name(std::string_view a, std::string_view b);
TABULA_API std::string_view trim(std::string_view text);
std::size_t count_characters(std::string_view text);
/// Takes one character off a text that is not empty. A byte that is not valid UTF-8 gives U+FFFD.
char32_t take_character(std::string_view& text);
void append_character(std::string& text, char32_t character);
/// With control characters spelt out, so that a terminal shows them and does not obey them.
TABULA_API std::string printable(std::string_view text, bool keep_lines = false);
/// How many cells of a terminal it takes.
std::size_t display_width(std::string_view text);
TABULA_API std::string to_hex(std::string_view bytes);

/// `text` between two `mark`s, with each mark inside it doubled.
TABULA_API std::string quote(std::string_view text, char mark = '"');

/// At most `length` bytes of `text`, cut between characters, with "..." if some is left out.
TABULA_API std::string abbreviate(std::string_view text, std::size_t length = 60);

/// ` (did you mean "x"?)` for the candidate nearest to `name`, or nothing if none is near.
std::string suggest(std::string_view name, std::span<const std::string_view> candidates);

}  // namespace tabula::detail
