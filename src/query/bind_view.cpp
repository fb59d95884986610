// Each clause of a view applies to the rows of those before it. Most can still be gathered in one query, as
// conditions and joins. One that would change what an earlier order or limit means starts a new query, with
// the view so far as its input.
#include "query/bind_view.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "expr/typed_expr.hpp"
#include "query/view_names.hpp"
#include "rules/rules.hpp"

namespace tabula::detail {
namespace {

bool may_hold_text(const Column& column) {
    return column.kind() == TypeKind::text || column.kind() == TypeKind::dynamic;
}

class ViewBinder {
public:
    ViewBinder(const ViewSpec& spec, BoundView& bound)
        : nodes_(spec.nodes()), names_(spec.terms()), bound_(bound), pool_(bound.exprs) {}

    Status run() {
        bound_.queries.emplace_back();
        add_side(false);
        std::size_t start = 0;
        for (std::size_t at = 0; at < nodes_.size(); ++at) {
            if (nodes_[at].kind != Node::Kind::clause) continue;
            const auto kind = static_cast<Clause>(nodes_[at].extent);
            TABULA_TRY(clause(kind, nodes_.subspan(start, at - start)));
            previous_ = kind;
            start = at + 1;
        }
        return {};
    }

private:
    using Nodes = std::span<const Node>;

    BoundQuery& query() { return bound_.queries.back(); }
    Sides visible() const { return {joining_ ? side_ : 0, side_}; }

    Status clause(Clause kind, Nodes operands) {
        if (kind >= Clause::on_reference) return join(kind, operands);
        if (joining_ && kind > Clause::box)
            return fail(ErrorCode::invalid, "the right side of a join can have only where and within");
        if (needs_new_query(kind) || (side_ > 0 && starts_nearest_join(kind, operands))) start_query();
        switch (kind) {
        case Clause::inner_join:
        case Clause::left_join:
            ++side_;
            joining_ = true;
            add_side(kind == Clause::left_join);
            return {};
        case Clause::where: {
            if (operands.back().kind == Node::Kind::lambda) {
                add_condition(lambda(operands));
                return {};
            }
            TABULA_LET(condition,
                       bind_condition(operands, pool_, [&](const Node& node) { return leaf(node); }));
            add_condition(condition);
            return {};
        }
        case Clause::within:
        case Clause::box:
        case Clause::nearest: return region(kind, operands);
        case Clause::ascending:
        case Clause::descending: {
            if (operands.back().kind == Node::Kind::lambda) {
                add_order(lambda(operands), kind == Clause::descending);
                return {};
            }
            TABULA_LET(keys, bind_nodes(operands, pool_, [&](const Node& node) { return leaf(node); }));
            for (Expr* key : keys) add_order(key, kind == Clause::descending);
            return {};
        }
        case Clause::limit: add_limit(operands[0]); return {};
        default: return hierarchy(kind, operands);
        }
    }

    bool starts_nearest_join(Clause kind, Nodes operands) const {
        if (kind != Clause::inner_join && kind != Clause::left_join) return false;
        const auto ends_a_join = [](const Node& node) {
            return node.kind == Node::Kind::clause &&
                   static_cast<Clause>(node.extent) >= Clause::on_reference;
        };
        const Nodes rest = nodes_.subspan(static_cast<std::size_t>(operands.data() - nodes_.data()));
        return static_cast<Clause>(std::ranges::find_if(rest, ends_a_join)->extent) == Clause::on_nearest;
    }

    bool needs_new_query(Clause kind) {
        const auto is_order = [](Clause each) {
            return each == Clause::ascending || each == Clause::descending;
        };
        if (query().limit != nullptr || (previous_ == Clause::on_nearest && kind != Clause::limit))
            return true;
        if (query().order.empty() || kind == Clause::limit) return false;
        // In a ring, depths depend on the rows that are asked about, so no later condition may come first.
        if (kind <= Clause::box) return previous_ == Clause::parents_first;
        return !is_order(kind) || !is_order(previous_);
    }

    void start_query() {
        const BoundQuery& input = query();
        BoundQuery& next = bound_.queries.emplace_back();
        next.number = input.number + 1;
        next.input = &input;
        next.sources = input.sources;
        for (Source& source : next.sources) source.nearest_count = nullptr;
    }

    void add_side(bool left_joined) {
        first_of_side_ = query().sources.size();
        for (const Source& source : names_.sources()) {
            if (source.side == side_) query().sources.emplace_back(source).left_joined = left_joined;
        }
    }

    void add_condition(Expr* condition) {
        Source& right = query().sources[first_of_side_];
        split_conjuncts(condition, joining_ && right.left_joined ? right.on : query().conditions);
    }

