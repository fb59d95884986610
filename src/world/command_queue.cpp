#include "world/command_queue.hpp"

#include <algorithm>

#include "world/mutation.hpp"

namespace tabula::detail {

void CommandQueue::Failures::add(const Error& error) {
    if (count++ == 0) first = error;
}

void CommandQueue::push(Command command) {
    queue_.push_back(command);
    ++pushed_;
}

void CommandQueue::push_set(Table& table, Entity entity, void* row) {
    const Schema& schema = table.schema();
    void* kept = memory_.allocate(schema.size, schema.alignment);
    schema.move(kept, row);
    push({Kind::set, entity, &table, kept});
}

void CommandQueue::push_rows(Entity entity, std::span<Table* const> tables, std::span<const TypedRow> rows) {
    for (std::size_t i = 0; i < tables.size(); ++i) {
        push_set(*tables[i], entity, rows[i].row);
        queue_.back().kind = i == 0 ? Kind::first_row : Kind::next_row;
    }
}

Result<Entity> CommandQueue::push_spawn(Shape& shape, std::span<Table* const> tables,
                                        std::span<const TypedRow> rows) {
    // The rows go first, because their moves may throw.
    Finally undo([&, before = pushed_] { cancel_since(before); });
    push_rows({}, tables, rows);
    TABULA_LET(entity, take_key(core_, shape, Entity{}));
    undo.dismiss();
    for (Command& command : std::span(queue_).last(tables.size())) command.entity = entity;
    return entity;
}

void CommandQueue::discard(std::vector<Command>& commands, std::size_t kept) {
    for (; commands.size() > kept; commands.pop_back()) {
        if (commands.back().row != nullptr) commands.back().table->schema().destroy(commands.back().row);
    }
}

void CommandQueue::cancel_since(std::uint64_t pushed) {
    discard(queue_, queue_.size() - std::min<std::size_t>(queue_.size(), pushed_ - pushed));
    pushed_ = pushed;
}

Status CommandQueue::run(std::span<const Command> group, bool lend) {
    const Command& first = group[0];
    if (first.kind == Kind::remove) return remove(core_, *first.table, first.entity);
    if (first.kind == Kind::destroy) return destroy(core_, first.entity);
    const auto set_rows = [&]() -> Status {
        for (const Command& command : group)
            TABULA_TRY(set(core_, *command.table, command.entity, command.row, lend));
        return {};
    };
    return group.size() == 1 ? set_rows() : core_.journal.atomically(set_rows, true);
}

Status CommandQueue::run_all(Failures& failures, bool lend) {
    for (std::span<const Command> left = batch_; !left.empty();) {
        std::size_t size = 1;
        while (size < left.size() && left[size].kind == Kind::next_row) ++size;
        const std::span<const Command> group = left.first(size);
        left = left.subspan(size);
        if (std::ranges::none_of(group, &Command::banned)) {
            const Status status = run(group, lend);
            if (status) continue;
            failures.add(status.error());
        }
        if (group[0].kind == Kind::first_row) TABULA_TRY(destroy(core_, group[0].entity));
    }
    return {};
}

/// Checks constraints only at the end of the batch, so that two rows can swap unique values. A failure is
/// blamed on the last command that wrote the row, and the batch is tried again without it. Returns false,
/// with nothing applied, if that leads nowhere.
bool CommandQueue::run_as_one(Failures& failures) {
    constexpr int most_tries = 8;
    Failures blamed;
    for (int tries = 0; tries < most_tries; ++tries) {
        failures = blamed;
        const Status status = core_.journal.atomically([&] { return run_all(failures, true); }, true);
        if (status) return true;
        const auto writer = std::find_if(batch_.rbegin(), batch_.rend(), [&](const Command& command) {
            return command.row != nullptr && !command.banned &&
                   RowId{command.table, command.entity.slot()} == core_.journal.culprit();
        });
        if (writer == batch_.rend()) break;
        writer->banned = true;
        blamed.add(status.error());
    }
    failures = {};
    for (Command& command : batch_) command.banned = false;
    return false;
}

Status CommandQueue::apply() {
    if (queue_.empty()) return {};
    TABULA_TRY(check_idle(core_, "apply commands"));
    batch_.swap(queue_);
    const Finally emptied([&] {
        discard(batch_, 0);
        if (queue_.empty()) memory_.reset();
    });
    Failures failures;
    if (!core_.rulebook.has_constraints() || !run_as_one(failures)) TABULA_TRY(run_all(failures, false));
    skipped += failures.count;
    if (!failures.first) return {};
    const auto total =
        std::ranges::count_if(batch_, [](const Command& command) { return command.kind != Kind::next_row; });
    return fail(failures.first->code, "{} of {} commands skipped; the first: {}", failures.count, total,
                failures.first->message);
}

}  // namespace tabula::detail
