#pragma once

#include <optional>
#include <string_view>

namespace tabula::detail {

/// `%` is any text and `_` any character; ASCII letters match in either case.
bool matches_like(std::string_view pattern, std::string_view text, std::optional<char32_t> escape);

/// `*`, `?` and `[a-z]`, as in a shell.
bool matches_glob(std::string_view pattern, std::string_view text);

}  // namespace tabula::detail
