#include "expr/pattern.hpp"

#include "base/text.hpp"

namespace tabula::detail {
namespace {

/// Only the latest wildcard is ever retried, so the cost is at most the product of the two lengths.
/// `step` takes one element off the pattern, and says whether it matches a character.
template <class Step>
bool matches(std::string_view pattern, std::string_view text, char wildcard, Step step) {
    std::optional<std::string_view> retry_pattern;
    std::string_view retry_text;
    for (;;) {
        if (!pattern.empty() && pattern[0] == wildcard) {
            pattern.remove_prefix(1);
            if (pattern.empty()) return true;
            retry_pattern = pattern;
            retry_text = text;
        } else if (text.empty()) {
            return pattern.empty();
        } else if (pattern.empty() || !step(pattern, take_character(text))) {
            if (!retry_pattern) return false;
            take_character(retry_text);
            pattern = *retry_pattern;
            text = retry_text;
        }
    }
}

char32_t fold(char32_t c) { return c < 0x80 ? static_cast<char32_t>(lower(static_cast<char>(c))) : c; }

/// After the opening bracket.
bool in_set(std::string_view& pattern, char32_t c) {
    const bool inverted = pattern.starts_with('^');
    if (inverted) pattern.remove_prefix(1);
    bool found = false;
    for (bool first = true; !pattern.empty(); first = false) {
        const char32_t low = take_character(pattern);
        if (low == ']' && !first) return found != inverted;
        char32_t high = low;
        if (pattern.size() > 1 && pattern[0] == '-' && pattern[1] != ']') {
            pattern.remove_prefix(1);
            high = take_character(pattern);
        }
        found = found || c == low || (c >= low && c <= high);
    }
    return false;
}

}  // namespace

bool matches_like(std::string_view pattern, std::string_view text, std::optional<char32_t> escape) {
    return matches(pattern, text, escape == U'%' ? '\0' : '%', [&](std::string_view& rest, char32_t c) {
        const char32_t wanted = take_character(rest);
        if (wanted == escape) return !rest.empty() && fold(take_character(rest)) == fold(c);
        return wanted == '_' || fold(wanted) == fold(c);
    });
}

bool matches_glob(std::string_view pattern, std::string_view text) {
    return matches(pattern, text, '*', [](std::string_view& rest, char32_t c) {
        const char32_t wanted = take_character(rest);
        return wanted == '[' ? in_set(rest, c) : wanted == '?' || wanted == c;
    });
}

}  // namespace tabula::detail
