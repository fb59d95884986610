#pragma once

#include <memory>
#include <span>

#include "sql/run/program.hpp"

namespace tabula::detail {

/// A parsed statement and its program, which is made again whenever it is out of date.
class Prepared {
public:
    static Result<std::unique_ptr<Prepared>> make(Session& session, std::string_view sql);
    Prepared(Session& session, std::shared_ptr<const ParsedStatement> parsed)
        : session_(session), parsed_(std::move(parsed)) {}

    /// Makes `columns` right for the next run.
    TABULA_API Status refresh();
    std::span<const OutputColumn> columns() const { return program_->columns(); }
    std::optional<std::size_t> changed_rows() const { return program_->changed_rows(); }
    /// Call `refresh` first, unless it was just made.
    Status run(std::span<const Value> parameters, const SqlLimits& limits, Sink sink);
    TABULA_API Result<ResultSet> collect(std::span<const Value> parameters);
    /// The same values, with copies of their texts and blobs. Valid until the next call.
    Columns with_own_texts(Columns batch);

    Session& session() const { return session_; }

private:
    Session& session_;
    std::shared_ptr<const ParsedStatement> parsed_;
    ProgramPtr program_;
    bool running_ = false;
    Arena texts_;
    std::vector<Vector> copies_;
    std::vector<const Vector*> vectors_;
};

/// No statement at all counts as one.
inline bool is_query(const ParsedStatement& parsed) {
    return std::holds_alternative<const ParsedQuery*>(parsed.body) ||
           std::holds_alternative<std::monostate>(parsed.body);
}

/// Lets a column of a run-time table hold any value that SQLite's would. Returns false if it does already.
Result<bool> loosen_column(Session& session, const std::string& table, const std::string& column);

/// For a result that is kept whole.
Error result_too_large(std::size_t most_bytes, const SqlLimits& limits);

}  // namespace tabula::detail
