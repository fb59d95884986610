#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "base/decimal.hpp"
#include "base/distance.hpp"
#include "base/error.hpp"
#include "expr/builtins.hpp"
#include "expr/scalar.hpp"

namespace tabula::detail {
namespace {

/// The maths functions take numbers and text that spells one, and give NULL for anything else.
Datum strictly_number(Datum value) {
    if (value.type == ValueType::text) return parse_number(value.view()).value_or(Datum{});
    return value.is_number() ? value : Datum{};
}

template <auto Fn> Datum of_one(const Call& call) {
    const Datum x = strictly_number(call[0]);
    return x.is_null() ? x : real_or_null(Fn(to_real(x)));
}

template <auto Fn> Datum of_two(const Call& call) {
    const Datum x = strictly_number(call[0]);
    const Datum y = strictly_number(call[1]);
    return x.is_null() || y.is_null() ? Datum{} : real_or_null(Fn(to_real(x), to_real(y)));
}

/// Integers stay as they are.
template <auto Fn> Datum to_whole(const Call& call) {
    const Datum x = strictly_number(call[0]);
    return x.type == ValueType::real ? real_or_null(Fn(x.as.real)) : x;
}

Datum absolute(const Call& call) {
    const Datum x = call[0];
    if (x.type == ValueType::large_integer) return x;
    if (x.type != ValueType::integer) return real_or_null(std::abs(to_real(x)));
    if (x.as.integer != std::numeric_limits<std::int64_t>::min())
        return Datum::integer(std::abs(x.as.integer));
    call.context.fail(fail(ErrorCode::limit, "integer overflow in abs()"));
    return {};
}

Datum sign(const Call& call) {
    const Datum x = strictly_number(call[0]);
    return x.is_null() || is_nan(x) ? Datum{} : Datum::integer(compare(x, Datum::integer(0)));
}

/// Halves round away from zero, judged by the 15 digits that the user sees: 2.675 gives 2.68.
Datum round_to(const Call& call) {
    constexpr double all_whole = 4503599627370496.0;
    const double x = to_real(call[0]);
    const auto places = static_cast<unsigned>(
        call.args.size() > 1 ? std::clamp<std::int64_t>(to_integer(call[1]), 0, 30) : 0);
    if (!(std::abs(x) < all_whole)) return real_or_null(x);
    if (places == 0) return Datum::real(std::trunc(x + std::copysign(0.5, x)) + 0.0);
    const bool has_spare_digits = std::abs(x) * powers_of_ten[places] < 1e14;
    const double nudged = has_spare_digits ? x * (1 + 4e-16) : x;
    return Datum::real(to_real(Datum::text(fmt::format("{:.{}f}", nudged, places))));
}

double positive(double x) { return x > 0 ? x : std::nan(""); }

Datum logarithm(const Call& call) {
    if (call.args.size() == 1) return of_one<[](double x) { return std::log10(positive(x)); }>(call);
    return of_two<[](double base, double x) {
        return std::log(positive(x)) / positive(std::log(positive(base)));
    }>(call);
}

/// Of the two points in distance(x1, y1, x2, y2), or the same with z.
template <class Real> Real square_between(const Call& call, std::size_t axes) {
    Real square = 0;
    for (std::size_t axis = 0; axis < axes; ++axis) {
        const auto difference = static_cast<Real>(to_real(call[axis]) - to_real(call[axes + axis]));
        square += difference * difference;
    }
    return square;
}

Datum distance(const Call& call) {
    if (call.args.size() == 5)
        call.context.fail(fail(ErrorCode::invalid, "distance() takes 4 or 6 arguments, not 5"));
    return real_or_null(std::sqrt(square_between<double>(call, call.args.size() / 2)));
}

template <std::size_t axes> Datum distance_in_float(const Call& call) {
    if (std::ranges::any_of(call.args.first(2 * axes), &Datum::is_null)) return {};
    for (const Datum& radius : call.args.subspan(2 * axes)) {
        if (radius.type != ValueType::real) continue;
        // A radius that is a float is one that a typed search can have, and so keeps to that rule.
        const Datum narrowed = narrow_to_float(radius);
        if (narrowed.as.real != radius.as.real &&
            radius.as.real == std::sqrt(square_between<double>(call, axes)))
            return narrowed;
    }
    return real_or_null(smallest_radius(square_between<float>(call, axes)));
}

constexpr auto ceiling = [](double x) { return std::ceil(x); };
constexpr auto power = [](double x, double y) { return std::pow(x, y); };

constexpr Function on_numbers[] = {
    {"abs", 1, 1, true, absolute},
    {"distance", 4, 6, true, distance},
    {"random", 0, 0, true,
     [](const Call& call) {
         return Datum::integer(static_cast<std::int64_t>(mix(mix(0, ++*call.context.random), 0)));
     },
     true},
    {"sign", 1, 1, true, sign},
    {"round", 1, 2, true, round_to},
    {"ceil", 1, 1, true, to_whole<ceiling>},
    {"ceiling", 1, 1, true, to_whole<ceiling>},
    {"floor", 1, 1, true, to_whole<[](double x) { return std::floor(x); }>},
    {"trunc", 1, 1, true, to_whole<[](double x) { return std::trunc(x); }>},
    {"mod", 2, 2, true, of_two<[](double x, double y) { return std::fmod(x, y); }>},
    {"pow", 2, 2, true, of_two<power>},
    {"power", 2, 2, true, of_two<power>},
    {"sqrt", 1, 1, true, of_one<[](double x) { return std::sqrt(x); }>},
    {"exp", 1, 1, true, of_one<[](double x) { return std::exp(x); }>},
    {"ln", 1, 1, true, of_one<[](double x) { return std::log(positive(x)); }>},
    {"log", 1, 2, true, logarithm},
    {"log10", 1, 1, true, logarithm},
    {"log2", 1, 1, true, of_one<[](double x) { return std::log2(positive(x)); }>},
    {"pi", 0, 0, true, [](const Call&) { return Datum::real(std::numbers::pi); }},
    {"degrees", 1, 1, true, of_one<[](double x) { return x * (180 / std::numbers::pi); }>},
    {"radians", 1, 1, true, of_one<[](double x) { return x * (std::numbers::pi / 180); }>},
    {"sin", 1, 1, true, of_one<[](double x) { return std::sin(x); }>},
    {"cos", 1, 1, true, of_one<[](double x) { return std::cos(x); }>},
    {"tan", 1, 1, true, of_one<[](double x) { return std::tan(x); }>},
    {"asin", 1, 1, true, of_one<[](double x) { return std::asin(x); }>},
    {"acos", 1, 1, true, of_one<[](double x) { return std::acos(x); }>},
    {"atan", 1, 1, true, of_one<[](double x) { return std::atan(x); }>},
    {"atan2", 2, 2, true, of_two<[](double y, double x) { return std::atan2(y, x); }>},
    {"sinh", 1, 1, true, of_one<[](double x) { return std::sinh(x); }>},
    {"cosh", 1, 1, true, of_one<[](double x) { return std::cosh(x); }>},
    {"tanh", 1, 1, true, of_one<[](double x) { return std::tanh(x); }>},
};

}  // namespace

std::span<const Function> number_functions() { return on_numbers; }

bool is_distance(const Function& function) { return function.call == distance; }

const Function& float_distance(std::size_t axes) {
    static constexpr Function in_plane = {"distance", 4, 6, false, distance_in_float<2>};
    static constexpr Function in_space = {"distance", 6, 8, false, distance_in_float<3>};
    return axes == 2 ? in_plane : in_space;
}

std::size_t axes_of_distance(const Function& function, std::size_t args) {
    if (&function == &float_distance(2)) return 2;
    if (&function == &float_distance(3)) return 3;
    return is_distance(function) && args % 2 == 0 ? args / 2 : 0;
}

}  // namespace tabula::detail
