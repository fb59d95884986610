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

using Bytes = std::vector<std::byte>;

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
    Value(std::nullopt_t /*null*/) {}
    template <std::integral Integer>
    Value(Integer number) : type_(ValueType::integer), bits_(static_cast<std::uint64_t>(number)) {
        if (std::is_unsigned_v<Integer> && (bits_ >> 63) != 0) type_ = ValueType::large_integer;
    }
    Value(double number) : type_(ValueType::real), bits_(std::bit_cast<std::uint64_t>(number)) {}
    Value(Entity entity) : Value(entity ? Value(entity.id()) : Value()) {}
    Value(std::string text) : type_(ValueType::text), data_(std::move(text)) {}
    Value(std::string_view text) : Value(std::string(text)) {}
    Value(const char* text) : Value(std::string(text)) {}
    TABULA_API Value(const Bytes& bytes);

    ValueType type() const { return type_; }
    bool is_null() const { return type_ == ValueType::null; }

    /// These convert as SQL's CAST does; NULL gives 0 or an empty text.
    TABULA_API std::int64_t as_integer() const;
    TABULA_API double as_real() const;
    TABULA_API std::string as_text() const;
    TABULA_API Bytes as_bytes() const;
    /// An integer of either type, as its 64 bits.
    TABULA_API std::uint64_t as_unsigned() const;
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
    std::vector<std::string> columns;
    std::vector<std::vector<Value>> rows;
};

}  // namespace tabula
