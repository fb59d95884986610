// Distances between points whose axes are columns of a batch.
#pragma once

#include <span>

#include "expr/vector.hpp"
#include "index/ranged_point.hpp"

namespace tabula::detail {

/// Calls `store(i, number)` for each of the first `count` values. NULL gives NaN.
template <class Store> void each_number(const Vector& values, unsigned count, Store store) {
    if (values.is(ValueType::real)) {
        for (unsigned i = 0; i < count; ++i) store(i, values.cells()[i].real);
    } else {
        for (unsigned i = 0; i < count; ++i) store(i, number_or_nan(values[i]));
    }
}

/// `args` are the axes of two points, and then a radius. A point with a NULL axis is near nothing.
void test_range(std::span<const Vector* const> args, bool in_float, unsigned count, Vector& result);

/// `args` are the axes of two points.
void measure_squares(std::span<const Vector* const> args, unsigned count, Vector& result);

}  // namespace tabula::detail
