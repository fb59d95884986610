#include "change/command_batch.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace tabula::detail {

void CommandBatch::grow() { room_.resize(2 * size_ + 8); }

Status CommandBatch::push_cells(Entity entity, Table& table, std::span<const Cell> cells) {
    const Schema& schema = table.schema();
    TABULA_TRY(check_constructible(schema));
    TABULA_TRY(check_copyable(schema));
    if (cells.size() > max_columns) return fail(ErrorCode::limit, "a row has at most {} cells", max_columns);
    std::byte* const row =
        memory_.allocate(round_up(schema.size, alignof(void*)) + cells.size() * sizeof(void*),
                         std::max(schema.alignment, alignof(void*)));
    schema.construct(row);
    Finally unused([&] { schema.destroy(row); });
    TABULA_TRY(write_given_cells(schema, row, cells));
    push(Command::Kind::set_cells, entity, &table);
    unused.dismiss();
    Command& command = room_[size_ - 1];
    command.row = row;
    command.column_count = static_cast<std::uint16_t>(cells.size());
    std::ranges::transform(cells, command.columns().begin(),
                           [&](const Cell& cell) { return schema.find(cell.column); });
    owns_memory_ = owns_memory_ || !schema.trivial;
    return {};
}

void CommandBatch::truncate(std::size_t size) {
    for (; owns_memory_ && size_ > size; --size_) {
        const Command last = room_[size_ - 1];
        if (last.row != nullptr) last.table->schema().destroy(last.row);
    }
    size_ = std::min(size, size_);
    if (size_ != 0) return;
    memory_.reset();
    owns_memory_ = false;
}

void CommandBatch::keep_local() {
    const auto others = std::ranges::stable_partition(commands(), &Command::is_local);
    truncate(size_ - others.size());
}

void CommandBatch::swap(CommandBatch& other) noexcept {
    room_.swap(other.room_);
    std::swap(size_, other.size_);
    memory_.swap(other.memory_);
    std::swap(owns_memory_, other.owns_memory_);
}

void SplitBatch::fill(std::span<const Command> batch) {
    local.clear();
    others.clear();
    for (const Command& command : batch) (command.is_local() ? local : others).push_back(command);
}

void SplitBatch::copy_back(std::span<Command> batch) const {
    auto next_local = local.begin();
    auto next_other = others.begin();
    for (Command& command : batch) command = *(command.is_local() ? next_local : next_other)++;
}

}  // namespace tabula::detail
