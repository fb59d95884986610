#pragma once

#include <cstdint>

namespace tabula::detail {

/// What happens to a row when the value that it refers to changes.
enum class OnUpdate : std::uint8_t { refuse, set_null, cascade, set_default };

}  // namespace tabula::detail
