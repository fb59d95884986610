#include "change/command_queue.hpp"

#include <algorithm>

#include "rules/mutation.hpp"

namespace tabula::detail {
namespace {

/// Tells hooks that fire each other without end from those that only queue much, as a map does for its tiles.
/// An endless chain must come back to tables that it has been to, so only such rounds count.
class ChainLimit {
public:
    explicit ChainLimit(std::size_t first_batch) : first_batch_(first_batch) {}

    /// Call it for each round of commands that hooks have queued.
    bool allows(std::span<const Command> round, std::size_t entities) {
        const std::size_t known = tables_.size();
        for (const Command& command : round) {
            if (std::ranges::find(tables_, command.table) == tables_.end()) tables_.push_back(command.table);
        }
        if (tables_.size() == known) {
            repeated_ += round.size();
        } else {
            most_ = 100'000 + 16 * (first_batch_ + entities);
        }
        return repeated_ <= most_;
    }
    std::size_t most() const { return most_; }

private:
    std::size_t first_batch_;
    std::vector<const Table*> tables_;
    std::size_t repeated_ = 0;
    std::size_t most_ = 0;
};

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
        if (command.kind == Command::Kind::first_row) keys.push_back(command.entity);
    }
    return keys;
}

bool CommandQueue::holds_state() const {
    return std::ranges::any_of(waiting_.commands(), &Command::changes_state);
}

BatchOutcome CommandQueue::apply_waiting() {
    const std::size_t doubted = std::exchange(doubted_, 0);
    if (live_.scopes == 0) {
        running_.swap(waiting_);
        const Finally emptied([&] { running_.truncate(0); });
        return run_batch(live_, running_.commands());
    }
    // By the time that this undo runs, the later ones have moved the rows back into the batch.
    const auto batch = std::make_shared<CommandBatch>();
    live_.journal.on_undo([this, batch, doubted] {
        waiting_.swap(*batch);
        batch->truncate(0);
        doubted_ = live_.journal.is_refusing() ? size() : doubted;
    });
    batch->swap(waiting_);
    BatchOutcome outcome = (doubted != 0 ? run_batch_checked : run_batch)(live_, batch->commands());
    for (Command* row : outcome.skipped_rows) row->reported = true;
    return outcome;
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
    if (waiting_.empty()) return {};
    TABULA_TRY(check_idle(live_, "apply commands"));
    ChainLimit limit(size());
    BatchOutcome all = apply_waiting();
    while (!waiting_.empty() && limit.allows(waiting_.commands(), live_.keys->size())) {
        BatchOutcome more = apply_waiting();
        all.total += more.total;
        all.skipped += more.skipped;
        if (!all.error) all.error = std::move(more.error);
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
    turned_away_ = 0;
    is_reused_ = &is_reused;
    const Finally ended([&] {
        state_is_fixed_ = false;
        is_reused_ = nullptr;
    });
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
