#include "sql/prepared.hpp"

#include "plan/explain.hpp"
#include "sql/parser.hpp"

namespace tabula {
namespace detail {

Result<std::unique_ptr<Prepared>> Prepared::make(Core& core, std::string_view sql) {
    TABULA_LET(parsed, parse(sql));
    auto prepared = std::make_unique<Prepared>(core, std::move(parsed));
    TABULA_TRY(prepared->compile());
    return prepared;
}

Status Prepared::compile() {
    if (parsed_->query == nullptr) return {};
    TABULA_LET(query, Binder(core_.store, *parsed_, bound_).bind(*parsed_->query));
    query_ = query;
    const Runtime runtime{core_.store, context_};
    context_.resize(bound_.parameter_count);
    for (const BoundSubquery& subquery : bound_.subqueries) {
        context_.subqueries.push_back(subqueries_.emplace_back(make_subquery(subquery, runtime)).get());
    }
    root_ = make_operator(*query, runtime);
    return {};
}

std::span<const OutputColumn> Prepared::columns() const {
    static const OutputColumn plan{"plan"};
    if (parsed_->explain) return {&plan, 1};
    return query_ != nullptr ? std::span(query_->columns) : std::span<const OutputColumn>();
}

Status Prepared::run(std::span<const Value> parameters, Sink sink) {
    if (parameters.size() != parsed_->parameter_count) {
        return fail(ErrorCode::invalid, "the statement has {} parameters, and {} values were given",
                    parsed_->parameter_count, parameters.size());
    }
    for (unsigned i = 0; i < parameters.size(); ++i) {
        if (parameters[i].view().size() > max_value_size) {
            return fail(ErrorCode::limit, "parameter {} is longer than {} bytes", i + 1, max_value_size);
        }
        context_.set_parameter(i, Datum::of(parameters[i]));
    }
    context_.begin();
    if (parsed_->explain) return explain(sink);
    if (root_ != nullptr) root_->run(sink);
    return context_.status();
}

Status Prepared::explain(Sink sink) {
    context_.analyzes = parsed_->analyze;
    if (parsed_->analyze) root_->run([](Columns) { return true; });
    TABULA_TRY(context_.status());
    RowBuffer lines;
    for (const std::string& line : explain_plan(*query_, bound_.subqueries, parsed_->analyze)) {
        const Datum text = Datum::text(line);
        lines.append({&text, 1});
    }
    RowEmitter().emit(lines.rows(), 1, sink);
    return {};
}

}  // namespace detail

Result<ResultSet> World::sql(std::string_view statement, std::span<const Value> parameters) {
    detail::Core& core = detail::core_of(*front_);
    const auto run = [&]() -> Result<ResultSet> {
        TABULA_LET(prepared, detail::Prepared::make(core, statement));
        ResultSet result;
        for (const detail::OutputColumn& column : prepared->columns()) result.columns.push_back(column.name);
        TABULA_TRY(prepared->run(parameters, [&](detail::Columns batch) {
            for (unsigned i = 0; i < batch.size; ++i) {
                std::vector<Value>& row = result.rows.emplace_back();
                row.reserve(batch.vectors.size());
                for (const detail::Vector* vector : batch.vectors) row.push_back(to_value((*vector)[i]));
            }
            return true;
        }));
        return result;
    };
    return core.issue(run());
}

}  // namespace tabula
