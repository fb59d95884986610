// What a statement may hold. The manual's SQL page lists these.
#pragma once

#include <cstddef>

namespace tabula::detail {

inline constexpr std::size_t max_statement_size = std::size_t{16} << 20;
/// Of expressions and queries within each other, views included. It bounds every recursion over a statement.
inline constexpr unsigned max_depth = 250;
/// After views and aliases are expanded.
inline constexpr std::size_t max_expressions = 1'000'000;
inline constexpr std::size_t max_compound_parts = 500;
inline constexpr std::size_t max_outputs = 2000;
inline constexpr unsigned max_parameters = 32766;

}  // namespace tabula::detail
