#pragma once

#include "expr/context.hpp"
#include "sql/bind/session.hpp"

namespace tabula::detail {

/// A table AS OF FRAME. It shows a frame's rows only while its statement is planned or run.
class PastTable {
public:
    /// It starts with the present rows, which give the planner its size.
    PastTable(Session& session, const Table& live, const Expr& frame);

    Table& table() { return table_; }
    /// Shows the frame that the expression gives now.
    Status open(Context& context);
    void close();

private:
    Status show(const Snapshot& snapshot);

    const Session& session_;
    const Expr& frame_;
    Snapshot shown_;
    Table table_;
};

}  // namespace tabula::detail
