#include "sql/run/prepared.hpp"

#include "base/text.hpp"
#include "sql/parse/parser.hpp"

namespace tabula::detail {
namespace {

Error only_read() { return fail(ErrorCode::invalid, "a snapshot can only be read"); }

/// A query, or no statement at all.
class QueryProgram final : public Program {
public:
    using Program::Program;

private:
    Status bind() override {
        const auto* query = std::get_if<const ParsedQuery*>(&parsed_.body);
        if (query == nullptr) return {};
        TABULA_TRY(bind_main(**query));
        columns_ = query_->columns;
        return {};
    }
    Status execute(Sink sink) override { return query_ != nullptr ? run_query(sink) : Status(); }
};

/// A dump fills SQLite's own tables too. Nothing unless the statement makes or changes one of them.
std::optional<std::string> sqlite_table_in(const Session& session, const ParsedStatement& parsed) {
    const auto name_in = []<class Body>(const Body& body) {
        if constexpr (std::is_base_of_v<ParsedChange, Body>) return lower(body.table.text);
        if constexpr (std::is_same_v<Body, ParsedCreate>) return lower(body.name.text);
        return std::string();
    };
    std::string name = std::visit(name_in, parsed.body);
    const bool is_sqlites = name == "sqlite_sequence" || name == "sqlite_schema" || name == "sqlite_master" ||
                            name.starts_with("sqlite_stat");
    return is_sqlites && session.store.find(name) == nullptr ? std::optional(std::move(name)) : std::nullopt;
}

}  // namespace

Error result_too_large(std::size_t most_bytes, const SqlLimits& limits) {
    return fail(ErrorCode::limit, "the result needs more than {} bytes; add a LIMIT{}", most_bytes,
                most_bytes == limits.bytes ? ", or raise SqlLimits::bytes" : "");
}

Result<std::unique_ptr<Prepared>> Prepared::make(Session& session, std::string_view sql) {
    if (session.live != nullptr) TABULA_TRY(session.live->check_alone());
    TABULA_LET(parsed, parse(sql, session.error_place));
    if (const std::optional<std::string> name =
            session.input.notes != nullptr ? sqlite_table_in(session, *parsed) : std::nullopt) {
        TABULA_TRY(session.leave_out(fmt::format("{} is SQLite's own table", *name)));
        parsed->body = {};
    }
    if (session.live == nullptr && !is_query(*parsed)) return only_read();
    auto prepared = std::make_unique<Prepared>(session, std::move(parsed));
    TABULA_TRY(prepared->refresh());
    return prepared;
}

Status Prepared::refresh() {
    if (running_) return fail(ErrorCode::busy, "a statement cannot run inside its own callback");
    if (program_ != nullptr && !program_->is_outdated()) return {};
    if (session_.live == nullptr && !parsed_->explain && !is_query(*parsed_)) return only_read();
    ProgramPtr program = make_change_program(session_, *parsed_);
    if (program == nullptr) program = make_schema_program(session_, parsed_);
    if (program == nullptr) program = make_control_program(session_, *parsed_);
    if (program == nullptr) program = std::make_unique<QueryProgram>(session_, *parsed_);
    TABULA_TRY(program->compile());
    program_ = std::move(program);
    return {};
}

Status Prepared::run(std::span<const Value> parameters, const SqlLimits& limits, Sink sink) {
    running_ = true;
    const Finally ended([&] { running_ = false; });
    return program_->run(parameters, limits, sink);
}

Columns Prepared::with_own_texts(Columns batch) {
    texts_.reset();
    copies_.resize(batch.vectors.size());
    vectors_.assign(batch.vectors.begin(), batch.vectors.end());
    for (std::size_t column = 0; column < vectors_.size(); ++column) {
        const Vector& values = *vectors_[column];
        if (!values.may_hold(ValueType::text) && !values.may_hold(ValueType::bytes)) continue;
        Vector& copy = copies_[column];
        copy.start(batch.size);
        for (unsigned row = 0; row < batch.size; ++row) copy.set(row, keep(values[row], texts_));
        vectors_[column] = &copy;
    }
    return {vectors_, batch.size};
}

Result<ResultSet> Prepared::collect(std::span<const Value> parameters) {
    ResultSet result;
    for (const OutputColumn& column : columns()) result.columns.push_back(column.name);
    std::size_t bytes = 0;
    const auto keep_rows = [&](Columns batch) {
        for (unsigned i = 0; i < batch.size && bytes <= session_.limits.bytes; ++i) {
            std::vector<Value>& row = result.rows.emplace_back();
            row.reserve(batch.vectors.size());
            for (const Vector* vector : batch.vectors)
                bytes += sizeof(Value) + row.emplace_back(to_value((*vector)[i])).view().size();
        }
        return bytes <= session_.limits.bytes;
    };
    TABULA_TRY(run(parameters, session_.limits, keep_rows));
    if (bytes > session_.limits.bytes) return result_too_large(session_.limits.bytes, session_.limits);
    return result;
}

}  // namespace tabula::detail