    void add_order(Expr* key, bool descending) {
        query().order.push_back({static_cast<unsigned>(query().outputs.size()), descending, !descending});
        query().outputs.push_back(key);
    }

    void add_limit(const Node& node) { query().limit = count(node); }

    Expr* count(const Node& node) {
        Expr* number = parameter(node);
        bound_.counts.push_back(number->index);
        return number;
    }

    Expr* parameter(const Node& node) {
        return pool_.parameter(static_cast<unsigned>(&node - nodes_.data()), "?");
    }
    Expr* key(unsigned source) { return pool_.key(source, names_.label(source, key_column)); }

    /// A new expression for each column, or one for the key.
    Operand exprs(const SourceColumns& found) {
        if (found.columns.empty()) return {key(found.source)};
        Operand made;
        for (const Column* column : found.columns) {
            made.push_back(pool_.column(found.source, *column, names_.label(found.source, column->name)));
            made.back()->raw = true;
        }
        return made;
    }

    Result<Operand> leaf(const Node& node) {
        if (node.kind == Node::Kind::value) return Operand{parameter(node)};
        TABULA_LET(found, names_.member(node, visible()));
        return exprs(found);
    }

    /// It takes the rows of all the sides that the clause can see.
    Expr* lambda(Nodes operands) {
        Operand args;
        for (const Node& word : operands.first(operands.size() - 1)) args.push_back(parameter(word));
        const std::size_t words = args.size();
        const Sides sides = visible();
        for (unsigned side = sides.first; side <= sides.last && operands.back().extent != 0; ++side)
            args.push_back(key(names_.key_source(side)));
        const std::size_t keys = args.size() - words;
        for (const unsigned source : names_.sources_read(sides)) args.push_back(key(source));
        Expr* call = pool_.make(Op::lambda, std::move(args));
        call->index = static_cast<unsigned>(words);
        call->lambda_keys = static_cast<unsigned>(keys);
        call->label = "lambda";
        // Even one that takes nothing is asked for each match.
        for (unsigned side = sides.first; side <= sides.last; ++side)
            call->sources |= source_bit(names_.key_source(side));
        bound_.calls_back = true;
        return call;
    }

    /// A search through a spatial index sees the places from before any running loop, whatever its plan.
    Operand searched_axes(const SourceColumns& point) {
        const Table& table = *names_.sources()[point.source].table;
        Operand axes = exprs(point);
        if (spatial_index_on(table, point.columns) == nullptr) return axes;
        for (Expr* axis : axes) axis->as_indexed = &table.rules->upkeep;
        return axes;
    }

    /// The operands are three axes and a place, and then another place, or a radius and perhaps a count.
    Status region(Clause kind, Nodes operands) {
        TABULA_LET(point, names_.point(operands.first(3), visible()));
        const std::size_t axes = point.columns.size();
        if (kind == Clause::box) {
            const Operand lows = searched_axes(point);
            const Operand highs = searched_axes(point);
            const auto add_bound = [&](Op op, Expr* axis, const Node& bound) {
                add_condition(pool_.make(op, {axis, pool_.comparable(parameter(bound), *axis)}));
            };
            for (std::size_t axis = 0; axis < axes; ++axis) {
                add_bound(Op::greater_equal, lows[axis], operands[3 + axis]);
                add_bound(Op::less_equal, highs[axis], operands[6 + axis]);
            }
            return {};
        }
        const auto point_and_centre = [&](bool in_float) {
            Operand args = searched_axes(point);
            for (const Node& at : operands.subspan(3, axes))
                args.push_back(in_float ? pool_.make(Op::narrow, {parameter(at)}) : parameter(at));
            return args;
        };
        add_range(point_and_centre(are_floats(point.columns)), parameter(operands[6]),
                  are_floats(point.columns));
        if (kind == Clause::within) return {};
        add_order(pool_.make(Op::square_distance, point_and_centre(false)), false);
        add_limit(operands[7]);
        return {};
    }

    void add_range(Operand points, Expr* radius, bool in_float) {
        points.push_back(radius);
        Expr* test = pool_.make(Op::in_range, std::move(points));
        test->in_float = in_float;
        add_condition(test);
    }

