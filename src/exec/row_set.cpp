#include "exec/row_set.hpp"

#include <algorithm>

namespace tabula::detail {
namespace {

constexpr std::size_t fewest_entries = 64;

bool is_one_column_of(Columns columns, ValueType type) {
    return columns.vectors.size() == 1 && columns.vectors[0]->is(type);
}

}  // namespace

RowBuffer& RowSet::rows() {
    while (rows_.size() < size() && !context_.failed()) {
        const Datum value = Datum::integer(integers_[rows_.size()]);
        rows_.append({&value, 1});
    }
    return rows_;
}

std::span<const std::uint32_t> RowSet::insert(Columns columns) {
    fit(numbers_, columns.size);
    if (holds_integers_ && is_one_column_of(columns, ValueType::integer)) {
        integers_.insert({columns.vectors[0]->cells(), columns.size}, numbers_.data());
        charge_for_integers();
    } else {
        if (holds_integers_) stop_holding_integers();
        look_up<true>(columns);
    }
    return numbers_;
}

std::span<const std::uint32_t> RowSet::find(Columns columns) {
    fit(numbers_, columns.size);
    if (size() == 0) {
        std::ranges::fill(numbers_, absent);
    } else if (holds_integers_) {
        find_among_integers(*columns.vectors[0], columns.size);
    } else {
        look_up<false>(columns);
    }
    return numbers_;
}

Selection RowSet::insert_new(Columns columns) {
    const std::size_t next = size();
    insert(columns);
    fresh_.resize(columns.size);
    unsigned count = 0;
    for (unsigned i = 0; i < columns.size; ++i) {
        fresh_[count] = static_cast<std::uint16_t>(i);
        count += numbers_[i] == next + count ? 1U : 0U;
    }
    return {count, fresh_.data()};
}

void RowSet::clear() {
    holds_integers_ = true;
    integers_.clear();
    context_.held_bytes -= std::exchange(charged_, 0);
    rows_.clear();
    entries_.clear();
}

void RowSet::find_among_integers(const Vector& values, unsigned size) {
    if (values.is(ValueType::integer)) return integers_.find({values.cells(), size}, numbers_.data());
    for (unsigned i = 0; i < size; ++i) {
        const Datum value = values[i];
        std::optional<std::int64_t> whole;
        if (value.type == ValueType::integer) whole = value.as.integer;
        if (value.type == ValueType::real) whole = exact_integer(value.as.real);
        numbers_[i] = absent;
        const Payload cell = {.integer = whole.value_or(0)};
        if (whole) integers_.find({&cell, 1}, &numbers_[i]);
    }
}

void RowSet::stop_holding_integers() {
    const RowBuffer& kept = rows();
    entries_.assign(std::bit_ceil(std::max(fewest_entries, 2 * kept.size() + 2)), {});
    for (std::uint32_t row = 0; row < kept.size(); ++row)
        enter({static_cast<std::uint32_t>(hash(*kept[row])), row});
    holds_integers_ = false;
}

void RowSet::charge_for_integers() {
    if (integers_.bytes() == charged_) return;
    const std::size_t bytes = integers_.bytes();
    context_.held_bytes += bytes - std::exchange(charged_, bytes);
    context_.admit(0);
}

/// `numbers_` holds the hashes at first.
template <bool Insert, class Equals> void RowSet::look_up(Columns columns, Equals equals) {
    constexpr unsigned ahead = 8;
    for (unsigned i = 0; i < columns.size; ++i) {
        const std::uint32_t hash = numbers_[i];
        const std::size_t mask = entries_.size() - 1;
        if (i + ahead < columns.size) prefetch(&entries_[numbers_[i + ahead] & mask]);
        std::size_t at = hash & mask;
        while (entries_[at].row != absent &&
               (entries_[at].hash != hash || !equals(rows_[entries_[at].row], i)))
            at = (at + 1) & mask;
        numbers_[i] = entries_[at].row;
        if (Insert && numbers_[i] == absent) {
            numbers_[i] = static_cast<std::uint32_t>(rows_.size());
            entries_[at] = {hash, numbers_[i]};
            rows_.append(columns, i);
            if (rows_.size() * 2 > entries_.size()) grow();
        }
    }
}

template <bool Insert> void RowSet::look_up(Columns columns) {
    std::ranges::fill(numbers_, 0);
    for (const Vector* vector : columns.vectors) {
        const auto mix_in = [&](auto hash_at) {
            for (unsigned i = 0; i < columns.size; ++i)
                numbers_[i] = numbers_[i] * 0x01000193U + static_cast<std::uint32_t>(hash_at(i));
        };
        if (vector->is(ValueType::text)) {
            mix_in([&](unsigned i) { return hash_bytes(vector->text_at(i)); });
        } else {
            mix_in([&](unsigned i) { return hash((*vector)[i]); });
        }
    }
    if (is_one_column_of(columns, ValueType::text)) {
        return look_up<Insert>(columns, [&texts = *columns.vectors[0]](const Datum* row, unsigned i) {
            return row->type == ValueType::text && row->view() == texts.text_at(i);
        });
    }
    look_up<Insert>(columns, [&](const Datum* row, unsigned i) {
        return std::ranges::all_of(columns.vectors,
                                   [&](const Vector* vector) { return compare(*row++, (*vector)[i]) == 0; });
    });
}

void RowSet::enter(Entry entry) {
    const std::size_t mask = entries_.size() - 1;
    std::size_t at = entry.hash & mask;
    while (entries_[at].row != absent) at = (at + 1) & mask;
    entries_[at] = entry;
}

void RowSet::grow() {
    spare_ = entries_;
    entries_.assign(spare_.size() * 2, {});
    for (const Entry& entry : spare_) {
        if (entry.row != absent) enter(entry);
    }
}

}  // namespace tabula::detail
