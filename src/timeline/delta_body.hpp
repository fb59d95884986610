// The two parts of a delta that say what has changed: the keys, and one table's records. A recording keeps
// the same two for each of its steps. docs/delta-format.md describes the bytes.
#pragma once

#include "storage/frozen.hpp"
#include "timeline/delta_format.hpp"

namespace tabula::detail {

/// Writes the shapes and the pages of keys. With `touched`, it adds the keys that were born or have ended.
TABULA_API void write_key_changes(const FrozenStore& before, const FrozenStore& after, WireWriter& out,
                                  std::vector<Entity>* touched = nullptr);

/// Writes a table's records and the 0 after them, or nothing if no row has changed. `keys` is the store that
/// `after` belongs to. With `touched`, it adds the key of each record.
TABULA_API Status write_records(const FrozenTable& before, const FrozenTable& after, const FrozenStore& keys,
                                const DeltaColumns& format, WireWriter& out,
                                std::vector<Entity>* touched = nullptr);

/// For bytes that are not trusted.
TABULA_API Error malformed_at(const WireReader& in);

/// Hears of each slot that has a new state, in order. `shape` is that of its page, and is not null if it is
/// alive.
using SlotChange = FunctionRef<Status(std::uint32_t slot, std::uint32_t state, Shape* shape)>;
/// Reads what `write_key_changes` wrote. After a page's slots, `shaped` hears of its shape if it has one.
TABULA_API Status read_key_changes(WireReader& in, Keys& keys, SlotChange changed,
                                   FunctionRef<void(std::uint32_t page, Shape& shape)> shaped);

/// Reads what `write_records` wrote. After each `next`, read or skip the cells.
class RecordReader {
public:
    /// The table has no slot from `slots` on.
    RecordReader(WireReader& in, const DeltaColumns& format, std::uint64_t slots)
        : in_(in), format_(format), slots_(slots) {}

    /// False at the end, and once the reader has failed.
    bool next() {
        const std::uint64_t head = in_.number();
        if (head == 0) return false;
        const std::uint64_t gap = (head - 1) >> 2;
        if (gap >= slots_ - next_slot_) return in_.give_up();
        next_slot_ += gap + 1;
        kind_ = static_cast<RowRecord>((head - 1) & 3);
        if (kind_ == RowRecord::update) read_mask();
        return true;
    }
    std::uint32_t slot() const { return static_cast<std::uint32_t>(next_slot_ - 1); }
    RowRecord kind() const { return kind_; }
    /// Those whose cells follow. Valid until the next record of the kind `update`.
    std::span<const Column* const> columns() const {
        return kind_ == RowRecord::insert   ? std::span(format_.columns)
               : kind_ == RowRecord::remove ? std::span<const Column* const>()
                                            : std::span(masked_);
    }

    TABULA_API Status read_cells(std::byte* row);
    void skip_cells() {
        const bool is_update = kind_ == RowRecord::update || kind_ == RowRecord::update_same_columns;
        if (is_update && masked_size_) {
            in_.take(*masked_size_);
        } else {
            skip_each_cell();
        }
    }

private:
    TABULA_API void read_mask();
    TABULA_API void skip_each_cell();

    WireReader& in_;
    const DeltaColumns& format_;
    std::uint64_t slots_;
    std::uint64_t next_slot_ = 0;
    RowRecord kind_ = RowRecord::remove;
    std::vector<const Column*> masked_;
    /// The bytes of their cells, if that is always the same.
    std::optional<std::size_t> masked_size_;
};

}  // namespace tabula::detail
