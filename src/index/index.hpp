#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <tabula/detail/function_ref.hpp>

#include "index/hash_index.hpp"
#include "index/held_keys.hpp"
#include "index/ordered_index.hpp"
#include "index/shadow.hpp"
#include "index/spatial_index.hpp"
#include "index/targets.hpp"

namespace tabula::detail {

enum class IndexKind : std::uint8_t {
    hash,
    ordered,
    spatial,
    held_keys,  ///< serves a reference in a nested column, and no query
};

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

/// Finds rows by value. A hash index keeps only digests of the values, and a spatial one is asked for
/// boxes. So they give candidates: every row that matches and perhaps a few more, in no particular order. It
/// leaves out a row with NULL or NaN in one of the columns, which equals nothing, is near nothing, and is
/// never a duplicate.
class Index {
public:
    /// `shadows` are those of its columns.
    Index(IndexSpec definition, std::vector<const Shadow*> shadows, Keys& keys, Allocator* allocator);

    const IndexSpec spec;

    /// Call these before the slot's shadows take the row's new values.
    bool differs(std::uint32_t slot, const std::byte* row) const;
    void insert(std::uint32_t slot, const std::byte* row);
    void update(std::uint32_t slot, const std::byte* row);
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
    /// The same for the values that a row holds.
    const HashIndex::Group& equal_to_row(const std::byte* row) const;
    /// The same for an index on one column, and the key of an entity.
    const HashIndex::Group& equal_to_key(Entity entity) const {
        if (targets_ != nullptr && !targets_->may_hold(entity)) return no_group;
        return hash_.find(hash_integer(static_cast<std::uint64_t>(entity.id())));
    }
    /// For the index of a reference to entities: false if no row has this key.
    bool may_hold(Entity entity) const {
        return held_keys_ != nullptr ? held_keys_->holds(entity) : !equal_to_key(entity).empty();
    }
    /// Calls `fn(slot)` for each row that was indexed with exactly these values, until that returns false.
    TABULA_API void each_equal(std::span<const Datum> values, FunctionRef<bool(std::uint32_t)> fn) const;

    /// Empty unless the index is of that kind.
    const OrderedIndex& ordered() const { return ordered_; }

    /// How many different values its first few columns have together; 0 if it does not know.
    std::size_t distinct(std::size_t columns) const;

    /// Null unless the index is of that kind.
    SpatialIndex* spatial() const { return spatial_.get(); }
    /// Null unless it serves a reference in an `Entity` column.
    const Targets* targets() const { return targets_.get(); }

    /// Null unless the index is of that kind.
    const HeldKeys* held_keys() const { return held_keys_.get(); }

    /// Whether it holds the rows of its table, and nothing else.
    bool is_intact(const Table& table) const;
    std::size_t bytes() const;

private:
    static constexpr HashIndex::Group no_group = {};

    /// Nothing if the values, which `value_at(column)` gives, are left out of the hash.
    template <class ValueAt> std::optional<std::uint64_t> hash_key(ValueAt value_at) const;
    std::optional<std::uint64_t> hash_key_of_row(const std::byte* row) const;
    bool is_in_group(std::uint64_t key, std::uint32_t slot) const;

    std::vector<const Shadow*> shadows_;
    HashIndex hash_;
    OrderedIndex ordered_;
    std::unique_ptr<SpatialIndex> spatial_;
    std::unique_ptr<Targets> targets_;
    std::unique_ptr<HeldKeys> held_keys_;
};

}  // namespace tabula::detail
