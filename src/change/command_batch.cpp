#include "change/command_batch.hpp"

namespace tabula::detail {

void CommandBatch::grow() { room_.resize(2 * size_ + 8); }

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

void CommandBatch::swap(CommandBatch& other) noexcept {
    room_.swap(other.room_);
    std::swap(size_, other.size_);
    memory_.swap(other.memory_);
    std::swap(owns_memory_, other.owns_memory_);
}

}  // namespace tabula::detail
