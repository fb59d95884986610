#pragma once

#include <optional>
#include <span>
#include <vector>

#include <tabula/detail/front.hpp>

#include "base/memory.hpp"

namespace tabula::detail {

struct Core;

/// What `Commands` is the face of.
class CommandQueue {
public:
    explicit CommandQueue(Core& core) : core_(core) {}
    CommandQueue(const CommandQueue&) = delete;
    CommandQueue& operator=(const CommandQueue&) = delete;
    ~CommandQueue() { cancel_since(0); }

    Result<Entity> push_spawn(Shape& shape, std::span<Table* const> tables, std::span<const TypedRow> rows);
    /// The rows of a key that has just been taken.
    void push_rows(Entity entity, std::span<Table* const> tables, std::span<const TypedRow> rows);
    void push_set(Table& table, Entity entity, void* row);
    void push_remove(Table& table, Entity entity) { push({Kind::remove, entity, &table}); }
    void push_destroy(Entity entity) { push({Kind::destroy, entity}); }

    Status apply();

    /// Counts every push. A transaction that is undone cancels what was pushed since it began.
    std::uint64_t pushed() const { return pushed_; }
    void cancel_since(std::uint64_t pushed);

    std::size_t size() const { return queue_.size(); }
    std::size_t skipped = 0;

private:
    /// A spawn is a `first_row` and any number of `next_row`, which stand or fall together.
    enum class Kind : std::uint8_t { set, first_row, next_row, remove, destroy };

    struct Command {
        Kind kind;
        Entity entity;
        Table* table = nullptr;
        void* row = nullptr;
        /// It broke a constraint in an earlier try at the batch.
        bool banned = false;
    };
    struct Failures {
        std::size_t count = 0;
        std::optional<Error> first;
        void add(const Error& error);
    };

    void push(Command command);
    Status run(std::span<const Command> group, bool lend);
    Status run_all(Failures& failures, bool lend);
    bool run_as_one(Failures& failures);
    static void discard(std::vector<Command>& commands, std::size_t kept);

    Core& core_;
    std::vector<Command> queue_;
    /// The batch being applied. Hooks may push more meanwhile.
    std::vector<Command> batch_;
    Arena memory_;
    std::uint64_t pushed_ = 0;
};

}  // namespace tabula::detail
