#include "base/decimal.hpp"

#include <fmt/format.h>

#include <cstdlib>

namespace tabula::detail {

double nearest_double(std::string_view whole, std::string_view fraction, std::int64_t exponent) {
    constexpr std::size_t exact_digits = 15;
    constexpr std::int64_t exact_power = 22;
    const std::int64_t power = exponent - static_cast<std::int64_t>(fraction.size());
    // Most numbers are one exact double times or over another, which rounds once.
    if (whole.size() + fraction.size() <= exact_digits && std::abs(power) <= exact_power) {
        std::int64_t digits = 0;
        for (const char c : whole) digits = digits * 10 + (c - '0');
        for (const char c : fraction) digits = digits * 10 + (c - '0');
        const double scale = powers_of_ten[static_cast<std::size_t>(std::abs(power))];
        return power < 0 ? static_cast<double>(digits) / scale : static_cast<double>(digits) * scale;
    }
    // libc++ has no from_chars for doubles. Without a point, the numeral reads the same in every locale.
    fmt::memory_buffer numeral;
    fmt::format_to(std::back_inserter(numeral), "{}{}e{}", whole, fraction, power);
    numeral.push_back('\0');
    return std::strtod(numeral.data(), nullptr);
}

}  // namespace tabula::detail
