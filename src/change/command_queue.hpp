// The commands that wait in a world, behind the public `Commands`.
//
// Applying takes the waiting batch out of the queue, so that hooks can fill the next one meanwhile. Inside a
// transaction the journal keeps each applied batch, and an undo puts it back.
//
// The commands for local entities run after the others of their batch, and their errors go to the handler, so
// they decide nothing about the state.
#pragma once

#include <algorithm>
#include <span>

#include <tabula/commands.hpp>

#include "change/run_batch.hpp"
#include "rules/live_store.hpp"

namespace tabula::detail {

class CommandQueue final : public PendingChanges {
public:
    explicit CommandQueue(LiveStore& live) : live_(live) { live.pending = this; }

    LiveStore& live() const { return live_; }

    Result<Entity> push_spawn(Shape& shape, std::span<Table* const> tables, std::span<const TypedRow> rows);
    /// A row of a key that has just been taken. All those after the first `spawn_start` commands are one
    /// spawn.
    void push_row_of_spawn(Entity entity, Table& table, void* row, std::size_t spawn_start);
    TABULA_INLINE void push(Command::Kind kind, Entity entity, Table* table = nullptr, void* row = nullptr) {
        waiting_.push(kind, entity, table, row);
    }
    Status push_cells(Entity entity, Table& table, std::span<const Cell> cells) {
        return waiting_.push_cells(entity, table, cells);
    }
    /// Whether it takes any command now, with no further question.
    bool is_open() const { return live_.running_jobs == nullptr && !state_is_fixed_; }

    /// Applies what waits, and then what hooks queue meanwhile, until nothing waits.
    Status apply();
    /// The same, and `around` is given each round of commands to run.
    Status apply_in_rounds(FunctionRef<void(FunctionRef<void()>)> around);

    std::size_t size() const override { return waiting_.size(); }
    void truncate(std::size_t size) override {
        waiting_.truncate(size);
        doubted_ = std::min(doubted_, size);
    }
    bool names(const Table& table) const override;
    /// The keys that waiting spawns have taken, in order.
    std::vector<Entity> keys_of_spawns() const;
    /// Whether any that waits would change more than a transient table or a local entity.
    TABULA_API bool holds_state() const;
    /// Cancels all but those for local entities.
    void keep_local() {
        waiting_.keep_local();
        doubted_ = std::min(doubted_, size());
    }

    /// Runs a restore, a load, a delta or an undo. The state that it brings has already had the effects of
    /// its hooks, so what they queue now is applied only to transient tables and local entities. `is_reused`
    /// tells whether a key is alive before and after, but for different entities. Waiting commands for local
    /// entities are applied first, while the keys in them still mean what they did.
    TABULA_API Status with_state_fixed(FunctionRef<Status()> replace_world,
                                       FunctionRef<bool(Entity)> is_reused);
    /// How many other commands the last of those turned away.
    std::size_t turned_away() const { return turned_away_; }
    /// Whether a command is to be turned away for that reason. A null table stands for a spawn or a destroy.
    bool turns_away(const Table* table, Entity entity = {});

    Commands commands{*this};
    std::size_t skipped = 0;

private:
    /// With `drops_local`, the commands for local entities are not run.
    BatchOutcome apply_waiting(bool drops_local);
    BatchOutcome run(std::span<Command> batch, bool is_doubted, bool drops_local);
    std::size_t drop_waiting();

    LiveStore& live_;
    CommandBatch waiting_;
    /// The batch that is being applied outside any scope. It is kept for its memory.
    CommandBatch running_;
    SplitBatch split_;
    /// How many of the waiting commands were applied in a transaction that a constraint then refused. They
    /// may be the cause, and would have every later transaction refused too if they went unchecked again.
    std::size_t doubted_ = 0;
    bool state_is_fixed_ = false;
    /// Null unless the world is being replaced.
    const FunctionRef<bool(Entity)>* is_reused_ = nullptr;
    std::size_t turned_away_ = 0;
};

}  // namespace tabula::detail
