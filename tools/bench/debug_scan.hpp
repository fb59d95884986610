#pragma once

#include "harness.hpp"

namespace bench {

Figures scan_debug(std::size_t count);

}  // namespace bench
