// SQL's scalar functions.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "expr/function.hpp"

namespace tabula::detail {

std::vector<std::string_view> builtin_names();

/// `name` is in lower case. Null if there is none.
const Function* find_builtin(std::string_view name);

std::span<const Function> number_functions();
std::span<const Function> text_functions();

/// Whether it is one of `number_functions`.
bool takes_numbers(const Function& function);
/// Whether its result, unless NULL, is one of its arguments.
bool gives_an_argument(const Function& function);

}  // namespace tabula::detail
