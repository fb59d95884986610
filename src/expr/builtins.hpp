// SQL's scalar functions.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "base/collation.hpp"
#include "expr/function.hpp"

namespace tabula::detail {

std::vector<std::string_view> builtin_names();

/// `name` is in lower case. Null if there is none.
const Function* find_builtin(std::string_view name);

std::span<const Function> number_functions();
std::span<const Function> text_functions();
std::span<const Function> json_functions();

/// Whether a function puts this argument into JSON, and so must be given its JSON text, or NULL.
bool puts_into_json(const Function& function, std::size_t argument);
/// What stands in for a function whose result is to go into JSON. Null if that result is a plain value.
const Function* giving_json(const Function& function);
/// Gives the JSON text of a plain value.
const Function& json_of_value();

/// Whether it is one of `number_functions`.
bool takes_numbers(const Function& function);
/// Whether it is the built-in distance().
bool is_distance(const Function& function);
/// Stands in for distance() where points of floats are tested against a radius, so that the comparison is the
/// one in base/distance.hpp. The radii may follow the points: a point is on the edge of one that is exactly
/// its distance(), as when a game reads a distance and searches with it.
const Function& float_distance(std::size_t axes);
/// How many axes the points have in a call with so many arguments, or 0 if it measures no distance.
std::size_t axes_of_distance(const Function& function, std::size_t args);
/// Whether its result, unless NULL, is one of its arguments.
bool gives_an_argument(const Function& function);

/// `collation_key` as a function, for any collation but `binary`.
const Function& key_function(Collation collation);

}  // namespace tabula::detail
