// Puts a batch of commands into a world, and skips those that cannot be applied.
//
// Constraints are checked at the end of the batch, so that two rows can swap unique values. If that check
// fails, the batch is undone and tried again, until it is known which commands are at fault. The harmless
// commands that a batch starts with, which are usually all, are left out of that.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include <tabula/result.hpp>

#include "change/command_batch.hpp"

namespace tabula::detail {

struct LiveStore;

/// A spawn counts as one command, however many rows it has.
struct BatchOutcome {
    std::size_t total = 0;
    /// The rows of the commands that were skipped.
    std::vector<Command*> skipped_rows = {};
    std::size_t skipped = 0;
    /// Why the first of them was skipped.
    std::optional<Error> error = {};
};

/// Inside a scope, an undo moves the rows back into the commands, which must last until the scope ends.
BatchOutcome run_batch(LiveStore& live, std::span<Command> commands);
/// The same, but it checks the constraints even inside a transaction, which would leave that to its end.
BatchOutcome run_batch_checked(LiveStore& live, std::span<Command> commands);
/// The same for commands that are all for local entities, which the other two must not get. One whose entity
/// has gone is passed over, and a reference whose target has gone takes its action.
BatchOutcome run_local_batch(LiveStore& live, std::span<Command> commands);

/// Ends the keys that were taken for these spawns. One stays, without rows, if a reference forbids that.
void end_keys_of_spawns(LiveStore& live, std::span<const Command> commands);

}  // namespace tabula::detail
