#include "plan/distance_test.hpp"

#include "base/distance.hpp"
#include "expr/builtins.hpp"

namespace tabula::detail {
namespace {

bool calls(const Expr& expr, std::string_view name) {
    return expr.op == Op::call && expr.function->name == name;
}

bool add_squares(const Expr& expr, DistanceTest& test) {
    if (expr.op == Op::add) return add_squares(*expr.args[0], test) && add_squares(*expr.args[1], test);
    const bool product = expr.op == Op::multiply && same(*expr.args[0], *expr.args[1]);
    const bool is_power = (calls(expr, "pow") || calls(expr, "power")) && expr.args[1]->op == Op::constant &&
                          compare(expr.args[1]->value, Datum::integer(2)) == 0;
    if ((!product && !is_power) || expr.args[0]->op != Op::subtract) return false;
    test.own.push_back(expr.args[0]->args[0]);
    test.other.push_back(expr.args[0]->args[1]);
    return true;
}

DistanceTest between_arguments(const Expr& call, std::size_t axes) {
    const auto middle = call.args.begin() + static_cast<std::ptrdiff_t>(axes);
    return {{call.args.begin(), middle}, {middle, middle + static_cast<std::ptrdiff_t>(axes)}};
}

std::size_t axes_of(const Expr& measure) {
    return measure.op == Op::call ? axes_of_distance(*measure.function, measure.args.size()) : 0;
}

/// With the two points as they are written.
std::optional<DistanceTest> recognise(const Expr& condition) {
    DistanceTest test;
    if (condition.op == Op::in_range) {
        test = between_arguments(condition, condition.args.size() / 2);
        test.radius = condition.args.back();
        test.is_exact = true;
        test.in_float = condition.in_float;
        return test;
    }
    const bool below = condition.op == Op::less || condition.op == Op::less_equal;
    if ((!below && condition.op != Op::greater && condition.op != Op::greater_equal) || condition.varies)
        return std::nullopt;
    const Expr* measure = condition.args[below ? 0 : 1];
    while (measure->op == Op::convert || measure->op == Op::narrow) measure = measure->args[0];
    if (const std::size_t axes = axes_of(*measure); axes != 0) {
        test = between_arguments(*measure, axes);
    } else {
        test.squared = !calls(*measure, "sqrt");
        if (!add_squares(test.squared ? *measure : *measure->args[0], test) || test.own.size() < 2 ||
            test.own.size() > 3)
            return std::nullopt;
    }
    test.radius = condition.args[below ? 1 : 0];
    return test;
}

bool reads_only(const Expr& expr, SourceSet own) { return expr.sources != 0 && (expr.sources & ~own) == 0; }

/// Puts the point of these sources first. Returns false if there is none, or if the other reads them too.
bool orient(DistanceTest& test, SourceSet own) {
    for (std::size_t axis = 0; axis < test.own.size(); ++axis) {
        if (!reads_only(*test.own[axis], own)) std::swap(test.own[axis], test.other[axis]);
        if (!reads_only(*test.own[axis], own) || (test.other[axis]->sources & own) != 0) return false;
    }
    return true;
}

}  // namespace

double DistanceTest::reach(Datum value) const {
    if (is_exact) return number_or_nan(value);
    // Every number is less than a text. The slack covers the rounding of the condition itself.
    const double bound = value.has_data() ? HUGE_VAL : number_or_nan(value);
    return with_slack(squared ? std::sqrt(bound) : bound);
}

bool is_distance_test(const Expr& condition) { return recognise(condition).has_value(); }

std::optional<DistanceTest> as_distance_test(const Expr& condition, SourceSet own) {
    std::optional<DistanceTest> test = recognise(condition);
    if (!test || !orient(*test, own)) return std::nullopt;
    test->radius_is_own = reads_only(*test->radius, own);
    return test->radius_is_own || (test->radius->sources & own) == 0 ? test : std::nullopt;
}

std::optional<DistanceTest> as_distance(const Expr& measure, SourceSet own) {
    if (measure.op != Op::square_distance) return std::nullopt;
    DistanceTest points = between_arguments(measure, measure.args.size() / 2);
    return orient(points, own) ? std::optional(points) : std::nullopt;
}

}  // namespace tabula::detail
