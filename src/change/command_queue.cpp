#include "change/command_queue.hpp"

#include <algorithm>

#include "rules/mutation.hpp"

namespace tabula::detail {
namespace {

/// Tells hooks that fire each other without end from those that only queue much, as a map does for its tiles.
/// An endless chain must come back to tables that it has been to, so only such rounds count.
class ChainLimit {
public:
    /// It counts the commands for the entities of one range.
    ChainLimit(KeyRange range, std::size_t first_batch) : range_(range), first_batch_(first_batch) {}

    /// Call it for each round of commands that hooks have queued.
    bool allows(std::span<const Command> round, std::size_t entities) {
        const std::size_t known = tables_.size();
        std::size_t count = 0;
        for (const Command& command : round) {
            if (range_of(command.entity) != range_) continue;
            ++count;
            if (std::ranges::find(tables_, command.table) == tables_.end()) tables_.push_back(command.table);
        }
        if (tables_.size() == known) {
            repeated_ += count;
        } else {
            most_ = 100'000 + 16 * (first_batch_ + entities);
        }
        return repeated_ <= most_;
    }
    std::size_t most() const { return most_; }

private:
    KeyRange range_;
    std::size_t first_batch_;
    std::vector<const Table*> tables_;
    std::size_t repeated_ = 0;
    std::size_t most_ = 0;
};

void mark_skipped(const BatchOutcome& outcome) {
    for (Command* row : outcome.skipped_rows) row->reported = true;
}

}  // namespace

void CommandQueue::push_row_of_spawn(Entity entity, Table& table, void* row, std::size_t spawn_start) {
    const auto kind = size() == spawn_start ? Command::Kind::first_row : Command::Kind::next_row;
    push(kind, entity, &table, row);
}

Result<Entity> CommandQueue::push_spawn(Shape& shape, std::span<Table* const> tables,
                                        std::span<const TypedRow> rows) {
    // The rows go first, because their moves may throw.
    const std::size_t start = size();
    Finally undo([&] { truncate(start); });
    for (std::size_t i = 0; i < tables.size(); ++i) push_row_of_spawn({}, *tables[i], rows[i].row, start);
    TABULA_LET(entity, take_key(live_, shape, Entity{}));
    undo.dismiss();
    for (Command& command : waiting_.commands().subspan(start)) command.entity = entity;
    return entity;
}

bool CommandQueue::names(const Table& table) const {
    return std::ranges::count(waiting_.commands(), &table, &Command::table) != 0;
}

std::vector<Entity> CommandQueue::keys_of_spawns() const {
    std::vector<Entity> keys;
    for (const Command& command : waiting_.commands()) {
        if (command.is_spawn()) keys.push_back(command.entity);
    }
    std::ranges::sort(keys);
    keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
    return keys;
}

bool CommandQueue::holds_state() const {
    return std::ranges::any_of(waiting_.commands(), &Command::changes_state);
}

BatchOutcome CommandQueue::run(std::span<Command> batch, bool is_doubted, bool drops_local) {
    const bool has_local = std::ranges::any_of(batch, &Command::is_local);
    if (has_local) split_.fill(batch);
    BatchOutcome outcome =
        (is_doubted ? run_batch_checked : run_batch)(live_, has_local ? split_.others : batch);
    mark_skipped(outcome);
    if (!has_local) return outcome;
    if (drops_local) {
        end_keys_of_spawns(live_, split_.local);
        return outcome;
    }
    const BatchOutcome local = run_local_batch(live_, split_.local);
    mark_skipped(local);
    split_.copy_back(batch);
    skipped += local.skipped;
    if (local.error) {
        live_.issue<Status>(fail(local.error->code,
                                 "{} of {} commands for local entities skipped; the first: {}", local.skipped,
                                 local.total, local.error->message));
    }
    return outcome;
}

BatchOutcome CommandQueue::apply_waiting(bool drops_local) {
    const std::size_t doubted = std::exchange(doubted_, 0);
    if (live_.scopes == 0) {
        running_.swap(waiting_);
        const Finally emptied([&] { running_.truncate(0); });
        return run(running_.commands(), false, drops_local);
    }
    // By the time that this undo runs, the later ones have moved the rows back into the batch.
    const auto batch = std::make_shared<CommandBatch>();
    live_.journal.on_undo([this, batch, doubted] {
        waiting_.swap(*batch);
        batch->truncate(0);
        doubted_ = live_.journal.is_refusing() ? size() : doubted;
    });
    batch->swap(waiting_);
    return run(batch->commands(), doubted != 0, drops_local);
}

/// Returns how many commands there were.
std::size_t CommandQueue::drop_waiting() {
    std::size_t dropped = 0;
    while (!waiting_.empty()) {  // ending a key can fire hooks too
        running_.swap(waiting_);
        const Finally emptied([&] { running_.truncate(0); });
        for (std::span<Command> left = running_.commands(); !left.empty(); ++dropped)
            end_keys_of_spawns(live_, take_command(left));
    }
    return dropped;
}

Status CommandQueue::apply() {
    return apply_in_rounds([](FunctionRef<void()> round) { round(); });
}

Status CommandQueue::apply_in_rounds(FunctionRef<void(FunctionRef<void()>)> around) {
    if (waiting_.empty()) return {};
    TABULA_TRY(check_idle(live_, "apply commands"));
    // Only hooks make chains.
    const auto local_count = static_cast<std::size_t>(
        live_.rulebook.has_had_hooks() ? std::ranges::count_if(waiting_.commands(), &Command::is_local) : 0);
    ChainLimit limit(KeyRange::state, size() - local_count);
    ChainLimit local_limit(KeyRange::local, local_count);
    bool drops_local = false;
    BatchOutcome all;
    const auto run_round = [&] {
        BatchOutcome more = apply_waiting(drops_local);
        all.total += more.total;
        all.skipped += more.skipped;
        if (!all.error) all.error = std::move(more.error);
    };
    around(run_round);
    while (!waiting_.empty() && limit.allows(waiting_.commands(), live_.keys->state_size())) {
        drops_local = drops_local || !local_limit.allows(waiting_.commands(), live_.keys->size());
        around(run_round);
    }
    if (drops_local) {
        live_.issue<Status>(
            fail(ErrorCode::limit,
                 "hooks queued more than {} commands for local entities in one apply, so they "
                 "seem to fire each other without end; the rest are skipped",
                 local_limit.most()));
    }
    skipped += all.skipped;
    live_.free_tables_of_commands();
    if (!waiting_.empty()) {
        const Table* table = waiting_.commands()[0].table;
        const std::string first = table != nullptr ? "is for " + table->schema().name : "is a destroy";
        const std::size_t dropped = drop_waiting();
        skipped += dropped;
        return fail(
            ErrorCode::limit,
            "hooks queued more than {} commands in one apply, so they seem to fire each other without "
            "end; the last {} are skipped, and the first of those {}",
            limit.most(), dropped, first);
    }
    if (!all.error) return {};
    return fail(all.error->code, "{} of {} commands skipped; the first: {}", all.skipped, all.total,
                all.error->message);
}

Status CommandQueue::with_state_fixed(FunctionRef<Status()> replace_world,
                                      FunctionRef<bool(Entity)> is_reused) {
    state_is_fixed_ = true;
    const Finally ended([&] {
        state_is_fixed_ = false;
        is_reused_ = nullptr;
    });
    if (std::ranges::any_of(waiting_.commands(), &Command::is_local)) live_.issue(apply());
    turned_away_ = 0;
    is_reused_ = &is_reused;
    TABULA_TRY(replace_world());
    is_reused_ = nullptr;
    live_.issue(apply());  // the world has been replaced all the same, so an error goes to the handler
    return {};
}

bool CommandQueue::turns_away(const Table* table, Entity entity) {
    if (!state_is_fixed_ || entity.is_local()) return false;
    if (table == nullptr || !table->schema().is_transient()) {
        ++turned_away_;
        return true;
    }
    // An entity that has gone needs nothing, and the one that has its key now must not get it.
    return !live_.keys->alive(entity) ||
           (is_reused_ != nullptr && live_.hooks.is_telling_of_removal() && (*is_reused_)(entity));
}

}  // namespace tabula::detail
