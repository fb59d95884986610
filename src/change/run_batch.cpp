#include "change/run_batch.hpp"

#include <algorithm>
#include <map>

#include "rules/give_way.hpp"
#include "rules/harmless.hpp"
#include "rules/mutation.hpp"

namespace tabula::detail {
namespace {

/// It works on a copy, so the command can be tried again.
Status set_cells(LiveStore& live, const Command& command) {
    Table& table = *command.table;
    TABULA_LET(slot, slot_for(live, table, command.entity));
    const auto* given = static_cast<const std::byte*>(command.row);
    const LooseRow row(table.schema(), table.find(slot) != nullptr ? table.find(slot) : given);
    for (const Column* column : command.columns())
        column->ops->assign(row.data() + column->offset, given + column->offset);
    TABULA_TRY(check_complete(table.schema(), row.data()));
    return set(live, table, command.entity, row.data());
}

/// `command` is one, or the rows of one spawn.
Status run_command(LiveStore& live, std::span<const Command> command, bool with_transient_rows) {
    const Command& first = command[0];
    if (first.kind == Command::Kind::remove) return remove(live, *first.table, first.entity);
    if (first.kind == Command::Kind::destroy) return destroy(live, first.entity);
    if (first.kind == Command::Kind::set_cells) return set_cells(live, first);
    const bool may_be_undone = live.scopes != 0;
    const auto set_rows = [&]() -> Status {
        for (const Command& each : command) {
            if (each.reported || (!with_transient_rows && each.is_transient())) continue;
            TABULA_TRY(set(live, *each.table, each.entity, each.row, may_be_undone || command.size() > 1));
        }
        return {};
    };
    return command.size() == 1 ? set_rows() : live.journal.atomically(set_rows, true);
}

/// Runs a command and counts it. `attempt` makes a change, or undoes it and says why not. It is told whether
/// that is the command as it was given.
template <class Attempt>
void run_and_count(LiveStore& live, std::span<Command> command, BatchOutcome& outcome, Attempt attempt) {
    const auto end_keys = [&] {
        end_keys_of_spawns(live, command);
        return Status();
    };
    if (std::ranges::all_of(command, &Command::reported)) {
        attempt(false, end_keys).ok();
        return;
    }
    ++outcome.total;
    const Status status = attempt(true, [&] { return run_command(live, command, true); });
    if (status) return;
    if (outcome.skipped++ == 0) outcome.error = status.error();

    // Another machine may spawn the same entity without the transient rows, and must get the same state.
    const auto transient_rows = std::ranges::count_if(command, &Command::is_transient);
    const bool keeps_state = !command[0].is_local() && transient_rows != 0 &&
                             transient_rows != std::ssize(command) &&
                             attempt(false, [&] { return run_command(live, command, false); });
    for (Command& row : command) {
        if (!keeps_state || row.is_transient()) outcome.skipped_rows.push_back(&row);
    }
    if (!keeps_state) attempt(false, end_keys).ok();
}

/// Each command is checked by itself, unless a scope around them defers that.
BatchOutcome run_in_turn(LiveStore& live, std::span<Command> commands) {
    BatchOutcome outcome;
    while (!commands.empty())
        run_and_count(live, take_command(commands), outcome, [](bool, auto change) { return change(); });
    return outcome;
}

/// Finds the commands at fault in a batch that breaks a constraint.
///
/// Each trial checks every command as it is applied. One that breaks a constraint is skipped, unless it is
/// trusted to be mended by a later one, as the first half of a swap is. At first all are trusted. Those whose
/// damage is still there at the end lose that trust, and the trial is undone. So each command that is skipped
/// clashes with rows that are there at its turn, and never with those of a command that was skipped.
class FaultFinder {
public:
    FaultFinder(LiveStore& live, std::span<Command> commands) : live_(live), journal_(live.journal) {
        while (!commands.empty()) steps_.push_back({take_command(commands)});
    }

