#include "plan/distance_test.hpp"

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

/// With the two points as they are written.
std::optional<DistanceTest> recognise(const Expr& condition) {
    const bool below = condition.op == Op::less || condition.op == Op::less_equal;
    if ((!below && condition.op != Op::greater && condition.op != Op::greater_equal) || condition.varies)
        return std::nullopt;
    const Expr* measure = condition.args[below ? 0 : 1];
    while (measure->op == Op::convert || measure->op == Op::narrow) measure = measure->args[0];
    DistanceTest test;
    test.radius = condition.args[below ? 1 : 0];
    const auto axes = static_cast<std::ptrdiff_t>(
        measure->op == Op::call ? axes_of_distance(*measure->function, measure->args.size()) : 0);
    if (axes != 0) {
        const auto middle = measure->args.begin() + axes;
        test.own.assign(measure->args.begin(), middle);
        test.other.assign(middle, middle + axes);
        return test;
    }
    test.squared = !calls(*measure, "sqrt");
    if (!add_squares(test.squared ? *measure : *measure->args[0], test) || test.own.size() < 2 ||
        test.own.size() > 3)
        return std::nullopt;
    return test;
}

}  // namespace

bool is_distance_test(const Expr& condition) { return recognise(condition).has_value(); }

std::optional<DistanceTest> as_distance_test(const Expr& condition, unsigned source) {
    std::optional<DistanceTest> test = recognise(condition);
    if (!test) return test;
    const SourceSet own = source_bit(source);
    for (std::size_t axis = 0; axis < test->own.size(); ++axis) {
        if (test->own[axis]->sources != own) std::swap(test->own[axis], test->other[axis]);
        if (test->own[axis]->sources != own || (test->other[axis]->sources & own) != 0) return std::nullopt;
    }
    test->radius_is_own = test->radius->sources == own;
    return test->radius_is_own || (test->radius->sources & own) == 0 ? test : std::nullopt;
}

}  // namespace tabula::detail
