#include "base/datum.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <functional>
#include <limits>

#include "base/decimal.hpp"
#include "base/text.hpp"

namespace tabula::detail {
namespace {

constexpr double two_to_63 = 9223372036854775808.0;

struct Numeral {
    std::size_t length = 0;  // zero if the text starts with no number
    /// Whether it has neither a point nor an exponent.
    bool is_integer = true;
    std::string_view whole;
    std::string_view fraction;
    std::int64_t exponent = 0;
};

Numeral scan_numeral(std::string_view text) {
    Numeral numeral;
    std::size_t at = !text.empty() && (text[0] == '+' || text[0] == '-') ? 1 : 0;
    const auto digits = [&] {
        const std::size_t start = at;
        while (at < text.size() && is_digit(text[at])) ++at;
        return text.substr(start, at - start);
    };
    numeral.whole = digits();
    if (at < text.size() && text[at] == '.') {
        ++at;
        numeral.fraction = digits();
        numeral.is_integer = false;
    }
    if (numeral.whole.empty() && numeral.fraction.empty()) return {};
    numeral.length = at;
    if (at < text.size() && lower(text[at]) == 'e') {
        const bool negative = ++at < text.size() && text[at] == '-';
        if (negative || (at < text.size() && text[at] == '+')) ++at;
        const std::string_view exponent = digits();
        if (exponent.empty()) return numeral;
        std::int64_t power = 0;
        for (const char c : exponent) power = std::min<std::int64_t>(power * 10 + (c - '0'), 1LL << 40);
        numeral.length = at;
        numeral.is_integer = false;
        numeral.exponent = negative ? -power : power;
    }
    return numeral;
}

Datum read_numeral(std::string_view text, const Numeral& numeral) {
    if (numeral.is_integer) {
        const char* first = text.data() + (text[0] == '+' ? 1 : 0);
        const char* last = text.data() + numeral.length;
        std::int64_t integer = 0;
        if (std::from_chars(first, last, integer).ec == std::errc{}) return Datum::integer(integer);
        std::uint64_t large = 0;
        if (std::from_chars(first, last, large).ec == std::errc{}) return Datum::from_unsigned(large);
    }
    const double size = nearest_double(numeral.whole, numeral.fraction, numeral.exponent);
    return Datum::real(text[0] == '-' ? -size : size);
}

std::string_view real_to_text(double number, NumberText& buffer) {
    if (std::isnan(number)) return "NaN";
    if (std::isinf(number)) return number < 0 ? "-Inf" : "Inf";
    if (number == 0) return "0.0";
    char* const first = buffer.data();
    char* last = std::to_chars(first, first + buffer.size(), number, std::chars_format::general, 15).ptr;
    if (std::find(first, last, '.') == last) {
        char* exponent = std::find(first, last, 'e');
        std::copy_backward(exponent, last, last + 2);
        exponent[0] = '.';
        exponent[1] = '0';
        last += 2;
    }
    return {first, last};
}

template <class T> int three_way(T a, T b) { return a < b ? -1 : a > b ? 1 : 0; }

/// Exact, though neither type holds all of the other's values.
int compare_with_real(Datum whole, double real) {
    if (std::isnan(real)) return -1;
    if (whole.type == ValueType::large_integer) {
        if (real < two_to_63) return 1;
        return real >= 2 * two_to_63 ? -1 : three_way(whole.as.large, static_cast<std::uint64_t>(real));
    }
    if (real < -two_to_63) return 1;
    if (real >= two_to_63) return -1;
    const int order = three_way(whole.as.integer, static_cast<std::int64_t>(real));
    return order != 0 ? order : three_way(std::trunc(real), real);
}

}  // namespace

Datum Datum::of(const Value& value) {
    switch (value.type()) {
    case ValueType::null: return {};
    case ValueType::integer: return integer(value.as_integer());
    case ValueType::large_integer: return from_unsigned(value.as_unsigned());
    case ValueType::real: return real(value.as_real());
    default: return text(value.view(), value.type());
    }
}

Affinity affinity_of(std::string_view type_name) {
    const std::string name = lower(type_name);
    const auto has = [&](std::string_view part) { return name.find(part) != std::string::npos; };
    if (has("int")) return Affinity::integer;
    if (has("char") || has("clob") || has("text")) return Affinity::text;
    if (has("blob") || name.empty()) return Affinity::blob;
    return has("real") || has("floa") || has("doub") ? Affinity::real : Affinity::numeric;
}

Value to_value(Datum datum) {
    switch (datum.type) {
    case ValueType::null: return {};
    case ValueType::integer: return datum.as.integer;
    case ValueType::large_integer: return datum.as.large;
    case ValueType::real: return datum.as.real;
    case ValueType::text: return datum.view();
    case ValueType::bytes: break;
    }
    const auto* data = reinterpret_cast<const std::byte*>(datum.as.data);
    return Bytes(data, data + datum.size);
}

std::optional<Datum> parse_number(std::string_view text) {
    text = trim(text);
    const Numeral numeral = scan_numeral(text);
    if (numeral.length == 0 || numeral.length != text.size()) return std::nullopt;
    return read_numeral(text, numeral);
}

Datum to_number(Datum datum) {
    if (!datum.has_data()) return datum;
    const std::string_view text = trim(datum.view());
    const Numeral numeral = scan_numeral(text);
    return numeral.length == 0 ? Datum::integer(0) : read_numeral(text, numeral);
}

std::int64_t to_integer(Datum datum) {
    using Limits = std::numeric_limits<std::int64_t>;
    if (datum.has_data()) {
        // Only the digits count: '1e3' is 1.
        const std::string_view text = trim(datum.view());
        datum = to_number(Datum::text(text.substr(0, text.find_first_of(".eE"))));
    }
    if (datum.type == ValueType::large_integer) return Limits::max();
    if (datum.type != ValueType::real) return datum.is_null() ? 0 : datum.as.integer;
    if (std::isnan(datum.as.real)) return 0;
    if (datum.as.real <= -two_to_63) return Limits::min();
    return datum.as.real >= two_to_63 ? Limits::max() : static_cast<std::int64_t>(datum.as.real);
}

double to_real(Datum datum) {
    datum = to_number(datum);
    switch (datum.type) {
    case ValueType::integer: return static_cast<double>(datum.as.integer);
    case ValueType::large_integer: return static_cast<double>(datum.as.large);
    case ValueType::real: return datum.as.real;
    default: return 0;
    }
}

std::string_view to_text(Datum datum, NumberText& buffer) {
    char* const first = buffer.data();
    switch (datum.type) {
    case ValueType::null: return "";
    case ValueType::integer:
        return {first, std::to_chars(first, first + buffer.size(), datum.as.integer).ptr};
    case ValueType::large_integer:
        return {first, std::to_chars(first, first + buffer.size(), datum.as.large).ptr};
    case ValueType::real: return real_to_text(datum.as.real, buffer);
    default: return datum.view();
    }
}

std::optional<std::int64_t> exact_integer(double number) {
    if (std::isnan(number) || number < -two_to_63 || number >= two_to_63) return std::nullopt;
    const auto whole = static_cast<std::int64_t>(number);
    return static_cast<double>(whole) == number ? std::optional(whole) : std::nullopt;
}

bool is_true(Datum datum) {
    return datum.type == ValueType::integer ? datum.as.integer != 0 : to_real(datum) != 0;
}

Datum prefer_number(Datum datum) {
    if (datum.type == ValueType::text) datum = parse_number(datum.view()).value_or(datum);
    if (datum.type != ValueType::real) return datum;
    const std::optional<std::int64_t> whole = exact_integer(datum.as.real);
    return whole && *whole != std::numeric_limits<std::int64_t>::min() ? Datum::integer(*whole) : datum;
}

Datum apply_affinity(Datum datum, Affinity affinity, Arena& arena) {
    switch (affinity) {
    case Affinity::text: {
        NumberText buffer;
        return datum.is_number() ? Datum::text(arena.copy(to_text(datum, buffer))) : datum;
    }
    case Affinity::numeric:
    case Affinity::integer: return prefer_number(datum);
    case Affinity::real:
        if (datum.type == ValueType::text) datum = parse_number(datum.view()).value_or(datum);
        return datum.is_number() ? Datum::real(to_real(datum)) : datum;
    default: return datum;
    }
}

int compare(Datum a, Datum b) {
    if (a.type != b.type) {
        if (a.type == ValueType::real && b.is_number()) return -compare_with_real(b, a.as.real);
        if (b.type == ValueType::real && a.is_number()) return compare_with_real(a, b.as.real);
        return three_way(a.type, b.type);
    }
    switch (a.type) {
    case ValueType::null: return 0;
    case ValueType::integer: return three_way(a.as.integer, b.as.integer);
    case ValueType::large_integer: return three_way(a.as.large, b.as.large);
    case ValueType::real:
        return std::isunordered(a.as.real, b.as.real) ? three_way(is_nan(a), is_nan(b))
                                                      : three_way(a.as.real, b.as.real);
    default: return three_way(a.view().compare(b.view()), 0);
    }
}

std::uint64_t hash(Datum datum) {
    if (datum.has_data()) return hash_bytes(datum.view());
    if (datum.is_null() || is_nan(datum)) return 0;
    std::uint64_t bits = datum.as.large;
    if (datum.type == ValueType::real) {
        if (const auto whole = exact_integer(datum.as.real)) {
            bits = static_cast<std::uint64_t>(*whole);
        } else if (datum.as.real >= two_to_63 && datum.as.real < 2 * two_to_63) {
            bits = static_cast<std::uint64_t>(datum.as.real);
        }
    }
    return hash_integer(bits);
}

std::uint64_t leading_bytes(std::string_view text) {
    std::uint64_t bits = 0;
    for (std::size_t i = 0; i < 8; ++i)
        bits = bits << 8 | (i < text.size() ? static_cast<unsigned char>(text[i]) : 0U);
    return bits;
}

std::uint64_t order_prefix(Datum datum) {
    if (datum.is_null()) return 0;
    std::uint64_t bits = ~std::uint64_t{0};
    if (datum.has_data()) {
        bits = leading_bytes(datum.view());
    } else if (!is_nan(datum)) {
        bits = std::bit_cast<std::uint64_t>(to_real(datum) + 0.0);
        bits = (bits >> 63) != 0 ? ~bits : bits | std::uint64_t{1} << 63;
    }
    const std::uint64_t rank = datum.type == ValueType::bytes ? 3 : datum.type == ValueType::text ? 2 : 1;
    return rank << 62 | bits >> 2;
}

Datum narrow_to_float(Datum datum) {
    if (datum.type != ValueType::real) return datum;
    const auto rounded = static_cast<float>(datum.as.real);
    return std::isinf(rounded) || rounded == 0 ? datum : Datum::real(rounded);
}

std::string_view exact_text(double number, NumberText& buffer) {
    char* last = std::to_chars(buffer.data(), buffer.data() + buffer.size(), number).ptr;
    if (std::string_view(buffer.data(), last).find_first_of(".e") == std::string_view::npos)
        last = std::copy_n(".0", 2, last);
    return {buffer.data(), last};
}

std::string to_literal(Datum datum) {
    NumberText buffer;
    if (datum.is_null()) return "NULL";
    if (datum.type == ValueType::text) return quote(datum.view(), '\'');
    if (datum.type == ValueType::bytes) return std::string("X").append(quote(to_hex(datum.view()), '\''));
    const bool rounded = datum.type == ValueType::real && std::isfinite(datum.as.real) &&
                         to_real(Datum::text(to_text(datum, buffer))) != datum.as.real;
    return std::string(rounded ? exact_text(datum.as.real, buffer) : to_text(datum, buffer));
}

std::string describe(Datum datum) {
    datum.size = std::min(datum.size, 100U);
    return abbreviate(to_literal(datum));
}

}  // namespace tabula::detail
