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
    /// `set_cells` changes only some columns of a row that is there.
    enum class Kind : std::uint8_t { set, set_cells, first_row, next_row, remove, destroy };

    Kind kind;
    /// It was skipped, and `apply` has said so. If an undo makes it wait again, it is not tried again.
    bool reported = false;
    /// Of `set_cells`. Their list follows its row in memory.
    std::uint16_t column_count = 0;
    Entity entity;
    /// Null for a destroy.
    Table* table = nullptr;
    /// Null for a remove or a destroy.
    void* row = nullptr;

    std::span<const Column*> columns() const {
        return {reinterpret_cast<const Column**>(static_cast<std::byte*>(row) +
                                                 round_up(table->schema().size, alignof(void*))),
                column_count};
    }
    bool is_spawn() const { return kind == Kind::first_row || kind == Kind::next_row; }
    bool is_transient() const { return table != nullptr && table->schema().is_transient(); }
    bool is_local() const { return entity.is_local(); }
    bool changes_state() const { return !is_transient() && !is_local(); }
};

class CommandBatch {
public:
    CommandBatch() = default;
    CommandBatch(const CommandBatch&) = delete;
    CommandBatch& operator=(const CommandBatch&) = delete;
    ~CommandBatch() { truncate(0); }

    std::span<Command> commands() { return {room_.data(), size_}; }
    std::span<const Command> commands() const { return {room_.data(), size_}; }
    std::size_t size() const { return size_; }
    bool empty() const { return size_ == 0; }

    /// Moves from the row, if there is one.
    TABULA_INLINE void push(Command::Kind kind, Entity entity, Table* table = nullptr, void* row = nullptr) {
        if (row != nullptr) {
            const Schema& schema = table->schema();
            void* const kept = memory_.allocate(schema.size, schema.alignment);
            schema.move(kept, row);
            row = kept;
            owns_memory_ = owns_memory_ || !schema.trivial;
        }
        if (size_ == room_.size()) [[unlikely]]
            grow();
        room_[size_++] = {.kind = kind, .entity = entity, .table = table, .row = row};
    }
    /// A `set_cells`. If a cell does not fit, nothing is added.
    Status push_cells(Entity entity, Table& table, std::span<const Cell> cells);
    /// Keeps the first `size` commands. An empty batch uses its memory again.
    TABULA_API void truncate(std::size_t size);
    /// Keeps only those for local entities.
    TABULA_API void keep_local();
    /// Rows keep their addresses.
    void swap(CommandBatch& other) noexcept;

private:
    void grow();

    /// The first `size_` are in use. A `push_back` would be a call for each.
    std::vector<Command> room_;
    std::size_t size_ = 0;
    Arena memory_;
    /// Whether any row may need its destructor.
    bool owns_memory_ = false;
};

/// Copies of a batch's commands, with those for local entities apart. The rows stay in the batch.
struct SplitBatch {
    /// It keeps its memory.
    void fill(std::span<const Command> batch);
    /// Brings the batch's commands up to date with their copies.
    void copy_back(std::span<Command> batch) const;

    std::vector<Command> local;
    std::vector<Command> others;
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
