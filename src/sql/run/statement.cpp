// The public functions that run SQL.
#include <tabula/statement.hpp>

#include "base/text.hpp"
#include "expr/builtins.hpp"
#include "sql/bind/session.hpp"
#include "sql/run/prepared.hpp"

namespace tabula {

using detail::Core;
using detail::Datum;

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

bool read_argument(const ResultCell& cell, ColumnType type, void* out) {
    const Datum value{{.large = cell.bits}, cell.size, cell.type};
    return ops_for(type, false).write(static_cast<std::byte*>(out), value);
}

}  // namespace detail

Statement::Statement(std::unique_ptr<detail::Prepared> prepared) : prepared_(std::move(prepared)) {}
Statement::Statement(Statement&& other) noexcept = default;
Statement& Statement::operator=(Statement&& other) noexcept = default;
Statement::~Statement() = default;

Result<ResultSet> Statement::run(std::span<const Value> parameters) {
    return checked(prepared_->core(), [&](Core&) -> Result<ResultSet> {
        TABULA_TRY(prepared_->refresh());
        return prepared_->collect(parameters);
    });
}

Status Statement::visit(std::span<const Value> parameters, std::span<detail::ResultCell> cells,
                        detail::RowCallback callback, void* context) {
    return checked(prepared_->core(), [&](Core& core) -> Status {
        TABULA_TRY(prepared_->refresh());
        if (prepared_->columns().size() != cells.size()) {
            return detail::fail(ErrorCode::mismatch,
                                "the statement gives {} columns, and the callback takes {}",
                                prepared_->columns().size(), cells.size());
        }
        Status mismatch;
        const auto each_row = [&](detail::Columns given) {
            // The callback may overwrite a cell that a later text of the batch lies in.
            const detail::Columns batch = prepared_->with_own_texts(given);
            for (unsigned row = 0; row < batch.size; ++row) {
                for (std::size_t i = 0; i < cells.size(); ++i) {
                    const Datum value = (*batch.vectors[i])[row];
                    cells[i] = {value.as.large, value.size, value.type};
                }
                const int outcome = callback(context);
                if (outcome >= 0) {
                    const auto column = static_cast<std::size_t>(outcome);
                    mismatch = detail::fail(ErrorCode::mismatch,
                                            "{} in column {} does not fit the callback's parameter",
                                            describe((*batch.vectors[column])[row]),
                                            detail::quote(prepared_->columns()[column].name));
                }
                if (outcome != detail::row_taken) return false;
            }
            return true;
        };
        TABULA_TRY(prepared_->run(parameters, core.sql_limits, each_row));
        return mismatch;
    });
}

Result<Statement> World::prepare(std::string_view statement) {
    return checked(*hot_, [&](Core& core) -> Result<Statement> {
        TABULA_LET(prepared, detail::Prepared::make(core, statement));
        return Statement(std::move(prepared));
    });
}

Result<ResultSet> World::sql(std::string_view statement, std::span<const Value> parameters) {
    return checked(*hot_, [&](Core& core) -> Result<ResultSet> {
        TABULA_LET(prepared, detail::Prepared::make(core, statement));
        return prepared->collect(parameters);
    });
}

Result<ResultSet> Snapshot::sql(std::string_view query, std::span<const Value> parameters,
                                const SqlLimits& limits) const {
    World reader;
    show_snapshot(detail::core_of(reader), *this);
    reader.set_sql_limits(limits);
    return reader.sql(query, parameters);
}

Status World::function(std::string_view name, unsigned arguments,
                       std::function<Value(std::span<const Value>)> body) {
    return checked(*hot_, [&](Core& core) -> Status {
        if (arguments > detail::Function::any_count || !body) {
            return detail::fail(ErrorCode::invalid, "a function needs a body, and takes at most {} arguments",
                                detail::Function::any_count);
        }
        detail::Session::HostFunction& function = detail::Session::of(core).functions.emplace_back();
        function.own_name = detail::lower(name);
        static_cast<detail::Function&>(function) = {function.own_name, arguments, arguments, false,
                                                    detail::call_host, true};
        function.body = std::move(body);
        core.store.outdate_plans();
        return {};
    });
}

void World::set_sql_limits(const SqlLimits& limits) { core_of(*hot_).sql_limits = limits; }

}  // namespace tabula
