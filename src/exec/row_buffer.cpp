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

template <bool Insert, class HashAt, class Equals>
void RowSet::look_up(Columns columns, HashAt hash_at, Equals equals) {
    for (unsigned i = 0; i < columns.size; ++i) {
        const auto hash = static_cast<std::uint32_t>(hash_at(i));
        const std::size_t mask = slots_.size() - 1;
        std::size_t at = hash & mask;
        while (slots_[at].row != absent && (slots_[at].hash != hash || !equals(rows_[slots_[at].row], i)))
            at = (at + 1) & mask;
        numbers_[i] = slots_[at].row;
        if (Insert && numbers_[i] == absent) {
            numbers_[i] = static_cast<std::uint32_t>(rows_.size());
            slots_[at] = {hash, numbers_[i]};
            rows_.append(columns, i);
            if (rows_.size() * 2 > slots_.size()) grow();
        }
    }
}

template <bool Insert> std::span<const std::uint32_t> RowSet::look_up(Columns columns) {
    constexpr std::size_t first_capacity = 64;
    if (slots_.empty()) slots_.resize(first_capacity);
    numbers_.resize(columns.size);
    if (columns.vectors.size() == 1 && columns.vectors[0]->is(ValueType::integer)) {
        const Payload* cells = columns.vectors[0]->cells();
        look_up<Insert>(
            columns, [&](unsigned i) { return hash_integer(cells[i].large); },
            [&](const Datum* row, unsigned i) {
                return row->type == ValueType::integer ? row->as.integer == cells[i].integer
                                                       : compare(*row, Datum::integer(cells[i].integer)) == 0;
            });
        return numbers_;
    }
    const auto hash_at = [&](unsigned i) {
        std::uint64_t combined = 0;
        for (const Vector* vector : columns.vectors)
            combined = combined * 0x100000001B3U + hash((*vector)[i]);
        return combined;
    };
    look_up<Insert>(columns, hash_at, [&](const Datum* row, unsigned i) {
        return std::ranges::all_of(columns.vectors,
                                   [&](const Vector* vector) { return compare(*row++, (*vector)[i]) == 0; });
    });
    return numbers_;
}

std::span<const std::uint32_t> RowSet::insert(Columns columns) { return look_up<true>(columns); }

std::span<const std::uint32_t> RowSet::find(Columns columns) { return look_up<false>(columns); }

Selection RowSet::insert_new(Columns columns) {
    std::size_t next = size();
    fresh_.clear();
    insert(columns);
    for (unsigned i = 0; i < columns.size; ++i) {
        if (numbers_[i] != next) continue;
        fresh_.push_back(static_cast<std::uint16_t>(i));
        ++next;
    }
    return {static_cast<unsigned>(fresh_.size()), fresh_.data()};
}

void RowSet::clear() {
    rows_.clear();
    slots_.clear();
}

void RowSet::grow() {
    spare_ = slots_;
    slots_.assign(spare_.size() * 2, {});
    for (const Slot& slot : spare_) {
        if (slot.row == absent) continue;
        std::size_t at = slot.hash & (slots_.size() - 1);
        while (slots_[at].row != absent) at = (at + 1) & (slots_.size() - 1);
        slots_[at] = slot;
    }
}

}  // namespace tabula::detail
