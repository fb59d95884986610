#pragma once

#include <span>

#include <tabula/detail/page_join.hpp>
#include <tabula/result.hpp>

namespace tabula::detail {

/// What a job may use.
struct Permit {
    /// What a system declared, or the tables of a parallel loop.
    std::span<const Term> terms;
    bool in_parallel_loop = false;
    /// For a parallel loop: that of the job that started it, if one did.
    const Permit* outer = nullptr;

    Status check(const Term& term) const;
};

}  // namespace tabula::detail
