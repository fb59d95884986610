// What count, sum, total and avg keep of the values so far.
#pragma once

#include "base/error.hpp"
#include "expr/overflow.hpp"
#include "expr/scalar.hpp"
#include "query/bound_query.hpp"

namespace tabula::detail {

struct Sum {
    std::int64_t count = 0;
    std::int64_t integer = 0;
    double real = 0;
    bool inexact = false;
    bool overflowed = false;

    void add(std::int64_t value) {
        ++count;
        real += static_cast<double>(value);
        if (add_overflows(integer, value, integer) && !inexact) overflowed = true;
    }
    void add(double value) {
        ++count;
        real += value;
        inexact = true;
    }
    void add(Datum value) {
        if (value.type == ValueType::text) value = parse_number(value.view()).value_or(value);
        if (value.type == ValueType::integer) {
            add(value.as.integer);
        } else if (!value.is_null()) {
            add(to_real(value));
        }
    }
    void add(const Sum& later) {
        count += later.count;
        real += later.real;
        inexact = inexact || later.inexact;
        overflowed =
            (add_overflows(integer, later.integer, integer) || overflowed || later.overflowed) && !inexact;
    }

    /// `label` names the aggregate if it has overflowed.
    Datum result(AggregateKind kind, std::string_view label, Context& context) const {
        if (kind == AggregateKind::total) return real_or_null(real);
        if (kind == AggregateKind::average)
            return count == 0 ? Datum{} : real_or_null(real / static_cast<double>(count));
        if (kind != AggregateKind::sum) return Datum::integer(count);
        if (overflowed) context.fail(fail(ErrorCode::limit, "integer overflow in {}", label));
        if (count == 0) return {};
        return inexact ? real_or_null(real) : Datum::integer(integer);
    }
};

}  // namespace tabula::detail
