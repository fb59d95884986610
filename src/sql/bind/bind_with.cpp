// The entries of WITH. An entry has one set of rows however often it is read, so all its uses share one bound
// query, which runs once. An entry with a single plain use streams its rows, so that a LIMIT can stop it.
#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "sql/bind/binder.hpp"

namespace tabula::detail {

BoundQuery* Binder::use(NamedQuery& named, const Name& reference) {
    if (named.recursion != nullptr && open_.size() == named.open_count + 1) return current_row(named);
    if (named.expanding) {
        fail_at(reference.place,
                fail(ErrorCode::invalid, "{} can use itself only in the FROM of a part after UNION",
                     quote(reference.text)));
        return nullptr;
    }
    const ParsedNamedQuery& entry = *named.parsed;
    const auto earlier = expansions_.find(entry.query);
    // A recursion may have no end but a LIMIT outside it. If it gives the same rows anyway, each use runs it.
    const bool shares =
        earlier != expansions_.end() &&
        (uses_ || (entry.materialized.value_or(true) && (earlier->second.varies || !earlier->second.recurs)));
    const Expansion expansion = shares ? earlier->second : expand(named);
    expansions_[entry.query] = expansion;

    const bool rolls_again = expansion.varies && !expansion.recurs && repeats_ > named.declared_repeats;
    if (shares || entry.materialized.value_or(rolls_again)) expansion.query->runs_once = true;
    for (const unsigned parameter : expansion.query->correlations)
        correlate(named.declared_open_count, parameter);
    seen_.varies = seen_.varies || expansion.varies;
    seen_.recurs = seen_.recurs || expansion.recurs;
    reach(expansion.deepest, reference.place);
    return expansion.query;
}

/// Binds an entry with the names that its definition sees.
Binder::Expansion Binder::expand(NamedQuery& named) {
    const Traits seen_before = std::exchange(seen_, {.deepest = depth_});
    NamedQuery* const named_before = std::exchange(named_, named.visible);
    named.expanding = true;
    BoundQuery* bound = query(*named.parsed->query, named.outer, &named);
    named.expanding = false;
    named_ = named_before;
    rename_columns(*bound, named.parsed->columns);
    const Traits own = std::exchange(seen_, seen_before);
    const Depth below = {own.deepest.levels - depth_.levels, own.deepest.steps - depth_.steps};
    return {{own.varies, own.recurs, below}, bound};
}

/// What a recursive part reads in place of its own entry.
BoundQuery* Binder::current_row(const NamedQuery& named) {
    BoundQuery* row = open();
    row->kind = BoundQuery::Kind::values;
    row->columns = named.recursion->columns;
    for (unsigned i = 0; i < row->columns.size(); ++i) {
        const unsigned parameter = named.recursion->first_parameter + i;
        row->columns[i].traits.unconverted = true;  // the later parts are not bound yet
        row->outputs.push_back(pool_.parameter(parameter, row->columns[i].name));
        correlate(named.open_count, parameter);
    }
    return close(row);
}

}  // namespace tabula::detail
