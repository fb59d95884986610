#include "sql/run/program.hpp"

#include <algorithm>

#include "plan/explain.hpp"
#include "sql/bind/renaming.hpp"
#include "sql/parse/lexer.hpp"

namespace tabula::detail {

Error Program::at(const Name& name, const Error& error) const {
    return point_at(error, parsed_.text, name.place, session_.error_place);
}

Status Program::bind_main(const ParsedQuery& parsed) {
    TABULA_LET(query, binder_.bind(parsed));
    query_ = query;
    return {};
}

Status Program::compile() {
    for (const Omission& omission : parsed_.omissions) {
        if (const Status left = session_.leave_out(omission.what); !left)
            return at({"", omission.place}, left.error());
        if (!omission.name.empty()) session_.names_left_out.insert(lower(omission.name));
    }
    TABULA_TRY(bind());
    if (!bound_.quoted_texts.empty())
        requoted_ = with_texts_quoted(session_, parsed_.text, bound_.quoted_texts);
    const bool is_repeatable = !bound_.exprs.calls_varying_function();
    for (const BoundQuery* query : bound_.in_order) plan_query(*query, is_repeatable, runtime_.plans);
    context_.resize(bound_.parameter_count);
    context_.random = &session_.random;
    for (const BoundSubquery& subquery : bound_.subqueries) {
        context_.subqueries.push_back(subqueries_.emplace_back(make_subquery(subquery, runtime_)).get());
    }
    if (query_ != nullptr) root_ = make_operator(*query_, runtime_);
    for (Table* table : bound_.tables) {
        terms_.push_back(term_to_read(table));
        sizes_.add(*table);
    }
    version_ = session_.store.version();
    if (!parsed_.explain) {
        close_past_tables();
        return Status();
    }
    if (query_ == nullptr) return fail(ErrorCode::invalid, "this statement has no plan to explain");
    columns_ = {{"plan"}};
    return {};
}

void Program::close_past_tables() {
    for (PastTable& past : bound_.past_tables) past.close();
}

bool Program::is_outdated() const {
    return version_ != session_.store.version() || bound_.reads_catalog || parsed_.explain ||
           !sizes_.still_hold();
}

Status Program::run(std::span<const Value> parameters, const SqlLimits& limits, Sink sink) {
    if (parameters.size() != parsed_.parameter_count && (!parsed_.explain || parsed_.analyze)) {
        return fail(ErrorCode::invalid, "the statement has {} parameters, and {} values were given",
                    parsed_.parameter_count, parameters.size());
    }
    for (unsigned i = 0; i < std::min<std::size_t>(parameters.size(), parsed_.parameter_count); ++i) {
        if (parameters[i].view().size() > max_value_size)
            return fail(ErrorCode::limit, "parameter {} is longer than {} bytes", i + 1, max_value_size);
        context_.set_parameter(i, Datum::of(parameters[i]));
    }
    const Zone zone(session_.live != nullptr ? session_.live->profiler : nullptr, "sql");
    context_.begin(limits);
    const Finally closed([&] { close_past_tables(); });
    for (PastTable& past : bound_.past_tables) {
        if (!parsed_.explain || parsed_.analyze) TABULA_TRY(past.open(context_));
    }
    return parsed_.explain ? explain(sink) : execute(sink);
}

Status Program::run_query(Sink sink) {
    std::optional<LoopLock> lock;
    if (session_.live != nullptr)
        lock.emplace(*session_.live, terms_.data(), static_cast<unsigned>(terms_.size()));
    root_->run(sink);
    return context_.failed() || !lock ? context_.status() : lock->end();
}

/// For a change it runs only the query that finds the rows.
Status Program::explain(Sink sink) {
    if (parsed_.analyze) {
        runtime_.analysis.emplace();
        TABULA_TRY(run_query([](Columns) { return true; }));
    }
    const std::vector<std::string> plan =
        explain_plan(*query_, bound_.subqueries, runtime_.plans, runtime_.analysis);
    RowBuffer lines(context_);
    for (const std::string& line : plan) {
        const Datum text = Datum::text(line);
        lines.append({&text, 1});
    }
    RowEmitter().emit(lines.rows(), 1, sink);
    return {};
}

}  // namespace tabula::detail