    /// Nothing, with the world unchanged, if the trials lead nowhere.
    std::optional<BatchOutcome> run() {
        constexpr unsigned most_trials = 32;
        // A chain, such as a row of units that walk into a wall, would lose one link in each trial.
        constexpr unsigned trials_before_chains = 3;
        for (unsigned trial = 0; trial < most_trials; ++trial) {
            BatchOutcome outcome;
            std::vector<std::size_t> guilty;
            const auto try_all = [&]() -> Status {
                outcome = run_steps();
                guilty = find_guilty();
                return guilty.empty() ? Status() : Error{ErrorCode::constraint, "undo the trial"};
            };
            if (journal_.atomically(try_all, true)) return outcome;
            if (guilty.empty()) break;
            for (Step& step : steps_) step.trusted = false;
            for (const Suspect& suspect : suspects_) steps_[suspect.step].trusted = true;
            for (const std::size_t step : guilty) steps_[step].trusted = false;
            if (trial >= trials_before_chains) distrust_dependants(std::move(guilty));
        }
        return std::nullopt;
    }

private:
    struct Step {
        std::span<Command> command;
        bool trusted = true;
    };
    /// A trusted step that broke a constraint when it was applied.
    struct Suspect {
        std::size_t step;
        /// The rows that it changed or left dangling, among the journal's unchecked ones.
        std::size_t first_row;
        std::size_t row_count;
        Violation violation;
    };

    BatchOutcome run_steps() {
        suspects_.clear();
        BatchOutcome outcome;
        for (std::size_t step = 0; step < steps_.size(); ++step) {
            run_and_count(live_, steps_[step].command, outcome, [&](bool as_given, auto change) {
                return run_checked(step, as_given && steps_[step].trusted, change);
            });
        }
        return outcome;
    }

    Status run_checked(std::size_t step, bool trusted, FunctionRef<Status()> change) {
        return journal_.atomically([&]() -> Status {
            const std::size_t first = journal_.unchecked().size();
            TABULA_TRY(change());
            const std::span<const RowId> rows = journal_.unchecked().subspan(first);
            std::optional<Violation> violation = journal_.check_without_locals(rows);
            if (violation && !trusted) return std::move(violation->error);
            if (violation) suspects_.push_back({step, first, rows.size(), std::move(*violation)});
            return {};
        });
    }

    /// The suspects whose damage is still there. Failing that, those whose rows break anything.
    std::vector<std::size_t> find_guilty() {
        std::vector<const Suspect*> unmended;
        std::vector<std::size_t> involved;
        for (const Suspect& suspect : suspects_) {
            const std::optional<Violation> now = journal_.check_without_locals(
                journal_.unchecked().subspan(suspect.first_row, suspect.row_count));
            if (!now) continue;
            involved.push_back(suspect.step);
            if (now->cause == suspect.violation.cause) unmended.push_back(&suspect);
        }
        return unmended.empty() ? involved : without_first_claimants(unmended);
    }

    /// Where several rows claim one unique value, the first may be in the right once the others are gone.
    static std::vector<std::size_t> without_first_claimants(std::span<const Suspect* const> suspects) {
        struct Claim {
            RowId first;
            bool contested = false;
        };
        std::map<Violation::Cause, Claim> claims;
        for (const Suspect* suspect : suspects) {
            const Violation& violation = suspect->violation;
            Claim& claim = claims.try_emplace(violation.cause, Claim{violation.row}).first->second;
            if (violation.cause.duplicate && violation.row != claim.first) claim.contested = true;
        }
        std::vector<std::size_t> steps;
        for (const Suspect* suspect : suspects) {
            const Claim& claim = claims.at(suspect->violation.cause);
            if (!claim.contested || suspect->violation.row != claim.first) steps.push_back(suspect->step);
        }
        return steps;
    }

    /// A suspect that waits for a row to be changed by a step that has lost its trust waits in vain.
    void distrust_dependants(std::vector<std::size_t> distrusted) {
        std::multimap<std::uint32_t, const Suspect*> waiting;
        for (const Suspect& suspect : suspects_) {
            if (const std::optional<RowId> row = suspect.violation.obstacle)
                waiting.emplace(row->slot, &suspect);
        }
        for (std::size_t next = 0; next < distrusted.size(); ++next) {
            const std::size_t step = distrusted[next];
            const Command& command = steps_[step].command[0];
            auto [at, end] = waiting.equal_range(command.entity.slot());
            while (at != end) {
                const Suspect& suspect = *at->second;
                const bool changes_it = command.kind == Command::Kind::destroy ||
                                        command.table == suspect.violation.obstacle->table;
                if (!changes_it || suspect.step >= step) {
                    ++at;
                    continue;
                }
                if (std::exchange(steps_[suspect.step].trusted, false)) distrusted.push_back(suspect.step);
                at = waiting.erase(at);
            }
        }
    }