    Status hierarchy(Clause kind, Nodes operands) {
        TABULA_LET(parent, names_.entity_column(operands[0], visible()));
        const Source& source = names_.sources()[parent.source];
        const auto ask = [&](HierarchyStep::Kind question, std::string_view words) {
            Expr* answer = pool_.make(Op::subquery, {key(names_.key_source(source.side))});
            answer->index = static_cast<unsigned>(bound_.hierarchy_steps.size());
            answer->is_membership = question == HierarchyStep::Kind::is_ancestor;
            answer->label =
                fmt::format("{}({})", words, names_.label(parent.source, parent.columns[0]->name));
            const auto start = static_cast<unsigned>(&operands.back() - nodes_.data());
            bound_.hierarchy_steps.push_back({question, source.table, parent.columns[0], start});
            return answer;
        };
        if (kind == Clause::parents_first) {
            add_order(ask(HierarchyStep::Kind::depth, "depth"), false);
        } else {
            add_condition(ask(HierarchyStep::Kind::is_ancestor, "is_ancestor"));
            add_order(ask(HierarchyStep::Kind::steps_up, "steps_up"), false);
        }
        return {};
    }

    Status join(Clause kind, Nodes operands) {
        const Finally joined([&] { joining_ = false; });
        const Sides left{0, side_ - 1};
        const Sides right{side_, side_};
        if (kind == Clause::on_distance) return join_by_distance(operands, left, right, {0, side_});
        if (kind == Clause::on_nearest) {
            query().sources[first_of_side_].nearest_count = count(operands[7]);
            return join_by_distance(operands, left, right, left);
        }
        if (kind == Clause::on_equal) return join_by_equality(operands, left, right);

        const bool forward = kind == Clause::on_reference;
        TABULA_LET(from, names_.member(operands[0], forward ? left : right));
        TABULA_LET(to, names_.target_of(from, forward ? right : left));
        Operand referring = exprs(from);
        for (std::size_t i = 0; i < to.columns.size(); ++i) {
            if (from.columns[i]->kind() == to.columns[i]->kind()) continue;
            referring[i] = pool_.make(Op::referred, {referring[i]});
            referring[i]->column = to.columns[i];
        }
        forward ? add_equalities(referring, exprs(to)) : add_equalities(exprs(to), referring);
        return {};
    }

    Status join_by_equality(Nodes operands, Sides left, Sides right) {
        TABULA_LET(ours, names_.member(operands[0], left));
        TABULA_LET(theirs, names_.member(operands[1], right));
        if (ours.columns.size() != theirs.columns.size()) {
            return fail(ErrorCode::invalid, "the join compares {} columns of {} with {} of {}",
                        ours.columns.size(), names_.sources()[ours.source].table->schema().name,
                        theirs.columns.size(), names_.sources()[theirs.source].table->schema().name);
        }
        // Beside an enum, a text stands for the enumerator of that name.
        const auto facing = [&](const SourceColumns& own, const SourceColumns& other) {
            Operand values = exprs(own);
            for (std::size_t i = 0; i < values.size(); ++i) {
                if (other.columns[i]->is_enum() && may_hold_text(*own.columns[i]))
                    values[i] = pool_.number_of_name(Op::enum_number, values[i], *other.columns[i]);
            }
            return values;
        };
        add_equalities(facing(ours, theirs), facing(theirs, ours));
        return {};
    }

    void add_equalities(const Operand& left, const Operand& right) {
        for (std::size_t i = 0; i < left.size(); ++i)
            add_condition(pool_.make(Op::equal, {left[i], right[i]}));
    }

    Status join_by_distance(Nodes operands, Sides left, Sides right, Sides with_radius) {
        TABULA_LET(ours, names_.point(operands.first(3), left));
        TABULA_LET(theirs, names_.point(operands.subspan(3, 3), right));
        if (ours.columns.size() != theirs.columns.size())
            return fail(ErrorCode::invalid, "one point has two axes and the other three");
        TABULA_LET(radius, radius_of(operands[6], with_radius));
        Operand points = exprs(ours);
        for (Expr* axis : exprs(theirs)) points.push_back(axis);
        add_range(std::move(points), radius, are_floats(ours.columns) && are_floats(theirs.columns));
        return {};
    }

    Result<Expr*> radius_of(const Node& node, Sides sides) {
        if (node.kind != Node::Kind::column) return parameter(node);
        TABULA_LET(radius, names_.column(node, sides));
        if (radius.columns[0]->is_number()) return exprs(radius)[0];
        return fail(ErrorCode::invalid, "the radius {} is not a number", radius.columns[0]->name);
    }

    Nodes nodes_;
    ViewNames names_;
    BoundView& bound_;
    ExprPool& pool_;
    Clause previous_ = Clause::where;
    /// The latest joined query, and its first source.
    unsigned side_ = 0;
    std::size_t first_of_side_ = 0;
    /// Whether the clauses are that query's own.
    bool joining_ = false;
};

}  // namespace

Status bind_view(const ViewSpec& spec, BoundView& bound) { return ViewBinder(spec, bound).run(); }

}  // namespace tabula::detail
