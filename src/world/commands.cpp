#include <tabula/commands.hpp>

#include "world/blueprint.hpp"
#include "world/command_queue.hpp"

namespace tabula {
namespace {

/// The type's table, or null after reporting why it has none.
detail::Table* table_of(detail::Core& core, const detail::RowType& type) {
    if (detail::failed(core.check_alone())) return nullptr;
    const Result<detail::Table*> table = core.issue(core.resolve(type));
    if (!detail::failed(table)) return *table;
    ++core.queue->skipped;
    return nullptr;
}

}  // namespace

Entity Commands::push_spawn(std::uint64_t recipe, std::span<const detail::TypedRow> rows) {
    const auto spawn = [&](detail::Core&) -> Result<Entity> {
        TABULA_LET(found, core_.recipe(recipe, rows));
        return core_.queue->push_spawn(*found->shape, found->tables, rows);
    };
    return detail::or_null(checked(core_, spawn));
}

Entity Commands::spawn(Builder& builder) {
    return detail::or_null(checked(core_, [&](detail::Core& core) { return builder.state_->queue(core); }));
}

void Commands::destroy(Entity entity) {
    if (!detail::failed(core_.check_alone())) core_.queue->push_destroy(entity);
}

void Commands::push_set(Entity entity, detail::TypedRow row) {
    if (detail::Table* table = table_of(core_, *row.type)) core_.queue->push_set(*table, entity, row.row);
}

void Commands::push_remove(Entity entity, const detail::RowType& type) {
    if (detail::Table* table = table_of(core_, type)) core_.queue->push_remove(*table, entity);
}

Status Commands::apply() {
    return checked(core_, [](detail::Core& core) { return core.queue->apply(); });
}

std::size_t Commands::size() const { return core_.queue->size(); }

std::size_t Commands::skipped() const { return core_.queue->skipped; }

}  // namespace tabula
