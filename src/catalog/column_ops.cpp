#include "catalog/column_ops.hpp"

#include <cmath>
#include <limits>
#include <optional>
#include <utility>

#include <tabula/detail/describe.hpp>

#include "base/simd.hpp"

namespace tabula::detail {
namespace {

template <class T> Datum to_datum(const T& value) {
    if constexpr (is_optional<T>) {
        return value ? to_datum(*value) : Datum{};
    } else if constexpr (std::is_same_v<T, std::uint64_t>) {
        return Datum::from_unsigned(value);
    } else if constexpr (std::is_integral_v<T>) {
        return Datum::integer(value);
    } else if constexpr (std::is_floating_point_v<T>) {
        return Datum::real(value);
    } else if constexpr (std::is_same_v<T, Entity>) {
        return value ? Datum::integer(value.id()) : Datum{};
    } else if constexpr (std::is_same_v<T, std::string>) {
        return Datum::text(value);
    } else if constexpr (std::is_same_v<T, Bytes>) {
        return Datum::bytes({reinterpret_cast<const char*>(value.data()), value.size()});
    } else {
        return Datum::of(value);
    }
}

template <class T> std::optional<T> whole_from(Datum value) {
    if (value.type != ValueType::integer) value = prefer_number(value);
    if constexpr (std::is_same_v<T, std::uint64_t>) {
        if (value.type == ValueType::large_integer) return value.as.large;
    }
    if (value.type != ValueType::integer) return std::nullopt;
    const std::int64_t number = value.as.integer;
    if constexpr (std::is_same_v<T, Entity>) {
        const Entity entity = Entity::from_id(number);
        return entity ? std::optional(entity) : std::nullopt;
    } else if constexpr (std::is_same_v<T, bool>) {
        return number == 0 || number == 1 ? std::optional(number == 1) : std::nullopt;
    } else {
        return std::in_range<T>(number) ? std::optional(static_cast<T>(number)) : std::nullopt;
    }
}

TABULA_NOINLINE std::optional<double> converted_to_real(Datum value) {
    if (value.type == ValueType::text) {
        if (value.view() == "NaN") return std::numeric_limits<double>::quiet_NaN();
        value = parse_number(value.view()).value_or(value);
    }
    return value.is_number() ? std::optional(to_real(value)) : std::nullopt;
}

/// A load calls it for each cell, and nearly all are reals already.
template <class T> TABULA_INLINE std::optional<T> real_from(Datum value) {
    const std::optional<double> number =
        value.type == ValueType::real ? value.as.real : converted_to_real(value);
    if (!number) return std::nullopt;
    const auto narrowed = static_cast<T>(*number);
    return std::isinf(narrowed) && !std::isinf(*number) ? std::nullopt : std::optional(narrowed);
}

/// `value` is not NULL.
template <class T> TABULA_INLINE std::optional<T> from_datum(Datum value) {
    if constexpr (std::is_floating_point_v<T>) {
        return real_from<T>(value);
    } else if constexpr (std::is_same_v<T, std::string>) {
        NumberText buffer;
        if (value.type == ValueType::bytes) return std::nullopt;
        return std::string(to_text(value, buffer));
    } else if constexpr (std::is_same_v<T, Bytes>) {
        if (!value.has_data()) return std::nullopt;
        const auto* data = reinterpret_cast<const std::byte*>(value.as.data);
        return Bytes(data, data + value.size);
    } else if constexpr (std::is_same_v<T, Value>) {
        return to_value(value);
    } else {
        return whole_from<T>(value);
    }
}

TABULA_INLINE std::uint64_t mix_datum(std::uint64_t hash, Datum value) {
    hash = mix(hash, static_cast<std::uint64_t>(value.type));
    if (value.has_data()) return mix(hash, value.view());
    return mix(hash, value.type == ValueType::real ? real_bits(value.as.real) : value.as.large);
}

template <class T>
constexpr TypeKind kind_for = std::is_integral_v<T>            ? TypeKind::whole
                              : std::is_floating_point_v<T>    ? TypeKind::real
                              : std::is_same_v<T, Entity>      ? TypeKind::key
                              : std::is_same_v<T, std::string> ? TypeKind::text
                              : std::is_same_v<T, Bytes>       ? TypeKind::bytes
                                                               : TypeKind::dynamic;

/// The operations on a member of type `Member`, which is `T` or std::optional<T>.
template <class T, class Member> struct CellsOf : ColumnOps {
    static constexpr bool is_owner = !std::is_trivially_copyable_v<T>;
    static constexpr bool is_plain = !is_owner && !is_optional<Member>;
    static constexpr bool has_null =
        is_optional<Member> || std::is_same_v<T, Entity> || std::is_same_v<T, Value>;

    constexpr CellsOf()
        : ColumnOps({.kind = kind_for<T>,
                     .size = sizeof(Member),
                     .alignment = alignof(Member),
                     .owns_memory = is_owner,
                     .compares_as_bytes = is_plain,
                     .is_direct = true,
                     .has_keys = std::is_same_v<T, Entity>}) {}

    static decltype(auto) get(const std::byte* cell) {
        if constexpr (is_owner) {
            return *reinterpret_cast<const Member*>(cell);
        } else {
            return load<Member>(cell);
        }
    }
    static void put(std::byte* cell, Member value) {
        if constexpr (is_owner) {
            *reinterpret_cast<Member*>(cell) = std::move(value);
        } else {
            store(cell, value);
        }
    }

    Datum read(const std::byte* cell, Arena& /*text*/) const final { return to_datum(get(cell)); }

    bool write(std::byte* cell, Datum value) const override {
        if (value.is_null()) {
            if (has_null) put(cell, Member{});
            return has_null;
        }
        std::optional<T> converted = from_datum<T>(value);
        if (converted) put(cell, std::move(*converted));
        return converted.has_value();
    }

    bool same(const std::byte* a, const std::byte* b) const final {
        if constexpr (is_plain) {
            return std::memcmp(a, b, sizeof(T)) == 0;
        } else {
            const Datum x = to_datum(get(a));
            const Datum y = to_datum(get(b));
            return x.type == y.type && (x.has_data() ? x.view() == y.view() : x.as.large == y.as.large);
        }
    }

    void assign(std::byte* to, const std::byte* from) const final {
        if constexpr (is_owner) {
            *reinterpret_cast<Member*>(to) = get(from);
        } else {
            std::memcpy(to, from, sizeof(Member));
        }
    }

    void each_key([[maybe_unused]] const std::byte* cell,
                  [[maybe_unused]] FunctionRef<void(Entity)> fn) const final {
        if constexpr (std::is_same_v<Member, Entity>) {
            if (const Entity key = get(cell)) fn(key);
        }
    }

    void replace_keys([[maybe_unused]] std::byte* cell,
                      [[maybe_unused]] KeyReplacement replacement) const final {
        if constexpr (std::is_same_v<Member, Entity>) {
            if (const Entity key = get(cell)) put(cell, replacement(key).value_or(Entity{}));
        }
    }

    void construct(std::byte* cell) const final { ::new (cell) Member(); }
    void copy(std::byte* to, const std::byte* from) const final { ::new (to) Member(get(from)); }
    void move(std::byte* to, std::byte* from) const final {
        ::new (to) Member(std::move(*reinterpret_cast<Member*>(from)));
    }
    void destroy(std::byte* cell) const final { reinterpret_cast<Member*>(cell)->~Member(); }

    std::uint64_t hash(std::uint64_t hash, std::span<std::byte* const> rows, std::size_t offset) const final {
        for (const std::byte* row : rows) {
            if constexpr (!is_plain) {
                hash = mix_datum(hash, to_datum(get(row + offset)));
            } else if constexpr (std::is_floating_point_v<T>) {
                hash = mix(hash, real_bits(get(row + offset)));
            } else {
                hash = mix(hash, whole_bits(get(row + offset)));
            }
        }
        return hash;
    }

    static std::uint64_t whole_bits(const Member& value) {
        if constexpr (std::is_same_v<T, Entity>) {
            return static_cast<std::uint64_t>(value.id());
        } else {
            return static_cast<std::uint64_t>(value);
        }
    }

    bool gather([[maybe_unused]] std::byte* const* rows, [[maybe_unused]] std::size_t offset,
                [[maybe_unused]] const std::uint16_t* picked, [[maybe_unused]] unsigned count,
                [[maybe_unused]] Payload* values) const final {
        bool complete = is_plain;
        if constexpr (is_plain) {
            const auto read_one = [&, values, offset](std::size_t i, const std::byte* row) {
                const T value = get(row + offset);
                if constexpr (std::is_floating_point_v<T>) {
                    values[i].real = value;
                } else {
                    values[i].large = whole_bits(value);
                }
                if constexpr (std::is_same_v<T, Entity>) complete &= static_cast<bool>(value);
                if constexpr (std::is_same_v<T, std::uint64_t>) complete &= (value >> 63) == 0;
            };
            if (picked == nullptr) {
                in_blocks(count, [=](std::size_t i) { read_one(i, rows[i]); });
            } else {
                for (unsigned i = 0; i < count; ++i) read_one(i, rows[picked[i]]);
            }
        }
        return complete;
    }

    bool scatter([[maybe_unused]] const Payload* values, [[maybe_unused]] ValueType type,
                 [[maybe_unused]] unsigned count, [[maybe_unused]] std::byte* first_cell,
                 [[maybe_unused]] std::size_t stride) const final {
        bool fits = true;
        if constexpr (std::is_floating_point_v<Member>) {
            if (type != ValueType::real) return false;
            in_blocks(count, [=, &fits](std::size_t i) {
                fits &= std::abs(values[i].real) <= std::numeric_limits<T>::max();
                store(first_cell + i * stride, static_cast<T>(values[i].real));
            });
        } else if constexpr (std::is_integral_v<Member> && !std::is_same_v<Member, bool>) {
            if (type != ValueType::integer) return false;
            in_blocks(count, [=, &fits](std::size_t i) {
                fits &= std::in_range<T>(values[i].integer);
                store(first_cell + i * stride, static_cast<T>(values[i].integer));
            });
        } else {
            fits = false;
        }
        return fits;
    }
};

template <class T, class Member = T> constexpr CellsOf<T, Member> ops_of;

/// A NUMERIC column differs from one of any value only in what it makes of a text.
struct NumericCells final : CellsOf<Value, Value> {
    bool write(std::byte* cell, Datum value) const override {
        return CellsOf::write(cell, prefer_number(value));
    }
};
constexpr NumericCells numeric_ops;

}  // namespace

TypeKind kind_of(ColumnType type) {
    return type == ColumnType::nested ? TypeKind::nested : ops_for(type, false).kind;
}

const ColumnOps& ops_for(ColumnType type, bool nullable) {
    if (type == ColumnType::numeric) return numeric_ops;
    return *with_type(type, [&]<class T>(std::type_identity<T>) -> const ColumnOps* {
        if constexpr (CellsOf<T, T>::has_null) {
            return &ops_of<T>;
        } else {
            if (nullable) return &ops_of<T, std::optional<T>>;
            return &ops_of<T>;
        }
    });
}

}  // namespace tabula::detail
