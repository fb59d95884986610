#include "jobs/permit.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "catalog/schema.hpp"

namespace tabula::detail {

Status Permit::check(const Term& term) const {
    // No row comes or goes while jobs run, so anyone may ask whether one is there.
    const Schema& schema = term.table->schema();
    if (term.role == Role::excluded || schema.size == 0) return {};
    const auto has = [&](bool writing) {
        return std::ranges::any_of(
            terms, [&](const Term& own) { return own.table == term.table && (own.writes || !writing); });
    };
    if (!in_parallel_loop) {
        if (has(term.writes)) return {};
        return fail(ErrorCode::invalid,
                    "it {} {}, and none of its parameters says so; add a query of that table, or World&",
                    term.writes ? "writes" : "reads", quote(schema.name));
    }
    if (term.writes)
        return fail(ErrorCode::invalid,
                    "a parallel loop may write only the rows that it is given, and not {}",
                    quote(schema.name));
    if (has(true))
        return fail(ErrorCode::invalid, "a parallel loop that writes {} cannot read other rows of it",
                    quote(schema.name));
    return outer != nullptr ? outer->check(term) : Status();
}

}  // namespace tabula::detail
