#include "world/command_queue.hpp"

#include <algorithm>

#include "world/mutation.hpp"

namespace tabula::detail {

void CommandQueue::push_rows(Entity entity, std::span<Table* const> tables, std::span<const TypedRow> rows,
                             std::size_t spawn_start) {
    for (std::size_t i = 0; i < tables.size(); ++i) {
        const auto kind = size() == spawn_start ? Command::Kind::first_row : Command::Kind::next_row;
        push({kind, entity, tables[i], rows[i].row});
    }
}

Result<Entity> CommandQueue::push_spawn(Shape& shape, std::span<Table* const> tables,
                                        std::span<const TypedRow> rows) {
    // The rows go first, because their moves may throw.
    const std::size_t start = size();
    Finally undo([&] { truncate(start); });
    push_rows({}, tables, rows, start);
    TABULA_LET(entity, take_key(core_, shape, Entity{}));
    undo.dismiss();
    for (Command& command : waiting_.commands().subspan(start)) command.entity = entity;
    return entity;
}

bool CommandQueue::names(const Table& table) const {
    return std::ranges::count(waiting_.commands(), &table, &Command::table) != 0;
}

BatchOutcome CommandQueue::apply_waiting() {
    if (core_.scopes == 0) {
        running_.swap(waiting_);
        const Finally emptied([&] { running_.truncate(0); });
        return run_batch(core_, running_.commands());
    }
    // By the time that this undo runs, the later ones have moved the rows back into the batch.
    const auto batch = std::make_shared<CommandBatch>();
    core_.journal.on_undo([this, batch] {
        waiting_.swap(*batch);
        batch->truncate(0);
    });
    batch->swap(waiting_);
    return run_batch(core_, batch->commands());
}

/// Returns how many commands there were.
std::size_t CommandQueue::drop_waiting() {
    std::size_t dropped = 0;
    while (!waiting_.empty()) {  // ending a key can fire hooks too
        running_.swap(waiting_);
        const Finally emptied([&] { running_.truncate(0); });
        for (std::span<const Command> left = running_.commands(); !left.empty(); ++dropped)
            end_keys_of_spawns(core_, take_command(left));
    }
    return dropped;
}

Status CommandQueue::apply() {
    if (waiting_.empty()) return {};
    TABULA_TRY(check_idle(core_, "apply commands"));
    const std::size_t most = 100'000 + 16 * (size() + core_.keys->size());
    BatchOutcome all = apply_waiting();
    for (std::size_t from_hooks = size(); !waiting_.empty() && from_hooks <= most; from_hooks += size()) {
        BatchOutcome more = apply_waiting();
        all.total += more.total;
        all.skipped += more.skipped;
        if (!all.error) all.error = std::move(more.error);
    }
    skipped += all.skipped;
    if (!waiting_.empty()) {
        const Table* table = waiting_.commands()[0].table;
        const std::string first = table != nullptr ? "is for " + table->schema().name : "is a destroy";
        const std::size_t dropped = drop_waiting();
        skipped += dropped;
        return fail(
            ErrorCode::limit,
            "hooks queued more than {} commands in one apply, so they seem to fire each other without "
            "end; the last {} are skipped, and the first of those {}",
            most, dropped, first);
    }
    if (!all.error) return {};
    return fail(all.error->code, "{} of {} commands skipped; the first: {}", all.skipped, all.total,
                all.error->message);
}

std::size_t CommandQueue::with_state_fixed(FunctionRef<void()> replace_world) {
    state_is_fixed_ = true;
    turned_away_ = 0;
    const Finally ended([&] { state_is_fixed_ = false; });
    replace_world();
    core_.issue(apply());  // the world has been replaced all the same, so an error goes to the handler
    return turned_away_;
}

bool CommandQueue::turns_away(const Table* table) {
    if (!state_is_fixed_ || (table != nullptr && table->schema().lifetime == Lifetime::transient))
        return false;
    ++turned_away_;
    return true;
}

}  // namespace tabula::detail