    LiveStore& live_;
    Journal& journal_;
    std::vector<Step> steps_;
    std::vector<Suspect> suspects_;
};

/// Whether a batch is one scope. Its hooks then fire at its end and not after each command, so what they
/// spawn gets other keys. A constraint that only one machine has must not decide that.
bool checks_at_end(Rulebook& rulebook) {
    if (!rulebook.has_constraints()) return false;
    return !rulebook.constraints()->empty() || std::ranges::none_of(rulebook.all(), &Rules::has_hooks);
}

bool add_rows_if_harmless(LiveStore& live, std::span<const Command> spawn) {
    for (const Command& row : spawn) {
        // A clone brings several entities, whose rows may clash with each other.
        if (row.table->rules != nullptr && row.entity != spawn[0].entity) return false;
        // A spawn may name a table twice, and its later row then replaces the earlier.
        for (const Command* earlier = &row; earlier != spawn.data() && (--earlier)->entity == row.entity;) {
            if (earlier->table == row.table) return false;
        }
        if (row.reported || !live.keys->alive(row.entity) || row.table->page_with(row.entity) != nullptr ||
            !is_harmless_insert(live, *row.table, row.entity, range_of(row.entity), row.row))
            return false;
    }
    for (const Command& row : spawn) insert_harmlessly(*row.table, row.entity.slot(), row.row);
    return true;
}

bool run_if_harmless(LiveStore& live, std::span<const Command> command) {
    const Command& first = command[0];
    if (first.reported) return false;
    switch (first.kind) {
    case Command::Kind::set: return set_if_harmless(live, *first.table, first.entity, first.row);
    case Command::Kind::set_cells: return false;
    case Command::Kind::remove: return remove_if_harmless(live, *first.table, first.entity);
    case Command::Kind::destroy: return destroy_if_harmless(live, first.entity);
    default: return add_rows_if_harmless(live, command);
    }
}

/// Runs commands and takes them off the list, up to the first that needs the journal. Returns how many ran.
/// However the rest fare, no search for a fault would have found one in these.
std::size_t run_while_harmless(LiveStore& live, std::span<Command>& commands) {
    std::size_t count = 0;
    for (std::span<Command> left = commands; !left.empty() && run_if_harmless(live, take_command(left));
         ++count)
        commands = left;
    return count;
}

BatchOutcome run_journalled(LiveStore& live, std::span<Command> commands) {
    if (commands.empty() || !checks_at_end(live.rulebook)) return run_in_turn(live, commands);
    BatchOutcome outcome;
    const auto run_all = [&] {
        outcome = run_in_turn(live, commands);
        return Status();
    };
    return live.journal.atomically(run_all, true) ? std::move(outcome) : run_batch_checked(live, commands);
}

/// Makes a change to local entities and checks it, even inside a transaction.
Status change_locals(LiveStore& live, FunctionRef<Status()> change) {
    Journal& journal = live.journal;
    const auto change_and_check = [&]() -> Status {
        const std::size_t first = journal.unchecked().size();
        TABULA_TRY(change());
        if (journal.check(journal.unchecked().subspan(first))) {
            TABULA_TRY(give_way(live, first, Yielding::dangling_local_rows));
            if (std::optional<Violation> violation = journal.check(journal.unchecked().subspan(first)))
                return std::move(violation->error);
        }
        journal.leave_unchecked(first);
        return {};
    };
    return journal.atomically(change_and_check, true);
}

}  // namespace

BatchOutcome run_local_batch(LiveStore& live, std::span<Command> commands) {
    const std::size_t harmless = live.unguarded() ? run_while_harmless(live, commands) : 0;
    BatchOutcome outcome{.total = harmless};
    const auto run_each = [&](auto attempt) {
        outcome = {.total = harmless};
        for (std::span<Command> left = commands; !left.empty();) {
            const std::span<Command> command = take_command(left);
            live.keys->alive(command[0].entity) ? run_and_count(live, command, outcome, attempt)
                                                : end_keys_of_spawns(live, command);
        }
        return Status();
    };
    const auto run_together = [&] { return run_each([](bool, auto change) { return change(); }); };
    if (!commands.empty() && !change_locals(live, run_together))
        run_each([&](bool, auto change) { return change_locals(live, change); });
    return outcome;
}

BatchOutcome run_batch(LiveStore& live, std::span<Command> commands) {
    const std::size_t harmless = live.unguarded() ? run_while_harmless(live, commands) : 0;
    BatchOutcome outcome = run_journalled(live, commands);
    outcome.total += harmless;
    return outcome;
}

BatchOutcome run_batch_checked(LiveStore& live, std::span<Command> commands) {
    std::optional<BatchOutcome> found = FaultFinder(live, commands).run();
    return found ? std::move(*found) : run_in_turn(live, commands);
}

void end_keys_of_spawns(LiveStore& live, std::span<const Command> commands) {
    for (const Command& command : commands) {
        if (command.is_spawn()) destroy(live, command.entity).ok();
    }
}

}  // namespace tabula::detail
