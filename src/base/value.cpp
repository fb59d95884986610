#include <tabula/value.hpp>

#include "base/datum.hpp"

namespace tabula {

using detail::Datum;

Value::Value(const Bytes& bytes) : type_(ValueType::bytes) {
    if (!bytes.empty()) data_.assign(reinterpret_cast<const char*>(bytes.data()), bytes.size());
}

std::int64_t Value::as_integer() const {
    return type_ == ValueType::integer ? static_cast<std::int64_t>(bits_)
                                       : detail::to_integer(Datum::of(*this));
}

std::uint64_t Value::as_unsigned() const {
    return type_ == ValueType::large_integer ? bits_ : static_cast<std::uint64_t>(as_integer());
}

double Value::as_real() const {
    return type_ == ValueType::real ? std::bit_cast<double>(bits_) : detail::to_real(Datum::of(*this));
}

std::string Value::as_text() const {
    detail::NumberText buffer;
    return std::string(detail::to_text(Datum::of(*this), buffer));
}

Bytes Value::as_bytes() const {
    const std::string text = as_text();
    const auto* data = reinterpret_cast<const std::byte*>(text.data());
    return {data, data + text.size()};
}

std::vector<Entity> ResultSet::entities() const {
    std::vector<Entity> keys;
    keys.reserve(rows.size());
    for (const std::vector<Value>& row : rows)
        keys.push_back(!row.empty() && row[0].type() == ValueType::integer ? row[0].as_entity() : Entity{});
    return keys;
}

}  // namespace tabula
