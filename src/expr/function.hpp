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
};

}  // namespace tabula::detail
