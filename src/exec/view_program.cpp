#include "exec/view_program.hpp"

#include "base/error.hpp"
#include "exec/hierarchy.hpp"
#include "exec/sort.hpp"
#include "expr/typed_expr.hpp"

namespace tabula::detail {

TupleQuery::TupleQuery(const BoundQuery& query, Runtime& runtime, TupleQuery* input)
    : query_(query),
      context_(runtime.context),
      input_(input),
      join_(query, runtime, &input_tuples_),
      sorter_(query.order, runtime.context) {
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
    if (!query_.order.empty()) return run_sorted(wanted, tuples);
    join_.run([&](JoinedRows& rows) {
        append_slots(rows,
                     {static_cast<unsigned>(std::min<std::uint64_t>(rows.size(), wanted - tuples.size()))},
                     tuples);
        return tuples.size() < wanted;
    });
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
        const std::span<const std::uint32_t> slots = rows.slots(side_sources_[side]);
        if (selection.picked == nullptr) {
            append(tuples.slots[side], slots.first(selection.size));
            continue;
        }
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
        input = &program->queries_.emplace_back(query, runtime, input);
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
        context.set_parameter(count, Datum::integer(to_integer(context.parameter(count))));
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
