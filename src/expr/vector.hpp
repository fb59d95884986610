#pragma once

#include <cstdint>
#include <memory>

#include "base/datum.hpp"
#include "base/simd.hpp"

namespace tabula::detail {

/// A column of values for one batch. Its type is found per batch and not per query: that gives SQLite's
/// dynamic results (an integer sum that overflows becomes a real) while most batches run typed loops.
class Vector {
public:
    static constexpr unsigned bit(ValueType type) { return 1U << static_cast<unsigned>(type); }

    Payload* cells() const { return cells_; }
    /// Whether every value has this type.
    bool is(ValueType type) const { return types_ == bit(type); }
    /// Whether every value has this type or is NULL. The cell of a NULL holds some number.
    bool is_or_null(ValueType type) const { return (types_ & ~bit(ValueType::null)) == bit(type); }
    bool may_hold(ValueType type) const { return (types_ & bit(type)) != 0; }

    ValueType type_at(unsigned i) const {
        return (types_ & (types_ - 1)) != 0 ? tags_[i] : static_cast<ValueType>(lowest_bit(types_));
    }
    Datum operator[](unsigned i) const {
        const ValueType type = type_at(i);
        return {cells_[i], type >= ValueType::text ? sizes_[i] : 0, type};
    }

    /// The value must be a text or bytes.
    std::string_view text_at(unsigned i) const { return {cells_[i].data, sizes_[i]}; }

    /// Starts over with `count` texts, which `text_of(i)` gives.
    template <class TextOf> void fill_texts(unsigned count, TextOf text_of) {
        Payload* const cells = start(count, ValueType::text);
        std::uint32_t* const sizes = sizes_;
        for (unsigned i = 0; i < count; ++i) {
            const std::string_view text = text_of(i);
            cells[i].data = text.data();
            sizes[i] = static_cast<std::uint32_t>(text.size());
        }
    }
    /// Starts over with `count` numbers of one type, which the caller writes to the cells.
    Payload* start(unsigned count, ValueType type) {
        start(count);
        types_ = bit(type);
        return cells_;
    }
    /// Starts over with `count` values, each of which the caller must `set`.
    void start(unsigned count) {
        if (count > capacity_) grow(count);
        types_ = 0;
    }
    void set(unsigned i, Datum value) {
        cells_[i] = value.as;
        sizes_[i] = value.size;
        tags_[i] = value.type;
        types_ |= bit(value.type);
    }

    /// In a vector that was started with one type, makes NULL each value that is NULL in `a` or `b`.
    void take_nulls(const Vector& a, const Vector& b, unsigned count) {
        if (!a.may_hold(ValueType::null) && !b.may_hold(ValueType::null)) return;
        const ValueType own = type_at(0);
        for (unsigned i = 0; i < count; ++i) {
            tags_[i] =
                a.type_at(i) == ValueType::null || b.type_at(i) == ValueType::null ? ValueType::null : own;
        }
        types_ |= bit(ValueType::null);
    }

    void fill(unsigned count, Datum value) {
        start(count);
        set(0, value);
        in_blocks(count, [cells = cells_, bits = value.as.large](std::size_t i) { cells[i].large = bits; });
        for (unsigned i = 1; i < count && value.has_data(); ++i) sizes_[i] = value.size;
    }

private:
    void grow(unsigned count) {
        capacity_ = std::bit_ceil(count);
        storage_ = std::make_unique_for_overwrite<Payload[]>(capacity_ + (capacity_ * 5 + 7) / 8);
        cells_ = storage_.get();
        sizes_ = reinterpret_cast<std::uint32_t*>(cells_ + capacity_);
        tags_ = reinterpret_cast<ValueType*>(sizes_ + capacity_);
    }

    /// A bit for each type that may occur. `tags_` is valid only if there are several.
    unsigned types_ = bit(ValueType::null);
    unsigned capacity_ = 0;
    Payload* cells_ = nullptr;
    std::uint32_t* sizes_ = nullptr;
    ValueType* tags_ = nullptr;
    std::unique_ptr<Payload[]> storage_;
};

}  // namespace tabula::detail
