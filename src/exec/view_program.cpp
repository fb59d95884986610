#include "exec/view_program.hpp"

#include "base/error.hpp"
#include "exec/hierarchy.hpp"
#include "exec/sort.hpp"
#include "expr/typed_expr.hpp"

namespace tabula::detail {
namespace {

bool reads_one_cluster(const BoundQuery& query) {
    return query.input == nullptr && query.sources.back().side == 0;
}

/// Null unless the query wants all the rows of one cluster, in an order that can be kept.
std::unique_ptr<Orderer> orderer_for(const BoundQuery& query, const BoundView& view, HotState& hot) {
    if (query.order.empty() || query.limit != nullptr || !reads_one_cluster(query)) return nullptr;
    const Expr& first = *query.outputs[0];
    if (first.op == Op::subquery) return make_kept_depths(view.hierarchy_steps[first.index], hot);
    return make_kept_order(query, hot);
}

/// Null unless the plan only looks outward from a point, and has no other conditions than column tests.
const OrderedPath* outward_path_of(const Plan& plan) {
    if (!reads_one_cluster(plan.query) || !plan.guards.empty()) return nullptr;
    const Step& step = plan.route.steps[0];
    const std::optional<OrderedPath>& path = step.scan.paths.ordered;
    if (!path || !path->lookup.ball || step.scan.tests_as_indexed()) return nullptr;
    return step.scan.filters.size() == 1 && step.filters.empty() ? &*path : nullptr;
}

}  // namespace

TupleQuery::TupleQuery(const BoundQuery& query, Runtime& runtime, TupleQuery* input,
                       std::unique_ptr<Orderer> orderer)
    : query_(query),
      runtime_(runtime),
      context_(runtime.context),
      input_(input),
      join_(query, runtime, &input_tuples_),
      sorter_(query.order, runtime.context),
      orderer_(std::move(orderer)) {
    const Plan& plan = runtime.plans[query.number];
    if (const OrderedPath* outward = outward_path_of(plan)) {
        nearest_.emplace(plan, plan.clusters[0], plan.route.steps[0].scan, *outward->table,
                         *outward->lookup.index);
        ball_ = &*outward->lookup.ball;
    }
    for (unsigned source = 0; source < query.sources.size(); ++source) {
        if (query.sources[source].side < side_sources_.size()) continue;
        if (query.sources[source].left_joined) left_joined_ |= 1U << side_sources_.size();
        side_sources_.push_back(source);
    }
}

void TupleQuery::run(Tuples& tuples) {
    tuples.clear();
    tuples.left_joined = left_joined_;
    const std::uint64_t wanted = window_of(query_, context_).take;
    if (wanted == 0) return;
    if (input_ != nullptr) input_->run(input_tuples_);
    if (context_.failed()) return;
    if (run_nearest(wanted, tuples) || run_orderer(tuples)) return;
    if (!query_.order.empty()) return run_sorted(wanted, tuples);
    join_.run([&](JoinedRows& rows) {
        append_slots(rows,
                     {static_cast<unsigned>(std::min<std::uint64_t>(rows.size(), wanted - tuples.size()))},
                     tuples);
        return tuples.size() < wanted;
    });
}

bool TupleQuery::run_nearest(std::uint64_t wanted, Tuples& tuples) {
    if (!nearest_ || runtime_.analysis) return false;
    const auto along = [&](std::size_t axis) {
        return evaluate_fixed(*ball_->other[axis], context_).as.real;
    };
    const Coordinates centre = {along(0), along(1), ball_->other.size() == 3 ? along(2) : 0};
    const double range = evaluate_fixed(*ball_->radius, context_).as.real;
    const auto count = static_cast<std::size_t>(std::min<std::uint64_t>(wanted, SIZE_MAX));
    if (!neighbours_.start(centre, range, count, nearest_->judges_in_float())) return true;
    nearest_->prepare(context_);
    const std::int64_t rows = nearest_->rows_of_other_ways();
    std::int64_t work_left =
        NearestSearch::least_work + 2 * rows + std::min(NearestSearch::work_for_matches(count), 16 * rows);
    if (!nearest_->search(neighbours_, work_left)) return false;
    for (const Neighbours::Found& found : neighbours_.finish()) tuples.slots[0].push_back(found.slot);
    return true;
}

bool TupleQuery::run_orderer(Tuples& tuples) {
    if (orderer_ == nullptr || !orderer_->start()) return false;
    join_.run([&](JoinedRows& rows) {
        orderer_->add(rows);
        return true;
    });
    orderer_->finish(tuples.slots[0]);
    return true;
}

void TupleQuery::run_sorted(std::uint64_t wanted, Tuples& tuples) {
    unsorted_.clear();
    sorter_.start(wanted);
    join_.run([&](JoinedRows& rows) {
        const Columns keys = projection_(query_.outputs, rows.batch(), {rows.size()}, context_);
        append_slots(rows, sorter_.add(keys), unsorted_);
        return true;
    });
    sorter_.finish();
    const std::span<const std::uint32_t> order = sorter_.arrivals();
    for (std::size_t side = 0; side < side_sources_.size(); ++side) {
        tuples.slots[side].resize(order.size());
        std::ranges::transform(order, tuples.slots[side].begin(),
                               [&](std::uint32_t arrival) { return unsorted_.slots[side][arrival]; });
    }
}

void TupleQuery::append_slots(JoinedRows& rows, Selection selection, Tuples& tuples) const {
    for (std::size_t side = 0; side < side_sources_.size() && selection.size != 0; ++side) {
        if (selection.picked == nullptr && selection.size == rows.size()) {
            rows.append_slots(side_sources_[side], tuples.slots[side]);
            continue;
        }
        const std::span<const std::uint32_t> slots = rows.slots(side_sources_[side]);
        for (unsigned i = 0; i < selection.size; ++i) tuples.slots[side].push_back(slots[selection[i]]);
    }
}

Result<std::unique_ptr<ViewProgram>> ViewProgram::compile(const ViewSpec& spec, const Keys& keys) {
    auto program = std::make_unique<ViewProgram>();
    Runtime& runtime = program->runtime_;
    TABULA_TRY(bind_view(spec, program->bound_));
    for (const Term& term : spec.terms()) program->sizes_.add(*term.table);
    runtime.context.resize(spec.nodes().size());
    for (const HierarchyStep& step : program->bound_.hierarchy_steps) {
        program->hierarchy_steps_.push_back(make_hierarchy_step(step, keys, runtime.context));
        runtime.context.subqueries.push_back(program->hierarchy_steps_.back().get());
    }
    TupleQuery* input = nullptr;
    for (const BoundQuery& query : program->bound_.queries) {
        plan_query(query, true, runtime.plans);
        input = &program->queries_.emplace_back(query, runtime, input,
                                                orderer_for(query, program->bound_, spec.hot_state()));
    }
    return program;
}

Status ViewProgram::run(std::span<const Node> nodes, Tuples& tuples) {
    Context& context = runtime_.context;
    context.begin(unlimited);
    for (unsigned i = 0; i < nodes.size(); ++i) {
        if (nodes[i].kind == Node::Kind::value) context.set_parameter(i, value_of(nodes[i]));
    }
    for (const unsigned count : bound_.counts)
        context.set_parameter(count, Datum::integer(to_integer(value_of(nodes[count]))));
    queries_.back().run(tuples);
    if (context.failed()) tuples.clear();
    return context.status();
}

Result<std::string> ViewProgram::explain(std::span<const Node> nodes, bool analyzes) {
    const Finally analyzed([&] { runtime_.analysis.reset(); });
    if (analyzes) {
        runtime_.analysis.emplace();
        Tuples tuples;
        TABULA_TRY(run(nodes, tuples));
    }
    std::string text;
    for (const std::string& line : explain_plan(bound_.queries.back(), {}, runtime_.plans, runtime_.analysis))
        text.append(line).push_back('\n');
    return text;
}

}  // namespace tabula::detail
