#include "sql/parse/lexer.hpp"

#include <algorithm>
#include <functional>

#include "base/error.hpp"
#include "base/text.hpp"

namespace tabula::detail {
namespace {

constexpr std::size_t npos = std::string_view::npos;

constexpr std::string_view reserved_words[] = {
    "add",        "all",       "alter",      "and",       "as",      "between", "case",     "check",
    "collate",    "commit",    "constraint", "create",    "default", "delete",  "distinct", "drop",
    "else",       "escape",    "except",     "exists",    "foreign", "from",    "group",    "having",
    "in",         "index",     "insert",     "intersect", "into",    "is",      "isnull",   "join",
    "limit",      "not",       "notnull",    "null",      "on",      "or",      "order",    "primary",
    "references", "returning", "select",     "set",       "table",   "then",    "to",       "transaction",
    "union",      "unique",    "update",     "using",     "values",  "when",    "where"};
static_assert(std::ranges::is_sorted(reserved_words));

bool starts_word(char c) {
    return (lower(c) >= 'a' && lower(c) <= 'z') || c == '_' || static_cast<unsigned char>(c) >= 0x80;
}
bool continues_word(char c) { return starts_word(c) || is_digit(c) || c == '$'; }
bool is_hex(char c) { return is_digit(c) || (lower(c) >= 'a' && lower(c) <= 'f'); }

std::size_t skip(std::string_view text, std::size_t at, bool (*belongs)(char)) {
    while (at < text.size() && belongs(text[at])) ++at;
    return at;
}

void skip_space(std::string_view& text) {
    for (;;) {
        text.remove_prefix(skip(text, 0, is_space));
        std::size_t length = 0;
        if (text.starts_with("--")) {
            length = text.find_first_of("\r\n");
        } else if (text.starts_with("/*")) {
            length = std::min(text.find("*/", 2), text.size()) + 2;
        } else if (text.starts_with(byte_order_mark)) {
            length = byte_order_mark.size();
        } else {
            return;
        }
        text.remove_prefix(std::min(length, text.size()));
    }
}

Token quoted(std::string_view text, std::size_t open, Token::Kind kind) {
    const char close = text[open] == '[' ? ']' : text[open];
    for (std::size_t at = text.find(close, open + 1); at != npos; at = text.find(close, at + 2)) {
        if (close == ']' || at + 1 == text.size() || text[at + 1] != close)
            return {kind, text.substr(0, at + 1)};
    }
    return {Token::Kind::unterminated, text};
}

Token number(std::string_view text) {
    std::size_t at = 0;
    if (text.size() > 2 && text[0] == '0' && lower(text[1]) == 'x' && is_hex(text[2])) {
        at = skip(text, 2, is_hex);
    } else {
        at = skip(text, 0, is_digit);
        if (at < text.size() && text[at] == '.') at = skip(text, at + 1, is_digit);
        if (at + 1 < text.size() && lower(text[at]) == 'e') {
            const std::size_t digits = at + (text[at + 1] == '+' || text[at + 1] == '-' ? 2 : 1);
            if (digits < text.size() && is_digit(text[digits])) at = skip(text, digits, is_digit);
        }
    }
    const std::size_t end = skip(text, at, continues_word);
    return {end == at ? Token::Kind::number : Token::Kind::illegal, text.substr(0, end)};
}

Token read(std::string_view text) {
    if (text.empty()) return {Token::Kind::end, text};
    const char c = text[0];
    const char second = text.size() > 1 ? text[1] : ' ';
    if (lower(c) == 'x' && second == '\'') {
        Token token = quoted(text, 1, Token::Kind::blob);
        const std::size_t size = token.text.size();
        if (token.kind == Token::Kind::blob && (size % 2 == 0 || skip(text, 2, is_hex) != size - 1))
            token.kind = Token::Kind::illegal;
        return token;
    }
    if (starts_word(c)) return {Token::Kind::word, text.substr(0, skip(text, 0, continues_word))};
    if (is_digit(c) || (c == '.' && is_digit(second))) return number(text);
    if (c == '\'') return quoted(text, 0, Token::Kind::string);
    if (c == '"' || c == '`' || c == '[') return quoted(text, 0, Token::Kind::quoted_name);
    if (c == '?') return {Token::Kind::parameter, text.substr(0, skip(text, 1, is_digit))};
    if ((c == ':' || c == '@' || c == '$') && continues_word(second)) {
        return {Token::Kind::parameter, text.substr(0, skip(text, 1, continues_word))};
    }
    for (const std::string_view symbol : {"->>", "->", "||", "<<", ">>", "<=", ">=", "==", "!=", "<>"}) {
        if (text.starts_with(symbol)) return {Token::Kind::symbol, text.substr(0, symbol.size())};
    }
    return {std::string_view("(),;.+-*/%&|~<>=").find(c) != npos ? Token::Kind::symbol : Token::Kind::illegal,
            text.substr(0, 1)};
}

}  // namespace

Token next_token(std::string_view& text) {
    skip_space(text);
    const Token token = read(text);
    text.remove_prefix(token.text.size());
    return token;
}

std::string unquote(const Token& token) {
    if (token.kind == Token::Kind::word) return std::string(token.text);
    const char mark = token.text.back();
    std::string content;
    for (std::size_t at = 1; at + 1 < token.text.size(); at += token.text[at] == mark ? 2U : 1U)
        content += token.text[at];
    return content;
}

bool is_reserved(std::string_view word) {
    constexpr std::size_t longest = 11;
    return word.size() <= longest &&
           std::ranges::binary_search(reserved_words, std::string_view(lower(word)));
}

void list_names(std::string_view text, std::set<std::string>& names) {
    while (!text.empty()) {
        const Token token = next_token(text);
        if (token.kind >= Token::Kind::word && token.kind <= Token::Kind::string)
            names.insert(lower(unquote(token)));
    }
}

std::span<const std::string_view> all_reserved_words() { return reserved_words; }

bool lies_in(std::string_view part, std::string_view whole) {
    return std::less_equal()(whole.data(), part.data()) &&
           std::less_equal()(part.data() + part.size(), whole.data() + whole.size());
}

Error point_at(Error error, std::string_view sql, std::string_view place, std::optional<TextPlace>& found) {
    constexpr std::size_t context = 50;
    if (!lies_in(place, sql)) return error;
    const auto at = static_cast<std::size_t>(place.data() - sql.data());
    found = {at, place.size()};
    std::string_view left = sql.substr(0, at);
    const auto line = std::ranges::count(left, '\n') + 1;
    left.remove_prefix(left.rfind('\n') + 1);
    const bool cut = left.size() > context;
    if (cut) left.remove_prefix(skip(left, left.size() - context, is_continuation));
    const std::string_view right = sql.substr(at, sql.find_first_of("\r\n", at) - at);

    const std::string lead =
        fmt::format("{}{}{}", line > 1 ? fmt::format("line {}: ", line) : "", cut ? "..." : "", left);
    std::string shown = lead + abbreviate(right, 2 * context);
    std::ranges::replace_if(
        shown, [](char c) { return static_cast<unsigned char>(c) < ' ' || c == '\x7F'; }, ' ');
    const std::size_t width = display_width(place.substr(0, std::min(right.size(), 2 * context)));
    error.message += fmt::format("\n  {}\n  {:{}}{:^<{}}", shown, "", display_width(lead), "",
                                 std::max<std::size_t>(width, 1));
    return error;
}

}  // namespace tabula::detail
