#include "expr/points.hpp"

namespace tabula::detail {
namespace {

double number_at(const Vector& values, unsigned i) {
    return values.is(ValueType::real) ? values.cells()[i].real : number_or_nan(values[i]);
}

template <class Real> void test_range_in(std::span<const Vector* const> args, unsigned count, Payload* out) {
    const std::size_t axes = args.size() / 2;
    const auto at = [&](std::size_t arg, unsigned i) { return static_cast<Real>(number_at(*args[arg], i)); };
    for (unsigned i = 0; i < count; ++i) {
        const RangedPoint<Real> first{{at(0, i), at(1, i), axes == 3 ? at(2, i) : 0}, at(2 * axes, i), 0};
        const RangedPoint<Real> second{{at(axes, i), at(axes + 1, i), axes == 3 ? at(5, i) : 0}, 0, 0};
        out[i].integer = first.matches(second) && first.is_valid() && second.is_valid() ? 1 : 0;
    }
}

}  // namespace

void test_range(std::span<const Vector* const> args, bool in_float, unsigned count, Vector& result) {
    Payload* out = result.start(count, ValueType::integer);
    in_float ? test_range_in<float>(args, count, out) : test_range_in<double>(args, count, out);
}

void measure_squares(std::span<const Vector* const> args, unsigned count, Vector& result) {
    const std::size_t axes = args.size() / 2;
    Payload* out = result.start(count, ValueType::real);
    for (unsigned i = 0; i < count; ++i) {
        out[i].real = 0;
        for (std::size_t axis = 0; axis < axes; ++axis) {
            const double difference = number_at(*args[axis], i) - number_at(*args[axes + axis], i);
            out[i].real += difference * difference;
        }
    }
}

}  // namespace tabula::detail
