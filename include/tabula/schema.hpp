// Tables as data: what `World::define` takes at run time and `World::tables` gives back.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <tabula/value.hpp>

namespace tabula {

/// What a column holds. The numbers are those of C++ with the same width.
enum class ColumnType : std::uint8_t {
    boolean,
    int8,
    int16,
    int32,
    int64,
    uint8,
    uint16,
    uint32,
    uint64,
    float32,
    float64,
    entity,   ///< The null entity is NULL.
    text,     ///< A std::string.
    bytes,    ///< `Bytes`.
    numeric,  ///< A `Value` of any type; text that spells a number becomes that number.
    any,      ///< A `Value` of any type, kept as given.
    nested,   ///< A container, a variant or the like, which is shown and saved as JSON.
};

/// What saves, loads and checksums do with a table.
enum class Lifetime : std::uint8_t {
    state,      ///< Saved and checksummed.
    content,    ///< Designers' data: not saved, and kept across a load.
    transient,  ///< Handles and move-only rows: not saved, and dropped by a load.
};

/// One named value of an enum column.
struct Enumerator {
    /// What SQL and saves show.
    std::string name;
    /// What the column holds.
    std::int64_t value = 0;
};

/// One column of a table.
struct ColumnSpec {
    /// Case does not matter in a name.
    std::string name;
    /// A value that does not fit it is refused.
    ColumnType type = ColumnType::any;
    /// Whether it may be NULL. In a struct that is a std::optional, an Entity or a Value.
    bool nullable = false;
    /// Makes an integer column an enum, which is shown and saved by name.
    std::vector<Enumerator> enumerators = {};
    /// Left out of `SELECT *`.
    bool hidden = false;
    /// What a row gets if no value is given. In a struct, use a member initialiser.
    Value default_value = {};
    /// Makes the enumerators bits, of which a value may have any: 'burning|wet'.
    bool flags = false;
    /// What a nested column holds, such as "list(struct(item text, count int32))".
    std::string nested_type = {};
};

/// A table without its rows, indexes and constraints.
struct TableSpec {
    /// The table's identity, in SQL and in saves. Case does not matter.
    std::string name;
    /// Without the key, `entity`. A table with no columns is a tag.
    std::vector<ColumnSpec> columns = {};
    /// Whether it is saved and checksummed.
    Lifetime lifetime = Lifetime::state;
    /// Whether it has one row, which belongs to no entity.
    bool singleton = false;
    /// Leaves `entity` out of `SELECT *`.
    bool hidden_key = false;
};

/// A column's value in a row that is given by names.
struct Cell {
    std::string_view column;  ///< Its name.
    Value value;              ///< Converted to the column's type.
};

}  // namespace tabula
