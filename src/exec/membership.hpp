#pragma once

#include "plan/plan.hpp"

namespace tabula::detail {

/// A term for each member of a cluster of tables.
inline std::vector<Term> terms_of(const Plan& plan, const Cluster& cluster) {
    std::vector<Term> terms;
    terms.reserve(cluster.members.size());
    for (const auto [source, role] : cluster.members)
        terms.push_back(term_to_read(plan.query.sources[source].table, role));
    return terms;
}

/// Whether the slot has a row in the term's table if that is required, and none if it is excluded.
inline bool allows(const Term& term, std::uint32_t slot) {
    const Page* page = term.table->page(page_of(slot));
    return (page != nullptr && page->has(offset_of(slot))) == (term.role == Role::required);
}

/// Whether a term can rule out a slot that has a row in `offering`.
inline bool has_a_say(const Term& term, const Table& offering) {
    return term.role == Role::excluded ? term.table->size() != 0
                                       : term.role == Role::required && term.table != &offering;
}

}  // namespace tabula::detail
