// Prepared statements, and SQL on a snapshot.
#include <tabula/statement.hpp>

#include "base/text.hpp"
#include "sql/bind/session.hpp"
#include "sql/run/prepared.hpp"

namespace tabula {

using detail::Datum;

namespace detail {
bool read_argument(const ResultCell& cell, ColumnType type, void* out) {
    const Datum value{{.large = cell.bits}, cell.size, cell.type};
    return ops_for(type, false).write(static_cast<std::byte*>(out), value);
}

bool read_enumerator(const EnumList& enumerators, std::string_view name, std::int64_t& out) {
    const std::optional<std::int64_t> number = number_in(enumerators, name);
    out = number.value_or(0);
    return number.has_value();
}

}  // namespace detail

Statement::Statement(std::unique_ptr<detail::Prepared> prepared) : prepared_(std::move(prepared)) {}
Statement::Statement(Statement&& other) noexcept = default;
Statement& Statement::operator=(Statement&& other) noexcept = default;
Statement::~Statement() = default;

Result<ResultSet> Statement::run(std::span<const Value> parameters) {
    return prepared_->session().live->checked([&]() -> Result<ResultSet> {
        TABULA_TRY(prepared_->refresh());
        return prepared_->collect(parameters);
    });
}

Status Statement::visit(std::span<const Value> parameters, std::span<detail::ResultCell> cells,
                        detail::RowCallback callback, void* context) {
    return prepared_->session().live->checked([&]() -> Status {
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
        TABULA_TRY(prepared_->run(parameters, prepared_->session().limits, each_row));
        return mismatch;
    });
}

Result<ResultSet> Snapshot::sql(std::string_view query, std::span<const Value> parameters,
                                const SqlLimits& limits) const {
    detail::SnapshotReader reader;
    reader.show(*this);
    reader.session().limits = limits;
    const auto run = [&]() -> Result<ResultSet> {
        TABULA_LET(prepared, detail::Prepared::make(reader.session(), query));
        return prepared->collect(parameters);
    };
    Result<ResultSet> result = run();
    // With no world to hear of it, an error that is left unread is printed.
    return detail::failed(result) ? std::make_shared<detail::Reporter>(nullptr)->issue(std::move(result))
                                  : std::move(result);
}

}  // namespace tabula
