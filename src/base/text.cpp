#include "base/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <numeric>
#include <vector>

namespace tabula::detail {
namespace {

/// Edits between two names, where swapping neighbours counts as one.
std::size_t edit_distance(std::string_view a, std::string_view b) {
    std::vector<std::size_t> older(b.size() + 1);
    std::vector<std::size_t> above(b.size() + 1);
    std::vector<std::size_t> row(b.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (std::size_t i = 1; i <= a.size(); ++i) {
        older.swap(above);
        above.swap(row);
        row[0] = i;
        for (std::size_t j = 1; j <= b.size(); ++j) {
            row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
                row[j] = std::min(row[j], older[j - 2] + 1);
            }
        }
    }
    return row.back();
}

}  // namespace

std::string lower(std::string_view text) {
    std::string result(text);
    for (char& c : result) c = lower(c);
    return result;
}

bool same_name(std::string_view a, std::string_view b) {
    return std::ranges::equal(a, b, [](char x, char y) { return lower(x) == lower(y); });
}

std::string_view trim(std::string_view text) {
    while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
    while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
    return text;
}

std::size_t count_characters(std::string_view text) {
    return text.size() - static_cast<std::size_t>(std::ranges::count_if(text, is_continuation));
}

char32_t take_character(std::string_view& text) {
    constexpr char32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const auto lead = static_cast<unsigned char>(text[0]);
    const auto size = static_cast<std::size_t>(std::countl_one(lead));
    const std::string_view bytes = text.substr(0, size);
    text.remove_prefix(1);
    if (size == 0) return lead;
    if (size == 1 || size > 4 || bytes.size() < size ||
        !std::ranges::all_of(bytes.substr(1), is_continuation))
        return U'\uFFFD';
    char32_t character = lead & (0x7FU >> size);
    for (const char c : bytes.substr(1)) character = character << 6 | (static_cast<unsigned char>(c) & 0x3FU);
    if (character < smallest[size] || character > 0x10FFFF || (character >= 0xD800 && character < 0xE000))
        return U'\uFFFD';
    text.remove_prefix(size - 1);
    return character;
}

void append_character(std::string& text, char32_t character) {
    const unsigned extra = character < 0x80 ? 0 : character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
    text += static_cast<char>((extra == 0 ? 0 : 0xFF80U >> extra) | character >> (6 * extra));
    for (unsigned left = extra; left-- > 0;)
        text += static_cast<char>(0x80 | ((character >> (6 * left)) & 0x3F));
}

std::string printable(std::string_view text, bool keep_lines) {
    std::string shown;
    while (!text.empty()) {
        const char32_t c = take_character(text);
        if (!is_control(c) || (c == '\n' && keep_lines)) {
            append_character(shown, c);
        } else if (c == '\n' || c == '\t' || c == '\r') {
            shown += c == '\n' ? "\\n" : c == '\t' ? "\\t" : "\\r";
        } else {
            shown += fmt::format("\\x{:02X}", std::uint32_t{c});
        }
    }
    return shown;
}

std::size_t display_width(std::string_view text) {
    // fmt has no call that gives the width, but it pads by it. No character is wider than it has bytes.
    const std::size_t padding = fmt::formatted_size("{:{}}", text, text.size() + 1) - text.size();
    return text.size() + 1 - padding;
}

std::string to_hex(std::string_view bytes) {
    constexpr std::string_view digits = "0123456789ABCDEF";
    std::string hex;
    hex.reserve(bytes.size() * 2);
    for (const char c : bytes) {
        hex += digits[static_cast<unsigned char>(c) >> 4];
        hex += digits[static_cast<unsigned char>(c) & 15];
    }
    return hex;
}

std::string quote(std::string_view text, char mark) {
    std::string quoted(1, mark);
    for (const char c : text) quoted.append(c == mark ? 2 : 1, c);
    quoted += mark;
    return quoted;
}

std::string abbreviate(std::string_view text, std::size_t length) {
    if (text.size() <= length) return std::string(text);
    while (length > 0 && is_continuation(text[length])) --length;
    return std::string(text.substr(0, length)).append("...");
}

std::string suggest(std::string_view name, std::span<const std::string_view> candidates) {
    const std::string wanted = lower(name);
    std::size_t best = std::min<std::size_t>(wanted.size() / 3 + 1, 3) + 1;
    std::string hint;
    for (const std::string_view candidate : candidates) {
        if (std::max(candidate.size(), wanted.size()) - std::min(candidate.size(), wanted.size()) >= best)
            continue;
        const std::size_t distance = edit_distance(wanted, lower(candidate));
        if (distance < best && distance < std::max(wanted.size(), candidate.size())) {
            best = distance;
            hint = std::string(" (did you mean ").append(quote(candidate)).append("?)");
        }
    }
    return hint;
}

}  // namespace tabula::detail
