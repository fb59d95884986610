#include "sql/parse/stack_budget.hpp"

#include <algorithm>

#if defined(__EMSCRIPTEN__)
#include <emscripten/stack.h>
#elif defined(_MSC_VER)
#include <intrin.h>
#endif

#include "base/error.hpp"
#include "base/stack.hpp"

namespace tabula::detail {
namespace {

/// The rest of the stated 512 KiB is for the caller, and for the calls that do not recurse.
constexpr std::size_t stack_allowance = std::size_t{416} << 10;

#if defined(__EMSCRIPTEN__)
/// This stack holds only the variables whose address is taken.
constexpr std::size_t bytes_per_step = 400;
constexpr const char* advice = advice_for_larger_stack;

std::uintptr_t stack_position() { return emscripten_stack_get_current(); }
#else
/// As measured in builds without optimisation, whose frames are the largest.
constexpr std::size_t bytes_per_step = 600;
constexpr const char* advice = "use fewer queries, joins and expressions within each other";

std::uintptr_t stack_position() {
#if defined(_MSC_VER)
    return reinterpret_cast<std::uintptr_t>(_AddressOfReturnAddress());
#else
    return reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
#endif
}
#endif

}  // namespace

void StackBudget::start() {
    start_ = stack_position();
    bytes_ = std::min(stack_room(), stack_allowance);
}

bool StackBudget::is_spent() const { return stack_position() + bytes_ < start_; }

bool StackBudget::holds_steps(unsigned steps) const { return steps <= bytes_ / bytes_per_step; }

Error StackBudget::refusal() {
    return fail(ErrorCode::limit, "the statement is nested too deep for the stack; {}", advice);
}

}  // namespace tabula::detail
