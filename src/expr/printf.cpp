// SQLite's printf differs from C's: it rounds halves up, has 16 digits, groups thousands and quotes for SQL.
#include "expr/printf.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/text.hpp"

namespace tabula::detail {
namespace {

/// What stands between a % and its letter.
struct Conversion {
    bool has(char flag) const { return flags.find(flag) != std::string::npos; }

    std::string flags;
    std::int64_t width = 0;
    std::optional<std::int64_t> precision;
    char letter = 0;
};

/// A number from 0 up: 0.d1d2d3... times ten to the power of `point`.
struct DecimalDigits {
    explicit DecimalDigits(double number) {
        const std::string text = fmt::format("{:.15e}", number);
        digits = text[0] + text.substr(2, 15);
        point = number == 0 ? 1 : to_integer(Datum::text(std::string_view(text).substr(18))) + 1;
    }

    void round_to(std::int64_t count) {
        if (count >= std::ssize(digits)) return;
        const bool goes_up = count >= 0 && digits[static_cast<std::size_t>(count)] >= '5';
        digits.resize(static_cast<std::size_t>(std::max<std::int64_t>(count, 0)));
        if (!goes_up) return;
        digits.erase(digits.find_last_not_of('9') + 1);
        if (digits.empty()) {
            digits = "1";
            ++point;
        } else {
            ++digits.back();
        }
    }

    /// With so many digits before the point, and after it.
    std::string text(std::int64_t whole, std::int64_t fraction) const {
        const auto digit = [&](std::int64_t place) {
            return place >= 0 && place < std::ssize(digits) ? digits[static_cast<std::size_t>(place)] : '0';
        };
        std::string made = whole > 0 ? "" : "0";
        for (std::int64_t place = 0; place < whole; ++place) made += digit(place);
        made += '.';
        for (std::int64_t place = whole; place < whole + fraction; ++place) made += digit(place);
        return made;
    }

    std::string digits;
    std::int64_t point = 0;
};

std::string in_thousands(std::string_view number) {
    const std::size_t whole = std::min(number.find_first_not_of("0123456789"), number.size());
    std::string grouped;
    for (std::size_t i = 0; i < number.size(); ++i) {
        if (i != 0 && i < whole && (whole - i) % 3 == 0) grouped += ',';
        grouped += number[i];
    }
    return grouped;
}

std::string_view sign_for(bool is_negative, const Conversion& how) {
    const std::size_t flag = how.flags.find_last_of("+ ");
    return is_negative ? "-" : flag == std::string::npos ? "" : how.flags[flag] == '+' ? "+" : " ";
}

std::string zero_filled(std::string digits, std::int64_t size) {
    return digits.insert(0, static_cast<std::size_t>(std::max<std::int64_t>(size - std::ssize(digits), 0)),
                         '0');
}

std::string whole_text(std::int64_t number, const Conversion& how) {
    const bool is_signed = how.letter == 'd' || how.letter == 'i';
    const auto bits = static_cast<std::uint64_t>(number);
    const std::uint64_t size = is_signed && number < 0 ? 0 - bits : bits;
    const std::string sign(is_signed ? sign_for(number < 0, how) : "");
    std::string digits = how.letter == 'x'   ? fmt::format("{:x}", size)
                         : how.letter == 'X' ? fmt::format("{:X}", size)
                         : how.letter == 'o' ? fmt::format("{:o}", size)
                                             : fmt::format("{}", size);
    digits = zero_filled(
        digits, std::max(how.precision.value_or(0), how.has('0') ? how.width - std::ssize(sign) : 0));
    if (is_signed || how.letter == 'u') return sign + (how.has(',') ? in_thousands(digits) : digits);
    if (!how.has('#') || size == 0) return digits;
    return how.letter == 'o' ? fmt::format("0{}", digits) : fmt::format("0{}{}", how.letter, digits);
}

std::string real_text(double number, const Conversion& how) {
    const std::string sign(sign_for(number < 0, how));
    if (!std::isfinite(number)) return std::isnan(number) ? "NaN" : sign + "Inf";
    DecimalDigits decimal(std::abs(number));
    const char kind = lower(how.letter);
    std::int64_t fraction = how.precision.value_or(6);
    if (kind == 'g' && fraction > 0) --fraction;
    decimal.round_to(fraction + (kind == 'f' ? decimal.point : 1));
    const std::int64_t exponent = decimal.point - 1;
    const bool has_exponent = kind == 'e' || (kind == 'g' && (exponent < -4 || exponent > fraction));
    if (kind == 'g' && !has_exponent) fraction -= exponent;

    std::string text = decimal.text(has_exponent ? 1 : decimal.point, fraction);
    if (kind == 'g' ? !how.has('#') : how.has('!')) text.erase(text.find_last_not_of('0') + 1);
    if (text.ends_with('.') && how.has('!')) text += '0';
    if (text.ends_with('.') && !how.has('#')) text.pop_back();
    if (how.has(',')) text = in_thousands(text);
    if (has_exponent) text += fmt::format("{}{:+03}", kind == how.letter ? 'e' : 'E', exponent);
    return sign + zero_filled(text, how.has('0') && !how.has('-') ? how.width - std::ssize(sign) : 0);
}

class Printer {
public:
    explicit Printer(const Call& call) : call_(call), rest_(text_in(call[0])) {}

