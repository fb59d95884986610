#include <tabula/commands.hpp>

#include "base/memory.hpp"
#include "change/command_queue.hpp"

namespace tabula {

struct LoopCommands::State {
    struct Command {
        Kind kind;
        Entity entity;
        std::uint64_t recipe;
        std::size_t first_row;
        std::size_t row_count;
        const detail::EventType* event = nullptr;
    };

    std::vector<Command> commands;
    std::vector<detail::TypedRow> rows;
    detail::Arena memory;
};

LoopCommands::LoopCommands() : state_(std::make_unique<State>()) {}

LoopCommands::~LoopCommands() { clear(); }

void LoopCommands::push(Kind kind, Entity entity, std::span<const detail::TypedRow> rows,
                        std::uint64_t recipe) {
    const std::size_t first = state_->rows.size();
    for (const auto [type, row] : rows) {
        void* kept = row != nullptr ? state_->memory.allocate(type->size, type->alignment) : nullptr;
        if (row != nullptr) type->trivial ? void(std::memcpy(kept, row, type->size)) : type->move(kept, row);
        state_->rows.push_back({type, kept});
    }
    state_->commands.push_back({kind, entity, recipe, first, rows.size()});
}

void LoopCommands::push_event(const detail::EventType& type, detail::TypedRow event) {
    push(Kind::send, {}, {&event, 1});
    state_->commands.back().event = &type;
}

std::size_t LoopCommands::size() const { return state_->commands.size(); }

void LoopCommands::pass_on(std::size_t first, std::size_t last, Commands& commands) {
    for (const State::Command& command : std::span(state_->commands).subspan(first, last - first)) {
        const std::span rows = std::span(state_->rows).subspan(command.first_row, command.row_count);
        switch (command.kind) {
        case Kind::spawn: commands.push_spawn(command.recipe, rows); break;
        case Kind::destroy: commands.destroy(command.entity); break;
        case Kind::set: commands.push_set(command.entity, rows[0]); break;
        case Kind::send: send_event(commands.queue_.live(), *command.event, rows[0].row); break;
        case Kind::remove: commands.push_remove(command.entity, *rows[0].type);
        }
    }
}

void LoopCommands::clear() {
    for (const auto [type, row] : state_->rows) {
        if (row != nullptr && !type->trivial) type->destroy(row);
    }
    state_->commands.clear();
    state_->rows.clear();
    state_->memory.reset();
}

}  // namespace tabula
