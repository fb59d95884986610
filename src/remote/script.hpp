#pragma once

#include <tabula/remote.hpp>

#include "console/answer.hpp"
#include "remote/game_thread.hpp"
#include "sql/parse/lexer.hpp"
#include "world/core.hpp"

namespace tabula::detail {

/// The world on which scripts run.
struct ScriptTarget {
    Core& core;
    const ServerOptions& options;
    GameThread& game;
    /// Set when a script has changed the world. Only the game's thread uses it.
    bool edited = false;
};

struct ScriptRequest {
    std::string sql;
    /// The statements take them in turn.
    std::vector<Value> parameters = {};
    Style style = {Format::jsonl};
    /// A frame of the history to read, in place of the present.
    std::optional<std::uint64_t> frame = {};
    bool read_only = false;
    /// Gives each statement's plan in place of its rows, as EXPLAIN and EXPLAIN ANALYZE do.
    bool explain = false;
    bool analyze = false;
};

/// What is known of a script beside its output or its error.
struct ScriptReport {
    /// It would write, and may not.
    bool forbidden = false;
    /// Where in the script the error lies.
    std::optional<TextPlace> error_place;
    /// By all its statements, if one of them is of a kind that changes rows.
    std::optional<std::size_t> changed_rows;
};

/// Runs a client's statements, all on one state of the world, and gives their results. Call it on the
/// client's thread. Once `abandoned` is set, a script that has not committed is undone and fails as
/// cancelled.
Result<std::string> run_script(ScriptTarget& target, const ScriptRequest& request,
                               const std::atomic<bool>& abandoned, ScriptReport& report);

}  // namespace tabula::detail
