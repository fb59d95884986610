#include "base/encoding.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"

namespace tabula::detail {
namespace {

std::string from_utf16(std::string_view bytes, bool big_endian) {
    const auto unit = [&](std::size_t at) -> char32_t {
        if (at + 1 >= bytes.size()) return U'\uFFFD';
        return static_cast<char32_t>(static_cast<unsigned char>(bytes[at + (big_endian ? 0 : 1)]) << 8 |
                                     static_cast<unsigned char>(bytes[at + (big_endian ? 1 : 0)]));
    };
    std::string text;
    for (std::size_t at = unit(0) == U'\uFEFF' ? 2 : 0; at < bytes.size(); at += 2) {
        char32_t character = unit(at);
        if (character >> 10 == 0x36 && unit(at + 2) >> 10 == 0x37)
            character = 0x10000 + ((character & 0x3FF) << 10 | (unit(at += 2) & 0x3FF));
        append_character(text, character >> 11 == 0x1B ? U'\uFFFD' : character);
    }
    return text;
}

std::string from_windows_1252(std::string_view bytes) {
    constexpr char16_t from_0x80[32] = {0x20AC, 0x81,   0x201A, 0x192,  0x201E, 0x2026, 0x2020, 0x2021,
                                        0x2C6,  0x2030, 0x160,  0x2039, 0x152,  0x8D,   0x17D,  0x8F,
                                        0x90,   0x2018, 0x2019, 0x201C, 0x201D, 0x2022, 0x2013, 0x2014,
                                        0x2DC,  0x2122, 0x161,  0x203A, 0x153,  0x9D,   0x17E,  0x178};
    std::string text;
    for (const char c : bytes) {
        const auto byte = static_cast<unsigned char>(c);
        append_character(text, byte >> 5 == 4 ? from_0x80[byte & 31] : byte);
    }
    return text;
}

/// The size of the text's start that is valid UTF-8.
std::size_t valid_size(std::string_view text) {
    for (std::string_view rest = text; !rest.empty();) {
        const std::size_t before = rest.size();
        if (take_character(rest) == U'\uFFFD' && before - rest.size() == 1) return text.size() - before;
    }
    return text.size();
}

}  // namespace

DecodedText decode_text(std::string bytes) {
    const bool one_nul = bytes.size() >= 2 && (bytes[0] == 0) != (bytes[1] == 0);
    if (one_nul || bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF"))
        return {from_utf16(bytes, bytes[0] == 0 || bytes[0] == '\xFE'), ""};
    if (bytes.starts_with(byte_order_mark)) bytes.erase(0, byte_order_mark.size());
    const std::size_t valid = valid_size(bytes);
    if (valid == bytes.size()) return {std::move(bytes), ""};
    return {from_windows_1252(bytes),
            fmt::format("line {} is not UTF-8, so the file is read as Windows-1252",
                        std::ranges::count(std::string_view(bytes).substr(0, valid), '\n') + 1)};
}

}  // namespace tabula::detail
