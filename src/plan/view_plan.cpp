#include "plan/view_plan.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "world/typed_expr.hpp"

namespace tabula::detail {
namespace {

/// The queries, first to last, in which a column may be looked for.
struct Sides {
    unsigned first;
    unsigned last;
};

class ViewBinder {
public:
    ViewBinder(const ViewSpec& spec, ViewPlan& plan) : nodes_(spec.nodes()), plan_(plan) {
        plan.terms.assign(spec.terms().begin(), spec.terms().end());
        for (const Term& term : plan.terms) {
            if (term.starts_side)
                plan.sides.emplace_back().first_term = static_cast<unsigned>(plan.side_of_term.size());
            ++plan.sides.back().term_count;
            plan.side_of_term.push_back(static_cast<unsigned>(plan.sides.size()) - 1);
        }
    }

    Status run() {
        std::size_t start = 0;
        for (std::size_t at = 0; at < nodes_.size(); ++at) {
            if (nodes_[at].kind != Node::Kind::clause) continue;
            TABULA_TRY(clause(static_cast<Clause>(nodes_[at].extent), nodes_.subspan(start, at - start)));
            start = at + 1;
        }
        for (SidePlan& side : plan_.sides) plan_side(side);
        plan_order();
        return {};
    }

private:
    unsigned index_of(const Node& node) const { return static_cast<unsigned>(&node - nodes_.data()); }
    /// Whether clauses still belong to the latest query alone.
    bool in_side() const { return joining_ || plan_.stages.empty(); }
    Sides visible() const { return {joining_ ? side_ : 0, side_}; }

    Status clause(Clause kind, std::span<const Node> operands) {
        if (kind >= Clause::on_reference) return join(kind, operands);
        if (joining_ && kind > Clause::box)
            return fail(ErrorCode::invalid, "the right side of a join can have only where and within");
        ViewStage stage{kind};
        switch (kind) {
        case Clause::inner_join:
        case Clause::left_join:
            joining_ = true;
            keeps_unmatched_ = kind == Clause::left_join;
            ++side_;
            return {};
        case Clause::where: {
            TABULA_LET(condition,
                       bind_condition(operands, plan_.pool, [&](const Node& node) { return leaf(node); }));
            split_conjuncts(condition, in_side() ? plan_.sides[side_].conditions : stage.exprs);
            if (in_side()) return {};
            break;
        }
        case Clause::within:
        case Clause::box:
        case Clause::nearest: {
            TABULA_LET(at, point(operands.first(3), visible()));
            stage.region = {kind, at, index_of(operands[3])};
            if (in_side()) plan_.sides[side_].regions.push_back(stage.region);
            if (in_side() && kind != Clause::nearest) return {};
            break;
        }
        case Clause::ascending:
        case Clause::descending: return order(kind == Clause::descending, operands);
        case Clause::limit: stage.parameter = index_of(operands[0]); break;
        default: {
            TABULA_LET(parent, entity_column(operands[0], visible()));
            stage.left = {parent, {}};
            stage.parameter = index_of(operands.back());
        }
        }
        plan_.stages.push_back(std::move(stage));
        return {};
    }

    Status order(bool descending, std::span<const Node> operands) {
        TABULA_LET(keys, bind_nodes(operands, plan_.pool, [&](const Node& node) { return leaf(node); }));
        if (plan_.stages.empty() || plan_.stages.back().clause != Clause::ascending)
            plan_.stages.push_back({Clause::ascending});
        ViewStage& stage = plan_.stages.back();
        for (Expr* key : keys) {
            stage.order.push_back({static_cast<unsigned>(stage.exprs.size()), descending, !descending});
            stage.exprs.push_back(key);
        }
        return {};
    }

    Status join(Clause kind, std::span<const Node> operands) {
        const Sides left{0, side_ - 1};
        const Sides right{side_, side_};
        ViewStage stage{.clause = kind, .side = side_, .keeps_unmatched = keeps_unmatched_};
        joining_ = false;
        if (kind == Clause::on_distance) {
            TABULA_TRY(distance(stage, operands));
        } else if (kind == Clause::on_equal) {
            TABULA_LET(ours, member(operands[0], left));
            TABULA_LET(theirs, member(operands[1], right));
            if (ours.columns.size() != theirs.columns.size()) {
                return fail(ErrorCode::invalid, "the join compares {} columns of {} with {} of {}",
                            ours.columns.size(), ours.table->schema().name, theirs.columns.size(),
                            theirs.table->schema().name);
            }
            stage.left = ours;
            stage.right = theirs;
        } else {
            const bool forward = kind == Clause::on_reference;
            TABULA_LET(from, member(operands[0], forward ? left : right));
            TABULA_LET(to, target_of(from, forward ? right : left));
            stage.left = forward ? from : to;
            stage.right = forward ? to : from;
        }
        plan_.stages.push_back(std::move(stage));
        return {};
    }

    Status distance(ViewStage& stage, std::span<const Node> operands) {
        TABULA_LET(ours, point(operands.first(3), {0, side_ - 1}));
        TABULA_LET(theirs, point(operands.subspan(3, 3), {side_, side_}));
        if (ours.columns.size() != theirs.columns.size())
            return fail(ErrorCode::invalid, "one point has two axes and the other three");
        stage.left = ours;
        stage.right = theirs;
        stage.parameter = index_of(operands[6]);
        if (operands[6].kind != Node::Kind::column) return {};
        TABULA_LET(radius, column(operands[6], {0, side_}));
        stage.radius = radius;
        return radius.column->is_number()
                   ? Status()
                   : fail(ErrorCode::invalid, "the radius {} is not a number", radius.column->name);
    }

