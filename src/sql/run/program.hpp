#pragma once

#include <memory>
#include <vector>

#include "exec/operator.hpp"
#include "plan/planner.hpp"
#include "sql/bind/binder.hpp"

namespace tabula::detail {

/// A statement that is bound, planned and ready to run, for as long as the catalog stays as it was.
class Program {
public:
    Program(Session& session, const ParsedStatement& parsed)
        : session_(session), parsed_(parsed), binder_(session, parsed, bound_) {}
    Program(const Program&) = delete;
    Program& operator=(const Program&) = delete;
    virtual ~Program() = default;

    /// Call it once, before the rest.
    Status compile();
    /// Whether the catalog, or the size of a table, has changed too much since.
    bool is_outdated() const;
    Status run(std::span<const Value> parameters, const SqlLimits& limits, Sink sink);

    std::span<const OutputColumn> columns() const { return columns_; }
    /// How many rows the last run inserted, updated or deleted by itself. Nothing unless it is such a
    /// statement.
    std::optional<std::size_t> changed_rows() const { return changed_rows_; }

protected:
    /// Binds the statement, and sets `columns_`.
    virtual Status bind() = 0;
    virtual Status execute(Sink sink) = 0;

    /// Binds the query that `run_query` runs and EXPLAIN shows.
    Status bind_main(const ParsedQuery& parsed);
    /// Holds the tables that the statement reads while it runs.
    Status run_query(Sink sink);
    Error at(const Name& name, const Error& error) const;

    Session& session_;
    const ParsedStatement& parsed_;
    BoundStatement bound_;
    Binder binder_;
    Runtime runtime_;
    Context& context_ = runtime_.context;
    const BoundQuery* query_ = nullptr;
    std::vector<OutputColumn> columns_;
    std::optional<std::size_t> changed_rows_;
    /// The statement with those of its texts that a script has in double quotes in single ones. Empty if
    /// there are none.
    std::string requoted_;

private:
    Status explain(Sink sink);
    void close_past_tables();

    std::vector<std::unique_ptr<Subquery>> subqueries_;
    OperatorPtr root_;
    std::vector<Term> terms_;
    PlannedSizes sizes_;
    std::uint64_t version_ = 0;
};

using ProgramPtr = std::unique_ptr<Program>;

/// Null if the statement is not of these kinds.
ProgramPtr make_change_program(Session& session, const ParsedStatement& parsed);
ProgramPtr make_control_program(Session& session, const ParsedStatement& parsed);
ProgramPtr make_schema_program(Session& session, const std::shared_ptr<const ParsedStatement>& parsed);

}  // namespace tabula::detail
