// A value that does not own its text, and SQLite's rules for comparing and converting values.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include <tabula/detail/hash_groups.hpp>
#include <tabula/value.hpp>

#include "base/memory.hpp"

namespace tabula::detail {

/// The longest text or bytes value, which is SQLite's default limit.
inline constexpr std::size_t max_value_size = 1'000'000'000;

union Payload {
    std::int64_t integer;
    std::uint64_t large;
    double real;
    const char* data;
};

struct Datum {
    Payload as = {0};
    std::uint32_t size = 0;
    ValueType type = ValueType::null;

    static Datum integer(std::int64_t number) { return {{.integer = number}, 0, ValueType::integer}; }
    static Datum from_unsigned(std::uint64_t number) {
        return {{.large = number}, 0, (number >> 63) != 0 ? ValueType::large_integer : ValueType::integer};
    }
    static Datum boolean(bool truth) { return integer(truth ? 1 : 0); }
    static Datum real(double number) { return {{.real = number}, 0, ValueType::real}; }
    static Datum text(std::string_view text, ValueType type = ValueType::text) {
        return {{.data = text.data()}, static_cast<std::uint32_t>(text.size()), type};
    }
    static Datum bytes(std::string_view data) { return text(data, ValueType::bytes); }
    /// Valid while the value is unchanged.
    TABULA_API static Datum of(const Value& value);

    bool is_null() const { return type == ValueType::null; }
    bool is_number() const { return type >= ValueType::integer && type <= ValueType::real; }
    /// Text or bytes.
    bool has_data() const { return type >= ValueType::text; }
    std::string_view view() const { return {as.data, size}; }
};

/// The type that a column prefers, to which SQL converts values that are compared with it.
enum class Affinity : std::uint8_t { none, blob, text, numeric, integer, real };

/// The affinity that SQLite gives a declared type name.
TABULA_API Affinity affinity_of(std::string_view type_name);

/// Room for any number as text.
using NumberText = std::array<char, 32>;

TABULA_API Value to_value(Datum datum);
/// A copy whose text lives in `arena`.
inline Datum keep(Datum datum, Arena& arena) {
    if (datum.has_data()) datum.as.data = arena.copy(datum.view()).data();
    return datum;
}

/// The number that the whole text spells, apart from surrounding space.
TABULA_API std::optional<Datum> parse_number(std::string_view text);
/// Text and bytes become the number that they start with, or 0. Other values are unchanged.
Datum to_number(Datum datum);
TABULA_API std::int64_t to_integer(Datum datum);
TABULA_API double to_real(Datum datum);
/// Reals get 15 significant digits, as in SQLite. NULL is empty.
TABULA_API std::string_view to_text(Datum datum, NumberText& buffer);
/// The integer that a real equals, if there is one.
std::optional<std::int64_t> exact_integer(double number);
/// Whether a value that is not NULL counts as true.
TABULA_API bool is_true(Datum datum);

/// Converts where nothing is lost, as SQLite does before it compares or stores. New text goes in `arena`.
Datum apply_affinity(Datum datum, Affinity affinity, Arena& arena);
/// The numeric half of `apply_affinity`: numeric text becomes a number, and a whole real an integer.
Datum prefer_number(Datum datum);

/// The order of ORDER BY: NULL, numbers, NaN, text, bytes. Negative, zero or positive.
TABULA_API int compare(Datum a, Datum b);
/// Equal for values that `compare` finds equal.
TABULA_API std::uint64_t hash(Datum datum);
/// A number that never orders two values against `compare`, and is equal for few that differ. NULL is 0.
std::uint64_t order_prefix(Datum datum);
/// Whether the prefix loses nothing. Of such values, only equal ones share a prefix.
inline bool fits_order_prefix(Datum datum) {
    constexpr std::int64_t most = std::int64_t{1} << 50;
    if (datum.type == ValueType::integer) return datum.as.integer < most && datum.as.integer > -most;
    return datum.is_null() || (datum.type == ValueType::real && (datum.as.large & 3) == 0);
}
/// The first eight bytes, as a number that orders as they do.
std::uint64_t leading_bytes(std::string_view text);
inline bool is_nan(Datum datum) { return datum.type == ValueType::real && datum.as.real != datum.as.real; }
/// What `hash` gives for a text or for bytes.
inline std::uint64_t hash_bytes(std::string_view data) {
    // Most names are short, and a call would take longer than the work.
    if (data.size() >= 4 && data.size() <= 8)
        return mix(mix(0, both_ends_of(data.data(), data.size())), data.size());
    // Mixed, since the standard hash fills only 32 bits on some processors.
    return mix(0, std::hash<std::string_view>{}(data));
}
inline bool equals_nothing(Datum datum) { return datum.is_null() || is_nan(datum); }
inline double number_or_nan(Datum datum) {
    return datum.is_null() ? std::numeric_limits<double>::quiet_NaN() : to_real(datum);
}
/// A real becomes the nearest float, if there is one. That is how a value is compared with a float column.
Datum narrow_to_float(Datum datum);

/// The fewest digits that give a finite real back exactly, always with a point or an exponent.
TABULA_API std::string_view exact_text(double number, NumberText& buffer);
/// The value as SQL would spell it.
TABULA_API std::string to_literal(Datum datum);
/// The same, cut short for an error message.
TABULA_API std::string describe(Datum datum);

}  // namespace tabula::detail