    /// In the latest query that has the table.
    template <class Wanted> std::optional<SideColumn> find_table(Sides sides, Wanted wanted) const {
        for (auto term = static_cast<unsigned>(plan_.terms.size()); term-- > 0;) {
            const unsigned side = plan_.side_of_term[term];
            const Term& found = plan_.terms[term];
            if (side >= sides.first && side <= sides.last && found.role != Role::excluded &&
                wanted(*found.table))
                return SideColumn{side, term, found.table};
        }
        return std::nullopt;
    }

    Result<SideColumns> member(const Node& node, Sides sides) const {
        if (node.side != Node::any_side)
            sides = {std::max<unsigned>(sides.first, node.side), std::min<unsigned>(sides.last, node.side)};
        std::optional<SideColumn> found = find_table(sides, [&](const Table& table) {
            return table.schema().cpp != nullptr &&
                   table.schema().cpp->fingerprint == node.table->fingerprint;
        });
        if (!found)
            return fail(ErrorCode::invalid,
                        "a column of {0} is used where the query lacks that table; add With<...> for {0}",
                        node.table->name.text);
        TABULA_LET(columns, columns_of(node, found->table->schema()));
        found->column = columns[0];
        return SideColumns{*found, std::move(columns)};
    }

    Result<SideColumn> column(const Node& node, Sides sides) const {
        TABULA_LET(found, member(node, sides));
        TABULA_TRY(column_of(node, found.table->schema()).status());
        return SideColumn(found);
    }

    Result<SideColumn> entity_column(const Node& node, Sides sides) const {
        TABULA_LET(found, column(node, sides));
        if (found.column->type == ColumnType::entity) return found;
        return fail(ErrorCode::invalid, "{}.{} is not an Entity", found.table->schema().name,
                    found.column->name);
    }

    /// What a reference column points at, in one of these queries.
    Result<SideColumns> target_of(const SideColumns& from, Sides sides) const {
        if (from.columns.size() == 1 && from.column->type == ColumnType::entity)
            return SideColumns{{sides.last}};
        static const std::list<Reference> no_references;
        for (const Reference& reference :
             from.table->rules != nullptr ? from.table->rules->references : no_references) {
            if (reference.columns != from.columns || reference.target_index == nullptr) continue;
            std::optional<SideColumn> found =
                find_table(sides, [&](const Table& table) { return &table == reference.target; });
            if (!found)
                return fail(ErrorCode::invalid, "the query lacks {}, which {} refers to",
                            reference.target_table, from.column->name);
            found->column = reference.targets[0];
            return SideColumns{*found, reference.targets};
        }
        if (from.columns.size() != 1) {
            return fail(ErrorCode::invalid,
                        "the columns {} to {} of {} are not one declared reference; name one of them",
                        from.column->name, from.columns.back()->name, from.table->schema().name);
        }
        return fail(ErrorCode::invalid, "{}.{} is neither an Entity nor a declared reference",
                    from.table->schema().name, from.column->name);
    }

    Result<SideColumns> point(std::span<const Node> axes, Sides sides) const {
        SideColumns made;
        for (const Node& axis : axes) {
            if (!axis) continue;
            TABULA_LET(found, column(axis, sides));
            if (!found.column->is_number() || (!made.columns.empty() && found.term != made.term)) {
                return fail(ErrorCode::invalid, "a point's axes must be number columns of one table");
            }
            static_cast<SideColumn&>(made) = found;
            made.columns.push_back(found.column);
        }
        return made;
    }

    Result<Operand> leaf(const Node& node) {
        if (node.kind == Node::Kind::value) return Operand{plan_.pool.parameter(index_of(node), "?")};
        TABULA_LET(found, member(node, visible()));
        Operand operand;
        for (const Column* each : found.columns) {
            operand.push_back(plan_.pool.column(
                found.term, *each, fmt::format("{}.{}", found.table->schema().name, each->name)));
        }
        return operand;
    }

    void plan_side(SidePlan& side) const {
        for (Expr* condition : side.conditions) {
            const bool one_table = std::has_single_bit(condition->sources) &&
                                   plan_.terms[lowest_bit(condition->sources)].role == Role::required;
            const std::optional<ColumnTest> test =
                one_table ? as_column_test(*condition, lowest_bit(condition->sources)) : std::nullopt;
            test ? side.tests.push_back(*test) : side.filters.push_back(condition);
        }
        for (unsigned term = side.first_term; term < side.first_term + side.term_count; ++term) {
            if (plan_.terms[term].role == Role::required)
                add_access_paths(*plan_.terms[term].table, term, side.conditions, 0, side.paths.searches);
        }
    }

    /// For a view that starts with an order and a limit.
    void plan_order() const {
        const std::vector<ViewStage>& stages = plan_.stages;
        if (stages.size() < 2 || stages[0].clause != Clause::ascending || stages[1].clause != Clause::limit)
            return;
        const Expr& key = *stages[0].exprs[0];
        if (key.op != Op::column || plan_.terms[key.source].role != Role::required) return;
        SidePlan& side = plan_.sides[0];
        side.paths.ordered = ordered_path(*plan_.terms[key.source].table, key, side.conditions,
                                          stages[0].order[0].descending, false);
    }

    std::span<const Node> nodes_;
    ViewPlan& plan_;
    unsigned side_ = 0;
    bool joining_ = false;
    bool keeps_unmatched_ = false;
};

}  // namespace

Result<std::unique_ptr<ViewPlan>> plan_view(const ViewSpec& spec) {
    auto plan = std::make_unique<ViewPlan>();
    TABULA_TRY(ViewBinder(spec, *plan).run());
    return plan;
}

}  // namespace tabula::detail
