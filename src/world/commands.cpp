#include <tabula/commands.hpp>

#include "world/blueprint.hpp"
#include "world/command_queue.hpp"

namespace tabula {
namespace {

using detail::Command;

/// Queues a command for one row, or reports why the type has no table.
void push_for_row(detail::Core& core, Command::Kind kind, Entity entity, detail::TypedRow row) {
    if (detail::failed(core.check_alone())) return;
    const Result<detail::Table*> table = core.issue(core.resolve(*row.type));
    if (detail::failed(table)) {
        ++core.queue->skipped;
        return;
    }
    // A spawn that is turned away gives a null key, and the rows that a hook adds to it go the same way.
    if (!core.queue->turns_away(entity ? *table : nullptr, entity))
        core.queue->push({.kind = kind, .entity = entity, .table = *table, .row = row.row});
}

}  // namespace

Entity Commands::push_spawn(std::uint64_t recipe, std::span<const detail::TypedRow> rows) {
    const auto spawn = [&](detail::Core&) -> Result<Entity> {
        if (core_.queue->turns_away(nullptr)) return Entity{};
        TABULA_LET(found, core_.recipe(recipe, rows));
        return core_.queue->push_spawn(*found->shape, found->tables, rows);
    };
    return detail::or_null(checked(core_, spawn));
}

Entity Commands::spawn(Builder& builder) {
    return detail::or_null(checked(core_, [&](detail::Core& core) { return builder.state_->queue(core); }));
}

void Commands::destroy(Entity entity) {
    if (detail::failed(core_.check_alone()) || core_.queue->turns_away(nullptr)) return;
    core_.queue->push({.kind = Command::Kind::destroy, .entity = entity});
}

void Commands::push_set(Entity entity, detail::TypedRow row) {
    push_for_row(core_, Command::Kind::set, entity, row);
}

void Commands::push_remove(Entity entity, const detail::RowType& type) {
    push_for_row(core_, Command::Kind::remove, entity, {&type, nullptr});
}

Status Commands::apply() {
    return checked(core_, [](detail::Core& core) { return core.queue->apply(); });
}

std::size_t Commands::size() const { return core_.queue->size(); }

std::size_t Commands::skipped() const { return core_.queue->skipped; }

}  // namespace tabula
