#pragma once

#include <array>
#include <optional>
#include <string_view>

namespace tabula::detail {

/// `%` is any text and `_` any character; ASCII letters match in either case.
bool matches_like(std::string_view pattern, std::string_view text, std::optional<char32_t> escape);

/// The usual pattern of LIKE: a short one of ASCII, whose only wildcard is `%`. It can go by bytes, since no
/// other character has a byte of ASCII in it.
class PlainLike {
public:
    /// Nothing for any other pattern. The pattern must outlive it.
    static std::optional<PlainLike> of(std::string_view pattern);

    /// The same as `matches_like`.
    bool matches(std::string_view text) const;

private:
    static constexpr std::size_t most_parts = 8;

    /// What lies before, between and after the wildcards.
    std::array<std::string_view, most_parts> parts_;
    std::size_t part_count_ = 0;
};

/// `*`, `?` and `[a-z]`, as in a shell.
bool matches_glob(std::string_view pattern, std::string_view text);

}  // namespace tabula::detail
