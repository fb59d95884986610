#pragma once

#include <memory>
#include <span>
#include <vector>

#include "exec/operator.hpp"
#include "sql/binder.hpp"
#include "world/core.hpp"

namespace tabula::detail {

/// A statement that is parsed, bound, planned and ready to run.
class Prepared {
public:
    static Result<std::unique_ptr<Prepared>> make(Core& core, std::string_view sql);

    std::span<const OutputColumn> columns() const;
    Status run(std::span<const Value> parameters, Sink sink);

    Prepared(Core& core, std::unique_ptr<ParsedStatement> parsed) : core_(core), parsed_(std::move(parsed)) {}

private:
    Status compile();
    Status explain(Sink sink);

    Core& core_;
    std::unique_ptr<ParsedStatement> parsed_;
    BoundStatement bound_;
    const BoundQuery* query_ = nullptr;
    Context context_;
    std::vector<std::unique_ptr<Subquery>> subqueries_;
    OperatorPtr root_;
};

}  // namespace tabula::detail
