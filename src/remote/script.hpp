#pragma once

#include <tabula/remote.hpp>

#include "console/answer.hpp"
#include "remote/game_thread.hpp"
#include "world/core.hpp"

namespace tabula::detail {

struct ScriptRequest {
    std::string sql;
    /// The statements take them in turn.
    std::vector<Value> parameters = {};
    Style style = {Format::jsonl};
    /// A frame of the history to read, in place of the present.
    std::optional<std::uint64_t> frame = {};
    bool read_only = false;
};

/// Runs a client's statements, all on one state of the world, and gives their results. Call it on the
/// client's thread. `forbidden` is set if it would write and may not. Once `abandoned` is set, a script that
/// has not committed is undone and fails as cancelled.
Result<std::string> run_script(Core& core, const ServerOptions& options, GameThread& game,
                               const ScriptRequest& request, const std::atomic<bool>& abandoned,
                               bool& forbidden);

}  // namespace tabula::detail
