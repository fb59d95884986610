#include "expr/pattern.hpp"

#include <algorithm>

#include "base/memory.hpp"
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

/// `text` is long enough.
bool starts_like(const char* text, std::string_view part) {
    for (const char wanted : part) {
        if (lower(*text++) != lower(wanted)) return false;
    }
    return true;
}

/// Whether the part may start at one of 4 to 8 places from `text` on, to judge by its first and its last
/// byte.
TABULA_INLINE bool may_start_among(const char* text, std::size_t places, std::string_view part) {
    constexpr std::uint64_t ones = 0x0101010101010101U;
    // Setting this bit makes both cases of a letter equal, and a few other characters too.
    constexpr std::uint64_t case_bits = ones * ('a' - 'A');
    const auto differences = [&](std::size_t at) {
        return (both_ends_of(text + at, places) ^ ones * static_cast<unsigned char>(part[at])) & ~case_bits;
    };
    const std::uint64_t differing = differences(0) | differences(part.size() - 1);
    return ((differing - ones) & ~differing & ones * 0x80) != 0;
}

/// The place of the first match, or `npos`. The part is not empty.
TABULA_INLINE std::size_t find_like(std::string_view text, std::string_view part) {
    const std::size_t places = text.size() >= part.size() ? text.size() - part.size() + 1 : 0;
    for (std::size_t first = 0; first < places; first += 8) {
        const std::size_t count = std::min<std::size_t>(places - first, 8);
        if (count >= 4 && !may_start_among(&text[first], count, part)) continue;
        for (std::size_t at = first; at < first + count; ++at) {
            if (starts_like(&text[at], part)) return at;
        }
    }
    return std::string_view::npos;
}

}  // namespace

std::optional<PlainLike> PlainLike::of(std::string_view pattern) {
    // A longer one is left to the caller's check of its length.
    constexpr std::size_t longest = 64;
    const auto is_plain = [](char c) { return c != '_' && static_cast<unsigned char>(c) < 0x80; };
    if (pattern.size() > longest || !std::ranges::all_of(pattern, is_plain)) return std::nullopt;
    PlainLike plain;
    while (plain.part_count_ < most_parts) {
        const std::size_t wildcard = pattern.find('%');
        plain.parts_[plain.part_count_++] = pattern.substr(0, wildcard);
        if (wildcard == std::string_view::npos) return plain;
        pattern.remove_prefix(wildcard + 1);
    }
    return std::nullopt;
}

bool PlainLike::matches(std::string_view text) const {
    const std::string_view head = parts_[0];
    if (text.size() < head.size() || !starts_like(text.data(), head)) return false;
    text.remove_prefix(head.size());
    if (part_count_ == 1) return text.empty();

    const std::string_view tail = parts_[part_count_ - 1];
    if (text.size() < tail.size() || !starts_like(text.data() + text.size() - tail.size(), tail))
        return false;
    text.remove_suffix(tail.size());
    for (std::size_t i = 1; i + 1 < part_count_; ++i) {
        if (parts_[i].empty()) continue;
        const std::size_t found = find_like(text, parts_[i]);
        if (found == std::string_view::npos) return false;
        text.remove_prefix(found + parts_[i].size());
    }
    return true;
}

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
