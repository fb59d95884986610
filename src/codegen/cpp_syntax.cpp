#include "codegen/cpp_syntax.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/text.hpp"

namespace tabula::detail {
namespace {

bool is_letter(char c) { return lower(c) != upper(c); }

bool is_identifier(std::string_view name) {
    constexpr std::string_view keywords =
        " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t "
        "char32_t class compl concept "
        "const consteval constexpr constinit const_cast continue co_await co_return co_yield decltype "
        "default delete do double "
        "dynamic_cast else enum explicit export extern false float for friend goto if inline int long "
        "mutable namespace new noexcept "
        "not not_eq nullptr operator or or_eq private protected public register reinterpret_cast requires "
        "return short signed sizeof "
        "static static_assert static_cast struct switch template this thread_local throw true try typedef "
        "typeid typename union "
        "unsigned using virtual void volatile wchar_t while xor xor_eq NULL EOF errno ";
    return !name.empty() && !is_digit(name[0]) &&
           keywords.find(fmt::format(" {} ", name)) == std::string_view::npos &&
           std::ranges::all_of(name, [](char c) { return is_letter(c) || is_digit(c) || c == '_'; });
}

std::string real_literal(double number, bool single) {
    if (!std::isfinite(number)) {
        return fmt::format("{}std::numeric_limits<{}>::{}()", number < 0 ? "-" : "",
                           single ? "float" : "double", std::isnan(number) ? "quiet_NaN" : "infinity");
    }
    const std::string digits = single ? fmt::to_string(static_cast<float>(number)) : fmt::to_string(number);
    return fmt::format("{}{}{}", digits, digits.find_first_of(".e") == std::string::npos ? ".0" : "",
                       single ? "F" : "");
}

}  // namespace

Status check_identifier(std::string_view what, std::string_view name) {
    if (is_identifier(name)) return {};
    return fail(ErrorCode::invalid, "the {} {} cannot be a name in C++; rename it", what, quote(name));
}

std::string pascal_case(std::string_view name) {
    std::string result;
    bool starts_word = true;
    for (const char c : name) {
        const bool kept = is_letter(c) || is_digit(c);
        if (kept) result += starts_word ? upper(c) : c;
        starts_word = !kept;
    }
    return result;
}

std::string string_literal(std::string_view text, std::string_view indent) {
    std::string literal = "\"";
    for (const char c : text) {
        const auto byte = static_cast<unsigned char>(c);
        if (c == '\n') {
            literal += indent.empty() ? "\\n" : fmt::format("\\n\"\n{}\"", indent);
        } else if (byte < ' ' || byte > '~') {
            literal += fmt::format("\\{:03o}", byte);
        } else {
            literal.append(c == '"' || c == '\\' || (c == '?' && literal.back() == '?') ? "\\" : "") += c;
        }
    }
    return literal += '"';
}

std::string scalar_literal(ColumnType type, const Value& value) {
    const std::string text = value.as_text();
    switch (type) {
    case ColumnType::boolean: return value.as_integer() != 0 ? "true" : "false";
    case ColumnType::float32:
    case ColumnType::float64:
        return real_literal(text == "NaN" ? std::nan("") : value.as_real(), type == ColumnType::float32);
    case ColumnType::uint64: return fmt::format("{}U", value.as_unsigned());
    case ColumnType::entity: return fmt::format("tabula::Entity::from_id({})", value.as_integer());
    case ColumnType::text:
        return text.find('\0') == std::string::npos
                   ? string_literal(text)
                   : fmt::format("std::string({}, {})", string_literal(text), text.size());
    case ColumnType::bytes: {
        std::vector<std::string> bytes;
        for (const char c : text)
            bytes.push_back(fmt::format("std::byte{{{}}}", static_cast<unsigned char>(c)));
        return fmt::format("tabula::Bytes{{{}}}", fmt::join(bytes, ", "));
    }
    default: return value.as_integer() == INT64_MIN ? "INT64_MIN" : fmt::to_string(value.as_integer());
    }
}

}  // namespace tabula::detail
