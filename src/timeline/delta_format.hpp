// What the writer and the reader of deltas agree on. docs/delta-format.md describes the bytes.
#pragma once

#include <tabula/delta.hpp>

#include "base/wire.hpp"
#include "catalog/schema.hpp"

namespace tabula::detail {

inline constexpr std::size_t max_delta_size = std::size_t{1} << 30;

/// What a record does to its row. It takes the low two bits of the record's first number.
enum class RowRecord : std::uint8_t { update_same_columns, update, insert, remove };

/// A table's columns as a delta has them, whatever order and layout the game gave them.
struct DeltaColumns {
    TABULA_API explicit DeltaColumns(const Schema& schema);

    /// What a loop over many rows needs of a column, close together.
    struct Cell {
        const ColumnOps* ops;
        std::size_t offset;
        /// Whether it is four bytes that are the same exactly if its values are, as most cells are.
        bool is_word;
    };

    /// By name.
    std::vector<const Column*> columns;
    /// One for each of them.
    std::vector<Cell> cells;
    /// Of their names and types.
    std::uint64_t hash = 0;
};

/// Whether a cell has the same bytes in a delta as in memory, and any bytes are a value.
inline bool is_copied_whole(const Column& column) {
    return std::endian::native == std::endian::little && column.ops->compares_as_bytes &&
           column.is_number() && !column.nullable && column.type != ColumnType::boolean;
}

/// A value of any type, after a byte that says which. It points into the reader's bytes.
TABULA_API void write_tagged(WireWriter& out, Datum value);
TABULA_API std::optional<Datum> read_tagged(WireReader& in);

/// For a cell that is not copied whole.
void write_delta_cell(WireWriter& out, const Column& column, Datum value);
Status read_delta_cell(WireReader& in, const Column& column, std::byte* row);
/// For any cell.
void skip_delta_cell(WireReader& in, const Column& column);
/// Zero unless the column's cells are numbers, and never NULL.
std::size_t fixed_size_of(const Column& column);

void write_delta_header(WireWriter& out, const DeltaChecksums& checksums, std::uint64_t content);
/// Ends the bytes with a hash of them.
TABULA_API void seal(WireWriter& out);
/// The bytes before that hash, unless they do not have it.
TABULA_API std::optional<std::span<const std::byte>> unsealed(std::span<const std::byte> bytes);

struct OpenedDelta {
    DeltaChecksums checksums;
    /// The `content_hash` of the result.
    std::uint64_t content;
    /// At the first byte after the header. It ends before the hash.
    WireReader body;
};
/// Fails unless the bytes are a whole delta, of a version that is known.
Result<OpenedDelta> open_delta(std::span<const std::byte> bytes);

}  // namespace tabula::detail
