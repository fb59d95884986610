// RIGHT and FULL joins, which the planner does not know.
//
// Such a join is the rows of an inner or a left join, and after them the rows of the right side that a left
// join the other way round finds no match for. The union has every column of every table, and each table's
// name stands for its share of them.
#include "base/error.hpp"
#include "sql/bind/binder.hpp"

namespace tabula::detail {
namespace {

/// Returns its place.
unsigned add_column(BoundQuery& query, Expr* value, std::string_view name, bool hidden) {
    query.outputs.push_back(value);
    query.columns.push_back({std::string(name), value->affinity, value->traits, hidden, value->collating});
    return static_cast<unsigned>(query.columns.size()) - 1;
}

}  // namespace

/// Returns the scope's ranges as they lie in those outputs.
std::vector<Binder::Range> Binder::output_every_column(Scope& scope) {
    BoundQuery& query = *scope.query;
    std::vector<Range> ranges = scope.ranges;
    for (unsigned place = 0; place < ranges.size(); ++place) {
        Range& range = ranges[place];
        range.source = 0;
        range.first_column = static_cast<unsigned>(query.columns.size());
        each_column(scope, place, [&](Found found, std::string_view name, bool hidden) {
            add_column(query, column_expr(scope, {place, found.column, true}), name, hidden);
        });
        range.column_count = static_cast<unsigned>(query.columns.size()) - range.first_column;
        for (auto& [column, merged] : range.merged_into)
            merged = add_column(query, column_expr(scope, {place, column}), "", true);
    }
    return ranges;
}

/// `ranges` are those of the left side, and then that of the right.
std::vector<Binder::Range> Binder::right_join_part(const ParsedSource& parsed, std::array<Source, 2> sides,
                                                   std::vector<Range> ranges, bool is_unmatched,
                                                   Scope& whole) {
    const auto last_column = static_cast<unsigned>(sides[0].query->columns.size()) - 1;
    BoundQuery& part = *open();
    part.correlations = whole.query->correlations;
    part.reads_changing = whole.query->reads_changing;
    for (Range& range : ranges) range.source = (&range == &ranges.back()) != is_unmatched ? 1 : 0;
    Scope scope{&part, whole.outer, open_.size(), std::move(ranges)};
    if (is_unmatched) std::swap(sides[0], sides[1]);
    sides[1].left_joined = is_unmatched || parsed.left;
    for (Source& side : sides) add_source(std::move(side), scope);

    std::vector<Expr*>& conditions = part.sources[1].left_joined ? part.sources[1].on : part.conditions;
    const SharedColumns shared =
        join_shared(parsed, static_cast<unsigned>(scope.ranges.size()) - 1, scope, conditions);
    if (parsed.on != nullptr) split_conjuncts(condition_in("ON", *parsed.on, scope), conditions);
    if (is_unmatched)
        part.conditions.push_back(
            pool_.make(Op::is, {pool_.field(1, last_column, Affinity::none, "match"), pool_.constant({})}));

    std::vector<Range> packed = output_every_column(scope);
    for (const auto& [left, right] : shared) {
        Expr* merged = column_expr(scope, right);
        if (parsed.left)
            merged = one_of_its_arguments(pool_.make(Op::coalesce, {column_expr(scope, left), merged}));
        packed[left.range].merged_into[left.column] = add_column(part, merged, "", true);
    }
    whole.query->parts.push_back(close(&part));
    return packed;
}

void Binder::right_join(std::span<const ParsedSource> parsed, Scope& scope) {
    constexpr unsigned operators = 6;
    const ParsedSource& last = parsed.back();
    const Nested nested(*this, last.place, operators);
    if (parsed[0].is_target)
        fail_at(last.place, fail(ErrorCode::invalid, "in an UPDATE, put a RIGHT or FULL join in a subquery"));
    if (error_) return;
    BoundQuery& both = *open();
    both.kind = BoundQuery::Kind::compound;
    both.set_ops = {SetOp::union_all};
    Scope whole{&both, scope.outer, open_.size()};

    Scope left{open(), scope.outer, open_.size()};
    from(parsed.first(parsed.size() - 1), left);
    std::vector<Range> ranges = output_every_column(left);
    add_column(*left.query, pool_.constant(Datum::boolean(true)), "", true);  // NULL where it has no match
    left.query->runs_once = true;
    std::array<Source, 2> sides;
    sides[0].query = close(left.query);

    ranges.push_back(range_of_source(last));
    sides[1] = source(last, whole, ranges.back());
    sides[1].name = ranges.back().name;
    if (uses_ && !ranges.back().table.empty()) uses_->push_back({last.table.place, ranges.back().table});
    if (!error_) {
        // Both parts must see the same rows, also of a query that calls random().
        if (sides[1].query != nullptr && last.arguments.empty())
            const_cast<BoundQuery*>(sides[1].query)->runs_once = true;
        right_join_part(last, sides, ranges, false, whole);
        scope.ranges = right_join_part(last, sides, ranges, true, whole);
        both.columns = both.parts[0]->columns;
    }
    Source joined;
    joined.query = close(&both);
    add_source(std::move(joined), scope);
}

}  // namespace tabula::detail
