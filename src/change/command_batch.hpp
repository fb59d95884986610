// Commands as data. The queue collects them in a batch, which owns their rows until it is emptied.
#pragma once

#include <span>
#include <vector>

#include <tabula/detail/table.hpp>

#include "base/memory.hpp"
#include "catalog/schema.hpp"

namespace tabula::detail {

struct Command {
    /// A spawn is a `first_row` and any number of `next_row`, which stand or fall together.
    enum class Kind : std::uint8_t { set, first_row, next_row, remove, destroy };

    Kind kind;
    /// It was skipped, and `apply` has said so. If an undo makes it wait again, it is not tried again.
    bool reported = false;
    Entity entity;
    /// Null for a destroy.
    Table* table = nullptr;
    /// Null for a remove or a destroy.
    void* row = nullptr;

    bool is_spawn() const { return kind == Kind::first_row || kind == Kind::next_row; }
    bool is_transient() const { return table != nullptr && table->schema().is_transient(); }
};

class CommandBatch {
public:
    CommandBatch() = default;
    CommandBatch(const CommandBatch&) = delete;
    CommandBatch& operator=(const CommandBatch&) = delete;
    ~CommandBatch() { truncate(0); }

    std::span<Command> commands() { return commands_; }
    std::span<const Command> commands() const { return commands_; }
    std::size_t size() const { return commands_.size(); }
    bool empty() const { return commands_.empty(); }

    /// Moves from the command's row, if it has one.
    void push(Command command);
    /// Keeps the first `size` commands. An empty batch uses its memory again.
    TABULA_API void truncate(std::size_t size);
    /// Rows keep their addresses.
    void swap(CommandBatch& other) noexcept;

private:
    std::vector<Command> commands_;
    Arena memory_;
};

/// Takes the first command off a list that is not empty, with all its rows if it is a spawn.
inline std::span<Command> take_command(std::span<Command>& commands) {
    std::size_t size = 1;
    while (size < commands.size() && commands[size].kind == Command::Kind::next_row) ++size;
    const std::span<Command> taken = commands.first(size);
    commands = commands.subspan(size);
    return taken;
}

}  // namespace tabula::detail
