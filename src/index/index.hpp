#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include <tabula/detail/function_ref.hpp>

#include "index/hash_index.hpp"
#include "index/ordered_index.hpp"
#include "index/shadow.hpp"

namespace tabula::detail {

enum class IndexKind : std::uint8_t { hash, ordered, spatial };

struct IndexSpec {
    std::string name;
    IndexKind kind = IndexKind::hash;
    bool unique = false;
    /// The table's own.
    std::vector<const Column*> columns = {};
    /// For a spatial index, the side of a cell.
    double cell = 1;
    /// Made for a constraint, and so not dropped by itself.
    bool implied = false;
    bool primary = false;
    /// Whether a text that spells a number is found under that number, and the other way round. A reference
    /// needs that, since its target may be of another type.
    bool folds_numbers = false;
};

using Coordinates = std::array<double, 3>;

/// The cell that holds a coordinate. It is monotonic, and safe for any number but NaN.
inline std::int64_t cell_of(double coordinate, double cells_per_unit) {
    constexpr double far = 1e12;
    const double scaled = coordinate * cells_per_unit;
    return static_cast<std::int64_t>((scaled < -far ? -far : scaled > far ? far : scaled) + far);
}

/// Finds rows by value. A hash or spatial index keeps only digests of the values, so it gives candidates:
/// every row that matches and perhaps a few more, in no particular order. It leaves out a row with NULL or
/// NaN in one of the columns, which equals nothing, is near nothing, and is never a duplicate.
class Index {
public:
    /// `shadows` are those of its columns.
    Index(IndexSpec definition, std::vector<const Shadow*> shadows, Keys& keys, Allocator* allocator);

    const IndexSpec spec;

    /// Call these before the slot's shadows take the row's new values.
    bool differs(std::uint32_t slot, const std::byte* row) const;
    void insert(std::uint32_t slot, const std::byte* row);
    void erase(std::uint32_t slot);
    void clear();

    /// What a row holds in each of the columns, with enums as numbers.
    TABULA_API std::span<const Datum> values_in(const std::byte* row, IndexValues& room) const;
    /// The same for what the slot's row held when it was indexed.
    std::span<const Datum> values_at(std::uint32_t slot, IndexValues& room) const;

    /// Whether `equal` can be used.
    bool is_hashed() const { return spec.kind == IndexKind::hash || spec.unique; }
    const HashIndex& hashed() const { return hash_; }
    void set_behind(bool behind) { hash_.set_behind(behind); }

    const HashIndex::Group& equal(std::span<const Datum> values) const;
    /// Calls `fn(slot)` for each row that was indexed with exactly these values, until that returns false.
    TABULA_API void each_equal(std::span<const Datum> values, FunctionRef<bool(std::uint32_t)> fn) const;

    /// Empty unless the index is of that kind.
    const OrderedIndex& ordered() const { return ordered_; }

    /// How many different values its first few columns have together; 0 if it does not know.
    std::size_t distinct(std::size_t columns) const;

    /// For a spatial index. It returns false if it would look at more than `most` cells, or give more than
    /// `most` slots.
    bool box(const Coordinates& low, const Coordinates& high, std::size_t most, SlotList& slots) const;

    /// The same for the box that holds a ball, with room for rounding.
    bool around(const Coordinates& centre, double radius, std::size_t most, SlotList& slots) const;

    /// Whether it holds the rows of its table, and nothing else.
    bool is_intact(const Table& table) const;
    std::size_t bytes() const { return hash_.bytes() + ordered_.bytes(); }

private:
    /// Whether a row with these values is in the hash under this slot, or rightly left out.
    bool holds(std::span<const Datum> values, std::uint32_t slot) const;
    bool in_hash(std::span<const Datum> values) const;
    std::uint64_t hash_key(std::span<const Datum> values) const;

    std::vector<const Shadow*> shadows_;
    HashIndex hash_;
    OrderedIndex ordered_;
};

}  // namespace tabula::detail
