// Keeps a statement within the stack that the manual states, however the library was compiled.
//
// The parser and the binder recurse, and measure what they have used as they go. A plan recurses too, as it
// is built, run and destroyed, and it cannot stop half way. So the binder counts the steps of its longest
// chain of calls beforehand.
#pragma once

#include <cstddef>
#include <cstdint>

#include <tabula/result.hpp>

namespace tabula::detail {

class StackBudget {
public:
    /// Counts from the caller.
    void start();
    /// Whether the calls that lead here have used it up.
    bool is_spent() const;
    /// Whether it holds this many operators and expressions, each of which calls the next.
    bool holds_steps(unsigned steps) const;
    static Error refusal();

private:
    std::uintptr_t start_ = 0;
    std::size_t bytes_ = 0;
};

}  // namespace tabula::detail
