// The functions of World that run SQL.
#include "base/text.hpp"
#include "expr/builtins.hpp"
#include "sql/run/prepared.hpp"
#include "world/core.hpp"

namespace tabula {
namespace detail {
namespace {

Datum call_host(const Call& call) {
    std::vector<Value> args;
    args.reserve(call.args.size());
    for (const Datum arg : call.args) args.push_back(to_value(arg));
    const Value result = static_cast<const Session::HostFunction&>(call.function).body(args);
    return call.context.admit_text(result.view().size()) ? keep(Datum::of(result), call.text) : Datum{};
}

}  // namespace

}  // namespace detail

using detail::Core;

Result<Statement> World::prepare(std::string_view statement) {
    return checked(*hot_, [&](Core& core) -> Result<Statement> {
        TABULA_LET(prepared, detail::Prepared::make(core.session, statement));
        return Statement(std::move(prepared));
    });
}

Result<ResultSet> World::sql(std::string_view statement, std::span<const Value> parameters) {
    return checked(*hot_, [&](Core& core) -> Result<ResultSet> {
        TABULA_LET(prepared, detail::Prepared::make(core.session, statement));
        return prepared->collect(parameters);
    });
}

Status World::function(std::string_view name, unsigned arguments,
                       std::function<Value(std::span<const Value>)> body) {
    return checked(*hot_, [&](Core& core) -> Status {
        if (arguments > detail::Function::any_count || !body) {
            return detail::fail(ErrorCode::invalid, "a function needs a body, and takes at most {} arguments",
                                detail::Function::any_count);
        }
        detail::Session::HostFunction& function = core.session.functions.emplace_back();
        function.own_name = detail::lower(name);
        static_cast<detail::Function&>(function) = {function.own_name, arguments, arguments, false,
                                                    detail::call_host, true};
        function.body = std::move(body);
        core.store.outdate_plans();
        return {};
    });
}

void World::set_sql_limits(const SqlLimits& limits) { core_of(*hot_).session.limits = limits; }

}  // namespace tabula
