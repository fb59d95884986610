#include "expr/kernels.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <utility>

#include "base/simd.hpp"
#include "base/wide.hpp"
#include "expr/overflow.hpp"

namespace tabula::detail {
namespace {

template <class Fn>
bool integer_loop(const Payload* a, const Payload* b, unsigned count, Payload* out, Fn overflows) {
    for (unsigned i = 0; i < count; ++i) {
        std::int64_t result = 0;
        if (overflows(a[i].integer, b[i].integer, result)) return false;
        out[i].integer = result;
    }
    return true;
}

bool integer_arithmetic(Op op, const Payload* a, const Payload* b, unsigned count, Payload* out) {
    using Int = std::int64_t;
    const auto loop = [&](auto fn) { return integer_loop(a, b, count, out, fn); };
    const auto total = [&](auto fn) {
        return loop([&](Int x, Int y, Int& r) {
            r = fn(x, y);
            return false;
        });
    };
    const auto dividing = [&](auto fn) {
        return loop([&](Int x, Int y, Int& r) { return y <= 0 || (r = fn(x, y), false); });
    };
    switch (op) {
    case Op::add: return loop([](Int x, Int y, Int& r) { return add_overflows(x, y, r); });
    case Op::subtract: return loop([](Int x, Int y, Int& r) { return subtract_overflows(x, y, r); });
    case Op::multiply: return loop([](Int x, Int y, Int& r) { return multiply_overflows(x, y, r); });
    case Op::divide: return dividing(std::divides<>{});
    case Op::remainder: return dividing(std::modulus<>{});
    case Op::bit_and: return total(std::bit_and<>{});
    case Op::bit_or: return total(std::bit_or<>{});
    default: return false;
    }
}

template <class A, class B> bool real_arithmetic(Op op, A a, B b, unsigned count, Payload* out) {
    const auto loop = [&](auto fn) {
        // Tested by integer arithmetic, which vectorises: only the largest exponent carries into the sign
        // bit.
        const bool all_finite = with_wide_vectors([=] {
            constexpr std::uint64_t one = std::uint64_t{1} << 52;
            std::uint64_t carries = 0;
            in_blocks(count, [=, &carries](std::size_t i) {
                const double result = out[i].real = fn(a(i), b(i));
                carries |= (std::bit_cast<std::uint64_t>(result) & 0x7FF * one) + one;
            });
            return (carries >> 63) == 0;
        });
        return all_finite ||
               std::none_of(out, out + count, [](Payload cell) { return std::isnan(cell.real); });
    };
    switch (op) {
    case Op::add: return loop(std::plus<>{});
    case Op::subtract: return loop(std::minus<>{});
    case Op::multiply: return loop(std::multiplies<>{});
    case Op::divide: return loop([](double x, double y) { return y == 0 ? std::nan("") : x / y; });
    default: return false;
    }
}

template <class A, class B> bool comparison(Op op, A a, B b, unsigned count, Payload* out) {
    const auto loop = [&](auto fn) {
        for (unsigned i = 0; i < count; ++i) out[i].integer = fn(a(i), b(i)) ? 1 : 0;
        return true;
    };
    switch (op) {
    case Op::equal: return loop(std::equal_to<>{});
    case Op::not_equal: return loop(std::not_equal_to<>{});
    case Op::less: return loop(std::less<>{});
    case Op::less_equal: return loop(std::less_equal<>{});
    case Op::greater: return loop(std::greater<>{});
    default: return loop(std::greater_equal<>{});
    }
}

struct Integers {
    const Payload* cells;
    std::int64_t operator()(std::size_t i) const { return cells[i].integer; }
};
struct Reals {
    const Payload* cells;
    double operator()(std::size_t i) const { return cells[i].real; }
};
struct Widened {
    const Payload* cells;
    double operator()(std::size_t i) const { return static_cast<double>(cells[i].integer); }
};

/// Whether a double holds each of these integers exactly.
bool widen_exactly(const Payload* cells, unsigned count) {
    constexpr std::uint64_t half = std::uint64_t{1} << 53;
    std::uint64_t seen = 0;
    for (unsigned i = 0; i < count; ++i) seen |= cells[i].large + half;
    return seen < 2 * half;
}

bool run_binary(Op op, const Vector& a, const Vector& b, unsigned count, Vector& result) {
    const bool a_whole = a.is_or_null(ValueType::integer);
    const bool b_whole = b.is_or_null(ValueType::integer);
    if ((!a_whole && !a.is_or_null(ValueType::real)) || (!b_whole && !b.is_or_null(ValueType::real)))
        return false;
    const bool compares = is_comparison(op);
    Payload* out =
        result.start(count, compares || (a_whole && b_whole) ? ValueType::integer : ValueType::real);
    if (a_whole && b_whole) {
        return compares ? comparison(op, Integers{a.cells()}, Integers{b.cells()}, count, out)
                        : integer_arithmetic(op, a.cells(), b.cells(), count, out);
    }
    const auto as_reals = [&](auto x, auto y) {
        return compares ? comparison(op, x, y, count, out) : real_arithmetic(op, x, y, count, out);
    };
    if (!a_whole && !b_whole) return as_reals(Reals{a.cells()}, Reals{b.cells()});
    if (compares && !widen_exactly((a_whole ? a : b).cells(), count)) return false;
    return a_whole ? as_reals(Widened{a.cells()}, Reals{b.cells()})
                   : as_reals(Reals{a.cells()}, Widened{b.cells()});
}

}  // namespace

bool try_binary(Op op, const Vector& a, const Vector& b, unsigned count, Vector& result) {
    if (!run_binary(op, a, b, count, result)) return false;
    result.take_nulls(a, b, count);
    return true;
}

bool try_gather(const Column& column, std::byte* const* rows, const std::uint16_t* picked, unsigned count,
                Vector& result) {
    if (column.kind() == TypeKind::text && column.ops->is_direct && !column.nullable) {
        result.fill_texts(count, [=, offset = column.offset](unsigned i) -> std::string_view {
            const std::byte* row = rows[picked != nullptr ? picked[i] : i];
            prefetch(row, 2048);  // rows mostly follow each other
            return *reinterpret_cast<const std::string*>(row + offset);
        });
        return true;
    }
    Payload* values =
        result.start(count, column.kind() == TypeKind::real ? ValueType::real : ValueType::integer);
    return column.ops->gather(rows, column.offset, picked, count, values);
}

bool try_scatter(const Column& column, const Vector& values, unsigned count, std::byte* rows,
                 std::size_t stride) {
    const ValueType type = values.type_at(0);
    return values.is(type) && column.ops->scatter(values.cells(), type, count, rows + column.offset, stride);
}

}  // namespace tabula::detail
