#include <tabula/commands.hpp>

#include "change/blueprint.hpp"
#include "change/command_queue.hpp"

namespace tabula {
namespace {

using detail::Command;

/// Queues a command for one row, or reports why it cannot.
TABULA_NOINLINE void push_checked(detail::CommandQueue& queue, Command::Kind kind, Entity entity,
                                  detail::TypedRow row) {
    detail::LiveStore& live = queue.live();
    if (detail::failed(live.check_alone())) return;
    const Result<detail::Table*> table = live.issue(live.resolve(*row.type));
    if (detail::failed(table)) {
        ++queue.skipped;
        return;
    }
    // A spawn that is turned away gives a null key, and the rows that a hook adds to it go the same way.
    if (!queue.turns_away(entity ? *table : nullptr, entity)) queue.push(kind, entity, *table, row.row);
}

TABULA_INLINE void push_for_row(detail::CommandQueue& queue, Command::Kind kind, Entity entity,
                                detail::TypedRow row) {
    detail::Table* const table = queue.live().tables.find(row.type->fingerprint);
    if (table == nullptr || !queue.is_open()) return push_checked(queue, kind, entity, row);
    queue.push(kind, entity, table, row.row);
}

/// Has `push` queue a command for the table with this name, or reports why it cannot.
void push_by_name(detail::CommandQueue& queue, Entity entity, std::string_view name,
                  detail::FunctionRef<Status(detail::Table&)> push) {
    queue.live().checked([&]() -> Status {
        Result<detail::Table*> table = queue.live().store.table(name);
        if (table && queue.turns_away(entity ? *table : nullptr, entity)) return {};
        Status pushed = table ? push(**table) : std::move(table).status();
        if (detail::failed(pushed)) ++queue.skipped;
        return pushed;
    });
}

}  // namespace

Entity Commands::push_spawn(std::uint64_t recipe, std::span<const detail::TypedRow> rows) {
    detail::LiveStore& live = queue_.live();
    const detail::Recipe* known = live.recipes.find(recipe);
    if (known != nullptr && queue_.is_open() && !known->has_boxed_rows && known->shape->open != nullptr &&
        live.scopes == 0) {
        const Entity entity = live.keys->take(*known->shape->open);
        for (std::size_t i = 0; i < rows.size(); ++i)
            queue_.push(i == 0 ? Command::Kind::first_row : Command::Kind::next_row, entity, known->tables[i],
                        rows[i].row);
        return entity;
    }
    const auto spawn = [&]() -> Result<Entity> {
        if (detail::range_of_recipe(recipe) == detail::KeyRange::state && queue_.turns_away(nullptr))
            return Entity{};
        TABULA_LET(found, live.recipe(recipe, rows));
        return queue_.push_spawn(*found->shape, found->tables, rows);
    };
    return detail::or_null(live.checked(spawn));
}

Entity Commands::spawn(Builder& builder) {
    return detail::or_null(queue_.live().checked([&] { return builder.state_->queue(queue_); }));
}

void Commands::destroy(Entity entity) {
    if (!queue_.is_open() &&
        (detail::failed(queue_.live().check_alone()) || queue_.turns_away(nullptr, entity)))
        return;
    queue_.push(Command::Kind::destroy, entity);
}

void Commands::push_set(Entity entity, detail::TypedRow row) {
    push_for_row(queue_, Command::Kind::set, entity, row);
}

void Commands::push_remove(Entity entity, const detail::RowType& type) {
    push_for_row(queue_, Command::Kind::remove, entity, {&type, nullptr});
}

void Commands::set(Entity entity, std::string_view table, std::span<const Cell> cells) {
    push_by_name(queue_, entity, table,
                 [&](detail::Table& found) { return queue_.push_cells(entity, found, cells); });
}

void Commands::remove(Entity entity, std::string_view table) {
    push_by_name(queue_, entity, table, [&](detail::Table& found) {
        queue_.push(Command::Kind::remove, entity, &found);
        return Status();
    });
}

Status Commands::apply() {
    return queue_.live().checked([&] { return queue_.apply(); });
}

std::size_t Commands::size() const { return queue_.size(); }

std::size_t Commands::skipped() const { return queue_.skipped; }

}  // namespace tabula