    Datum run() {
        while (!rest_.empty()) {
            const std::size_t plain = std::min(rest_.find('%'), rest_.size());
            text_ += rest_.substr(0, plain);
            rest_.remove_prefix(plain);
            if (rest_.empty()) break;
            if (rest_.size() == 1) rest_ = "%%";
            const Conversion how = read_conversion();
            // Asked first, since a width may be huge.
            const auto most = text_.size() + static_cast<std::uint64_t>(how.width + 4 * repeats_of(how));
            if (!call_.context.admit_text(most) || !call_.context.admit(call_.text.bytes() + most)) return {};
            const std::optional<std::string> converted = convert(how);
            if (!converted) break;  // as SQLite does at a letter that it does not know
            add_padded(*converted, how);
        }
        return call_.context.admit_text(text_.size()) ? Datum::text(call_.text.copy(text_)) : Datum{};
    }

private:
    static std::int64_t repeats_of(const Conversion& how) {
        return std::string_view("szqQw").find(how.letter) == std::string_view::npos
                   ? how.precision.value_or(0)
                   : 0;
    }

    std::string_view text_in(Datum value) const {
        const std::string_view text =
            value.is_null() ? "" : apply_affinity(value, Affinity::text, call_.text).view();
        return text.substr(0, text.find('\0'));
    }
    Datum next_value() { return next_ < call_.args.size() ? call_[next_++] : Datum{}; }
    bool take(char c) {
        if (!rest_.starts_with(c)) return false;
        rest_.remove_prefix(1);
        return true;
    }
    std::string_view take_any(std::string_view characters) {
        const std::string_view taken = rest_.substr(0, rest_.find_first_not_of(characters));
        rest_.remove_prefix(taken.size());
        return taken;
    }
    std::int64_t read_size() {
        constexpr std::int64_t most = std::numeric_limits<std::int32_t>::max();
        return std::clamp(to_integer(take('*') ? next_value() : Datum::text(take_any("0123456789"))), -most,
                          most);
    }

    Conversion read_conversion() {
        Conversion how;
        take('%');
        how.flags = take_any("-+ #!0,");
        const std::int64_t width = read_size();
        if (width < 0) how.flags += '-';
        how.width = std::abs(width);
        if (take('.')) how.precision = std::abs(read_size());
        take_any("l");
        how.letter = rest_.empty() ? '\0' : rest_[0];
        take(how.letter);
        return how;
    }

    /// The precision counts bytes or, with the flag `!`, characters.
    static std::string_view cut(std::string_view text, const Conversion& how) {
        if (!how.precision) return text;
        if (!how.has('!')) return text.substr(0, static_cast<std::size_t>(*how.precision));
        std::string_view rest = text;
        for (std::int64_t count = 0; count < *how.precision && !rest.empty(); ++count) take_character(rest);
        return text.substr(0, text.size() - rest.size());
    }

    std::string quoted_text(Datum value, const Conversion& how) const {
        if (value.is_null()) return std::string(cut(how.letter == 'Q' ? "NULL" : "(NULL)", how));
        const std::string quoted = quote(cut(text_in(value), how), how.letter == 'w' ? '"' : '\'');
        return how.letter == 'Q' ? quoted : quoted.substr(1, quoted.size() - 2);
    }

    static std::string repeated_character(std::string_view text, const Conversion& how) {
        std::string_view rest = text;
        if (!rest.empty()) take_character(rest);
        std::string made;
        for (std::int64_t count = std::max<std::int64_t>(how.precision.value_or(1), 1);
             count > 0 && !text.empty(); --count)
            made += text.substr(0, text.size() - rest.size());
        return made;
    }

    std::optional<std::string> convert(const Conversion& how) {
        const auto is_among = [&](std::string_view letters) {
            return letters.find(how.letter) != std::string_view::npos;
        };
        if (is_among("diuxXo")) return whole_text(to_integer(next_value()), how);
        if (is_among("feEgG")) return real_text(to_real(next_value()), how);
        if (is_among("sz")) return std::string(cut(text_in(next_value()), how));
        if (is_among("qQw")) return quoted_text(next_value(), how);
        if (how.letter == 'c') return repeated_character(text_in(next_value()), how);
        return how.letter == '%' ? std::optional<std::string>("%") : std::nullopt;
    }

    void add_padded(std::string_view converted, const Conversion& how) {
        const std::size_t size =
            how.has('!') || how.letter == 'c' ? count_characters(converted) : converted.size();
        const std::size_t padding = std::max(static_cast<std::size_t>(how.width), size) - size;
        text_.append(how.has('-') ? 0 : padding, ' ')
            .append(converted)
            .append(how.has('-') ? padding : 0, ' ');
    }

    const Call& call_;
    std::string_view rest_;
    std::size_t next_ = 1;
    std::string text_;
};

}  // namespace

Datum format_values(const Call& call) { return call[0].is_null() ? Datum{} : Printer(call).run(); }

}  // namespace tabula::detail
