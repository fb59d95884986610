// Everything that depends on the type of a column, as one object for each type.
//
// A `Column` gets its object when its schema is made. Storage, indexes, expressions and saves then call
// through that, and so need not know which types there are. Those of the plain types are here, and those of
// containers and adapted types in nested_ops.hpp.
#pragma once

#include <bit>
#include <cmath>
#include <cstring>
#include <optional>
#include <span>

#include <tabula/detail/function_ref.hpp>
#include <tabula/schema.hpp>

#include "base/datum.hpp"

namespace tabula::detail {

/// What a column's values are, whatever their width.
enum class TypeKind : std::uint8_t {
    whole,  ///< integers, booleans and enums
    real,
    key,
    text,
    bytes,
    dynamic,  ///< a `Value`, whose type may differ from row to row
    nested,   ///< read and written as JSON
};

TABULA_API TypeKind kind_of(ColumnType type);

/// Gives the key that takes the place of another, or nothing if that is to be erased from its container.
using KeyReplacement = FunctionRef<std::optional<Entity>(Entity)>;

struct CellTraits {
    TypeKind kind;
    std::size_t size;
    std::size_t alignment;
    /// Whether cells need the functions that make and end them. Otherwise their bytes can be copied.
    bool owns_memory = true;
    /// Whether two cells are the same exactly if their bytes are.
    bool compares_as_bytes = false;
    /// Whether a cell is of the type that `with_type` gives, or an optional of it.
    bool is_direct = false;
    /// Whether a cell can have an Entity in it.
    bool has_keys = false;
};

/// A cell is the address of one member in a row.
class ColumnOps : public CellTraits {
public:
    /// An enum gives its number. Text is valid until the cell changes, and may lie in `text` unless the
    /// column is direct.
    virtual Datum read(const std::byte* cell, Arena& text) const = 0;
    /// Converts and stores a value. If it does not fit, the cell is unchanged and the result is false.
    virtual bool write(std::byte* cell, Datum value) const = 0;
    /// By bits, so that a NaN is unchanged and a zero that changes sign is not.
    virtual bool same(const std::byte* a, const std::byte* b) const = 0;
    virtual void assign(std::byte* to, const std::byte* from) const = 0;

    /// These pass over null keys. A key that is to be erased, and is in no container, becomes null.
    virtual void each_key(const std::byte* cell, FunctionRef<void(Entity)> fn) const = 0;
    virtual void replace_keys(std::byte* cell, KeyReplacement replacement) const = 0;

    // The first three make a cell in raw memory.
    virtual void construct(std::byte* cell) const = 0;
    virtual void copy(std::byte* to, const std::byte* from) const = 0;
    virtual void move(std::byte* to, std::byte* from) const = 0;
    virtual void destroy(std::byte* cell) const = 0;

    /// Mixes the cells at `offset` in the rows into a checksum. Players keep replays, so the result for a
    /// given value never changes.
    virtual std::uint64_t hash(std::uint64_t hash, std::span<std::byte* const> rows,
                               std::size_t offset) const = 0;

    /// Reads the cells at `offset` in `rows[picked[i]]`, or in `rows[i]` if `picked` is null, as reals or
    /// else as integers. Returns false if the column or one of the values needs `read`.
    virtual bool gather(std::byte* const* /*rows*/, std::size_t /*offset*/, const std::uint16_t* /*picked*/,
                        unsigned /*count*/, Payload* /*values*/) const {
        return false;
    }
    /// Writes numbers of one type to cells that lie `stride` apart. Returns false if the column or one of
    /// the values needs `write`, and some of the cells may then hold anything.
    virtual bool scatter(const Payload* /*values*/, ValueType /*type*/, unsigned /*count*/,
                         std::byte* /*first_cell*/, std::size_t /*stride*/) const {
        return false;
    }

protected:
    explicit constexpr ColumnOps(CellTraits traits) : CellTraits(traits) {}
    ~ColumnOps() = default;
};

/// For any type but `nested`. A member that is `nullable` is a std::optional, unless its type has a NULL of
/// its own.
TABULA_API const ColumnOps& ops_for(ColumnType type, bool nullable);

/// Calls `fn(std::type_identity<T>)` with the C++ type that holds this column type's values.
template <class Fn> decltype(auto) with_type(ColumnType type, Fn&& fn) {
    switch (type) {
    case ColumnType::boolean: return fn(std::type_identity<bool>{});
    case ColumnType::int8: return fn(std::type_identity<std::int8_t>{});
    case ColumnType::int16: return fn(std::type_identity<std::int16_t>{});
    case ColumnType::int32: return fn(std::type_identity<std::int32_t>{});
    case ColumnType::int64: return fn(std::type_identity<std::int64_t>{});
    case ColumnType::uint8: return fn(std::type_identity<std::uint8_t>{});
    case ColumnType::uint16: return fn(std::type_identity<std::uint16_t>{});
    case ColumnType::uint32: return fn(std::type_identity<std::uint32_t>{});
    case ColumnType::uint64: return fn(std::type_identity<std::uint64_t>{});
    case ColumnType::float32: return fn(std::type_identity<float>{});
    case ColumnType::float64: return fn(std::type_identity<double>{});
    case ColumnType::entity: return fn(std::type_identity<Entity>{});
    case ColumnType::text: return fn(std::type_identity<std::string>{});
    case ColumnType::bytes: return fn(std::type_identity<Bytes>{});
    default: return fn(std::type_identity<Value>{});
    }
}

/// What a real adds to a checksum. Every NaN has the same.
inline std::uint64_t real_bits(double number) {
    return std::isnan(number) ? 0x7FF8000000000000U : std::bit_cast<std::uint64_t>(number);
}

/// Scalars are copied as bytes, because the member may be an enum or another integer type of that size.
template <class T> T load(const std::byte* cell) {
    T value;
    std::memcpy(static_cast<void*>(&value), cell, sizeof(T));
    return value;
}
template <class T> void store(std::byte* cell, const T& value) { std::memcpy(cell, &value, sizeof(T)); }

}  // namespace tabula::detail
