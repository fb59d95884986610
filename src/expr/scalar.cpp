#include "expr/scalar.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "expr/overflow.hpp"

namespace tabula::detail {
namespace {

constexpr std::int64_t lowest_integer = std::numeric_limits<std::int64_t>::min();

std::int64_t bits_of(Datum value) {
    return value.type == ValueType::large_integer ? value.as.integer : to_integer(value);
}

Datum remainder(Datum a, Datum b, bool whole) {
    const std::int64_t divisor = to_integer(b);
    if (divisor == 0) return {};
    const std::int64_t rest = divisor == -1 ? 0 : to_integer(a) % divisor;
    return whole ? Datum::integer(rest) : Datum::real(static_cast<double>(rest));
}

Datum arithmetic(Op op, Datum left, Datum right) {
    const Datum a = to_number(left);
    const Datum b = to_number(right);
    const bool whole = a.type == ValueType::integer && b.type == ValueType::integer;
    if (op == Op::remainder) return remainder(left, right, whole);
    if (whole) {
        const std::int64_t x = a.as.integer;
        const std::int64_t y = b.as.integer;
        std::int64_t result = 0;
        if (op == Op::divide && y != 0 && (x != lowest_integer || y != -1)) return Datum::integer(x / y);
        if ((op == Op::add && !add_overflows(x, y, result)) ||
            (op == Op::subtract && !subtract_overflows(x, y, result)) ||
            (op == Op::multiply && !multiply_overflows(x, y, result))) {
            return Datum::integer(result);
        }
    }
    const double x = to_real(a);
    const double y = to_real(b);
    switch (op) {
    case Op::add: return real_or_null(x + y);
    case Op::subtract: return real_or_null(x - y);
    case Op::multiply: return real_or_null(x * y);
    default: return y == 0 ? Datum{} : real_or_null(x / y);
    }
}

std::int64_t shift(std::int64_t value, std::int64_t by, bool left) {
    if (by < 0) {
        left = !left;
        by = by > -64 ? -by : 64;
    }
    if (by >= 64) return left || value >= 0 ? 0 : -1;
    return left ? static_cast<std::int64_t>(static_cast<std::uint64_t>(value) << by) : value >> by;
}

Datum concatenate(Datum a, Datum b, Arena& text, Context& context) {
    NumberText left_buffer;
    NumberText right_buffer;
    const std::string_view left = to_text(a, left_buffer);
    const std::string_view right = to_text(b, right_buffer);
    const std::size_t size = left.size() + right.size();
    char* joined = context.allocate_text(text, size);
    if (joined == nullptr) return {};
    std::ranges::copy(right, std::ranges::copy(left, joined).out);
    return Datum::text({joined, size});
}

Datum cast(Datum value, Affinity affinity, Arena& text) {
    switch (affinity) {
    case Affinity::integer:
        return value.type == ValueType::large_integer ? value : Datum::integer(to_integer(value));
    case Affinity::real: return Datum::real(to_real(value));
    case Affinity::numeric: return value.has_data() ? prefer_number(to_number(value)) : value;
    default:
        value = apply_affinity(value, Affinity::text, text);
        value.type = affinity == Affinity::text ? ValueType::text : ValueType::bytes;
        return value;
    }
}

}  // namespace

Datum real_or_null(double number) { return std::isnan(number) ? Datum{} : Datum::real(number); }

bool holds(Op op, Datum a, Datum b) {
    if (a.is_null() || b.is_null()) return false;
    if (is_nan(a) || is_nan(b)) return op == Op::not_equal;
    const int order = compare(a, b);
    switch (op) {
    case Op::equal: return order == 0;
    case Op::not_equal: return order != 0;
    case Op::less: return order < 0;
    case Op::less_equal: return order <= 0;
    case Op::greater: return order > 0;
    default: return order >= 0;
    }
}

Datum apply_unary(Op op, Affinity affinity, Datum value, Arena& text) {
    if (value.is_null()) return value;
    switch (op) {
    case Op::negate: return arithmetic(Op::subtract, Datum::integer(0), value);
    case Op::logical_not: return Datum::boolean(!is_true(value));
    case Op::bit_not: return Datum::integer(~bits_of(value));
    case Op::cast: return cast(value, affinity, text);
    case Op::convert: return apply_affinity(value, affinity, text);
    case Op::widen: return value.type == ValueType::integer ? Datum::real(to_real(value)) : value;
    default: return narrow_to_float(value);
    }
}

Datum apply_binary(Op op, Datum a, Datum b, Arena& text, Context& context) {
    if (op == Op::is || op == Op::is_not) return Datum::boolean((compare(a, b) == 0) == (op == Op::is));
    if (a.is_null() || b.is_null()) return {};
    if (is_comparison(op)) return Datum::boolean(holds(op, a, b));
    switch (op) {
    case Op::concatenate: return concatenate(a, b, text, context);
    case Op::bit_and: return Datum::integer(bits_of(a) & bits_of(b));
    case Op::bit_or: return Datum::integer(bits_of(a) | bits_of(b));
    case Op::shift_left:
    case Op::shift_right: return Datum::integer(shift(bits_of(a), to_integer(b), op == Op::shift_left));
    default: return arithmetic(op, a, b);
    }
}

}  // namespace tabula::detail
