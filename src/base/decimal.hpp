// Decimal numbers as doubles, with the same bits on every platform and in every locale.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace tabula::detail {

/// Exact as far as 1e22.
inline constexpr std::array powers_of_ten = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10,
                                             1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21,
                                             1e22, 1e23, 1e24, 1e25, 1e26, 1e27, 1e28, 1e29, 1e30};

/// The double nearest to `whole`.`fraction` times ten to the `exponent`, which may be zero or infinite.
/// The texts are digits only, and one may be empty.
double nearest_double(std::string_view whole, std::string_view fraction, std::int64_t exponent);

}  // namespace tabula::detail
