#include "change/command_batch.hpp"

namespace tabula::detail {

void CommandBatch::push(Command command) {
    if (command.row != nullptr) {
        const Schema& schema = command.table->schema();
        void* kept = memory_.allocate(schema.size, schema.alignment);
        schema.move(kept, command.row);
        command.row = kept;
    }
    commands_.push_back(command);
}

void CommandBatch::truncate(std::size_t size) {
    for (; commands_.size() > size; commands_.pop_back()) {
        const Command& last = commands_.back();
        if (last.row != nullptr) last.table->schema().destroy(last.row);
    }
    if (commands_.empty()) memory_.reset();
}

void CommandBatch::swap(CommandBatch& other) noexcept {
    commands_.swap(other.commands_);
    memory_.swap(other.memory_);
}

}  // namespace tabula::detail
