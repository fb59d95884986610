#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <tabula/entity.hpp>

namespace tabula {

/// A blob.
using Bytes = std::vector<std::byte>;

/// What a `Value` holds.
enum class ValueType : std::uint8_t {
    null,
    integer,
    large_integer,  ///< 2^63 to 2^64 - 1, which only an unsigned 64-bit column holds.
    real,
    text,
    bytes,
};

/// One cell, whose type is known only at run time. A bool is 0 or 1, an entity is its id (NULL if null)
/// and an enumerator is its name.
class Value {
public:
    Value() = default;
    /// NULL, as is a value made from nothing.
    Value(std::nullopt_t /*null*/) {}
    /// An integer or a bool.
    template <std::integral Integer>
    Value(Integer number) : type_(ValueType::integer), bits_(static_cast<std::uint64_t>(number)) {
        if (std::is_unsigned_v<Integer> && (bits_ >> 63) != 0) type_ = ValueType::large_integer;
    }
    /// A real.
    Value(double number) : type_(ValueType::real), bits_(std::bit_cast<std::uint64_t>(number)) {}
    /// The entity's id, or NULL.
    Value(Entity entity) : Value(entity ? Value(entity.id()) : Value()) {}
    /// A text, which should be UTF-8.
    Value(std::string text) : type_(ValueType::text), data_(std::move(text)) {}
    /// A copy of the text.
    Value(std::string_view text) : Value(std::string(text)) {}
    /// A copy of the text, which must not be null.
    Value(const char* text) : Value(std::string(text)) {}
    /// A copy of the bytes.
    TABULA_API Value(const Bytes& bytes);

    /// The type of this value, which may differ from that of its column.
    ValueType type() const { return type_; }
    /// Whether its type is `ValueType::null`.
    bool is_null() const { return type_ == ValueType::null; }

    /// @{
    /// These convert as SQL's CAST does; NULL gives 0 or an empty text.
    TABULA_API std::int64_t as_integer() const;
    TABULA_API double as_real() const;
    TABULA_API std::string as_text() const;
    TABULA_API Bytes as_bytes() const;
    /// @}
    /// An integer of either type, as its 64 bits.
    TABULA_API std::uint64_t as_unsigned() const;
    /// The key with this id, or null. It may be dead.
    Entity as_entity() const { return Entity::from_id(as_integer()); }

    /// The content of a text or bytes value, without a copy; empty for other types.
    std::string_view view() const { return data_; }

    /// The same type and the same bits: 1 is not 1.0, and NULL equals NULL.
    friend bool operator==(const Value&, const Value&) = default;

private:
    ValueType type_ = ValueType::null;
    std::uint64_t bits_ = 0;
    std::string data_;
};

/// What a SQL statement gave.
struct ResultSet {
    std::vector<std::string> columns;      ///< Their names.
    std::vector<std::vector<Value>> rows;  ///< Each has a value for each column.

    /// The first column as keys. A value that is no key gives null.
    TABULA_API std::vector<Entity> entities() const;
};

}  // namespace tabula
