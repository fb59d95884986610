#include "exec/row_buffer.hpp"

#include <algorithm>

namespace tabula::detail {

Datum* RowBuffer::append(Columns columns, unsigned row) {
    auto* kept = memory_.allocate_array<Datum>(columns.vectors.size());
    for (std::size_t i = 0; i < columns.vectors.size(); ++i)
        kept[i] = keep((*columns.vectors[i])[row], memory_);
    return add(kept);
}

Datum* RowBuffer::append(std::span<const Datum> values) {
    auto* kept = memory_.allocate_array<Datum>(values.size());
    for (std::size_t i = 0; i < values.size(); ++i) kept[i] = keep(values[i], memory_);
    return add(kept);
}

Datum* RowBuffer::add(Datum* row) {
    // Half as much again stands for the list of rows, and for the hash table or sort keys beside it.
    if (const std::size_t bytes = memory_.bytes() + memory_.bytes() / 2; bytes != charged_) {
        context_.held_bytes += bytes - std::exchange(charged_, bytes);
        context_.admit(0);
    }
    return rows_.emplace_back(row);
}

void RowBuffer::append(Columns columns) {
    for (unsigned row = 0; row < columns.size && !context_.failed(); ++row) append(columns, row);
}

void RowBuffer::clear() {
    rows_.clear();
    memory_.reset();
    context_.held_bytes -= std::exchange(charged_, 0);
}

void RowBuffer::swap(RowBuffer& other) noexcept {
    rows_.swap(other.rows_);
    std::swap(charged_, other.charged_);
    memory_.swap(other.memory_);
}

template <class ValueAt>
bool RowEmitter::emit(unsigned size, std::size_t width, ValueAt value_at, Sink sink) {
    vectors_.resize(width);
    addresses_.resize(width);
    for (std::size_t column = 0; column < width; ++column) {
        Vector& vector = vectors_[column];
        vector.start(size);
        for (unsigned row = 0; row < size; ++row) vector.set(row, value_at(row, column));
        addresses_[column] = &vector;
    }
    return sink({addresses_, size});
}

bool RowEmitter::emit(std::span<Datum* const> rows, std::size_t width, Sink sink) {
    while (!rows.empty()) {
        const auto size = static_cast<unsigned>(std::min<std::size_t>(rows.size(), max_batch));
        if (!emit(size, width, [&](unsigned row, std::size_t column) { return rows[row][column]; }, sink))
            return false;
        rows = rows.subspan(size);
    }
    return true;
}

bool RowEmitter::emit(Columns columns, Selection selection, Sink sink) {
    if (selection.size == 0) return true;
    if (selection.picked == nullptr || selection.size == columns.size)
        return sink({columns.vectors, selection.size});
    const auto value_at = [&](unsigned row, std::size_t column) {
        return (*columns.vectors[column])[selection[row]];
    };
    return emit(selection.size, columns.vectors.size(), value_at, sink);
}

}  // namespace tabula::detail
