#include <tabula/commands.hpp>

#include "world/builder.hpp"
#include "world/mutation.hpp"

namespace tabula {

using detail::Table;

struct Commands::State {
    enum class Kind : std::uint8_t { set, remove, destroy };

    struct Command {
        Kind kind;
        Entity entity;
        Table* table;
        /// In `memory`; only a `set` has one.
        void* row;
    };

    explicit State(detail::Core& world) : core(world) {}
    State(const State&) = delete;
    State& operator=(const State&) = delete;
    ~State() { discard(queue.size()); }

    void push_set(Table& table, Entity entity, void* row) {
        const detail::Schema& schema = table.schema();
        void* kept = memory.allocate(schema.size, schema.alignment);
        schema.move(kept, row);
        queue.push_back({Kind::set, entity, &table, kept});
    }

    Result<Entity> push_spawn(detail::Shape& shape, std::span<Table* const> tables,
                              std::span<const detail::TypedRow> rows) {
        TABULA_LET(entity, take_key(core.store, shape, Entity{}));
        const std::size_t first = queue.size();
        detail::Finally undo([&] {
            for (; queue.size() > first; queue.pop_back())
                queue.back().table->schema().destroy(queue.back().row);
            detail::unspawn(core, {&entity, 1});
        });
        for (std::size_t i = 0; i < tables.size(); ++i) push_set(*tables[i], entity, rows[i].row);
        undo.dismiss();
        return entity;
    }

    /// The type's table, or null after reporting why it has none.
    Table* resolve(const detail::RowType& type) {
        const Result<Table*> table = core.issue(core.resolve(type));
        if (!detail::failed(table)) return *table;
        ++skipped;
        return nullptr;
    }

    Status run(const Command& command) {
        switch (command.kind) {
        case Kind::set: return detail::set(core, *command.table, command.entity, command.row);
        case Kind::remove: return detail::remove(core, *command.table, command.entity);
        default: return detail::destroy(core, command.entity);
        }
    }

    Status apply() {
        if (queue.empty()) return {};
        TABULA_TRY(check_idle(core, "apply commands"));
        std::size_t done = 0;
        const detail::Finally emptied([&] { discard(done); });
        std::optional<Error> first;
        const std::size_t skipped_before = skipped;
        while (done < queue.size()) {
            if (const Status status = run(queue[done++]); !status) {
                if (!first) first = status.error();
                ++skipped;
            }
        }
        if (!first) return {};
        return detail::fail(first->code, "{} of {} commands skipped; the first: {}", skipped - skipped_before,
                            done, first->message);
    }

    /// Ends the first `count` commands.
    void discard(std::size_t count) {
        for (std::size_t i = 0; i < count; ++i) {
            if (queue[i].kind == Kind::set) queue[i].table->schema().destroy(queue[i].row);
        }
        queue.erase(queue.begin(), queue.begin() + static_cast<std::ptrdiff_t>(count));
        if (queue.empty()) memory.reset();
    }

    detail::Core& core;
    std::vector<Command> queue;
    detail::Arena memory;
    std::size_t skipped = 0;
};

Commands::Commands(detail::Core& core) : state_(std::make_unique<State>(core)) {}

Commands::~Commands() = default;

Entity Commands::push_spawn(std::uint64_t recipe, std::span<const detail::TypedRow> rows) {
    const auto spawn = [&]() -> Result<Entity> {
        TABULA_LET(found, state_->core.recipe(recipe, rows));
        return state_->push_spawn(*found->shape, found->tables, rows);
    };
    return detail::or_null(state_->core.issue(spawn()));
}

Entity Commands::spawn(Builder& builder) {
    const auto spawn = [&]() -> Result<Entity> {
        const detail::Finally emptied([&] { builder.state_->clear(); });
        TABULA_LET(shape, builder.state_->resolve(state_->core));
        return state_->push_spawn(*shape, builder.state_->tables, builder.state_->rows);
    };
    return detail::or_null(state_->core.issue(spawn()));
}

void Commands::destroy(Entity entity) {
    state_->queue.push_back({State::Kind::destroy, entity, nullptr, nullptr});
}

void Commands::push_set(Entity entity, detail::TypedRow row) {
    if (Table* table = state_->resolve(*row.type)) state_->push_set(*table, entity, row.row);
}

void Commands::push_remove(Entity entity, const detail::RowType& type) {
    if (Table* table = state_->resolve(type))
        state_->queue.push_back({State::Kind::remove, entity, table, nullptr});
}

Status Commands::apply() { return state_->core.issue(state_->apply()); }

std::size_t Commands::size() const { return state_->queue.size(); }

std::size_t Commands::skipped() const { return state_->skipped; }

}  // namespace tabula
