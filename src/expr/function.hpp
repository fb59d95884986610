#pragma once

#include <span>
#include <string_view>

#include "expr/context.hpp"

namespace tabula::detail {

struct Function;

/// One call of a scalar function.
struct Call {
    std::span<const Datum> args;
    /// Holds the text of the result.
    Arena& text;
    Context& context;
    const Function& function;

    Datum operator[](std::size_t i) const { return args[i]; }
};

struct Function {
    static constexpr unsigned any_count = 127;

    std::string_view name;
    unsigned fewest_args = 0;
    unsigned most_args = 0;
    /// If set, a NULL argument gives NULL without a call.
    bool strict = true;
    Datum (*call)(const Call&) = nullptr;
    bool varies = false;
    /// If it is set, it is tried first on each batch whose first argument has one value for all rows. It
    /// returns false to leave the batch to `call`.
    bool (*call_on_batch)(std::span<const Vector* const> args, unsigned count, Vector& result) = nullptr;

    /// As the arrows are.
    bool is_operator() const { return name.starts_with('-'); }
};

}  // namespace tabula::detail
