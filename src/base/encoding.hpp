#pragma once

#include <string>

#include <tabula/detail/config.hpp>

namespace tabula::detail {

struct DecodedText {
    std::string text;
    /// For the user, if the bytes did not show their encoding.
    std::string guess;
};

/// A file's bytes as UTF-8 without a byte order mark, from that, from UTF-16 or else from Windows-1252.
TABULA_API DecodedText decode_text(std::string bytes);

}  // namespace tabula::detail
