// Tables as data: what `World::define` takes at run time and `World::tables` gives back.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <tabula/value.hpp>

namespace tabula {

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
    entity,  ///< The null entity is NULL.
    text,
    bytes,
    numeric,  ///< A `Value` of any type; text that spells a number becomes that number.
    any,      ///< A `Value` of any type, kept as given.
};

enum class Lifetime : std::uint8_t {
    state,      ///< Saved and checksummed.
    content,    ///< Designers' data: not saved, and kept across a load.
    transient,  ///< Handles and move-only rows: not saved, and dropped by a load.
};

struct Enumerator {
    std::string name;
    std::int64_t value = 0;
};

struct ColumnSpec {
    std::string name;
    ColumnType type = ColumnType::any;
    bool nullable = false;
    /// Makes an integer column an enum, which is shown and saved by name.
    std::vector<Enumerator> enumerators = {};
    /// Left out of `SELECT *`.
    bool hidden = false;
    /// What a row gets if no value is given. In a struct, use a member initialiser.
    Value default_value = {};
};

struct TableSpec {
    std::string name;
    /// Without the key, `entity`. A table with no columns is a tag.
    std::vector<ColumnSpec> columns = {};
    Lifetime lifetime = Lifetime::state;
    bool singleton = false;
    /// Leaves `entity` out of `SELECT *`.
    bool hidden_key = false;
};

/// A column's value in a row that is given by names.
struct Cell {
    std::string_view column;
    Value value;
};

}  // namespace tabula
