// The constant data that the declaration macros produce, and from which the core builds a table.
#pragma once

#include <array>
#include <cstring>
#include <new>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include <tabula/detail/config.hpp>
#include <tabula/schema.hpp>

/// Global, so that argument-dependent lookup finds a declaration made either in the global namespace or
/// in the type's own.
template <class T> struct TabulaTag {};

namespace tabula::detail {

struct MemberType;

struct Member {
    std::string_view name;
    std::size_t offset;
    const MemberType* type;
};

struct NamedValue {
    std::string_view name;
    std::int64_t value;
};

/// A column, a fixed array (`element` is set) or a struct (`members` is set).
struct MemberType {
    ColumnType column = ColumnType::any;
    bool nullable = false;
    std::span<const NamedValue> enumerators = {};
    const MemberType* element = nullptr;
    std::size_t length = 0;
    std::size_t stride = 0;
    std::span<const Member> members = {};
    std::uint64_t fingerprint = 0;
};

struct TableName {
    constexpr TableName(const char* name, Lifetime kind = Lifetime::state) : text(name), lifetime(kind) {}
    std::string_view text;
    Lifetime lifetime;
};

enum class Declared : std::uint8_t { structure, table, singleton };

template <std::size_t N> struct Declaration {
    Declared as;
    TableName name;
    std::string_view file;
    std::array<Member, N> members;
};

template <class... Members>
constexpr auto declare(Declared as, TableName name, std::string_view file, Members... members) {
    return Declaration<sizeof...(Members)>{as, name, file, {members...}};
}

template <class... Values> constexpr auto declare_enum(int /*first*/, Values... values) {
    return std::array<NamedValue, sizeof...(Values)>{values...};
}

template <class T>
concept Described = requires { tabula_describe(TabulaTag<T>{}); };

template <Described T> inline constexpr auto declaration = tabula_describe(TabulaTag<T>{});

template <class T>
concept TableRow = Described<T> && (declaration<T>.as == Declared::table);

template <class T>
concept SingletonRow = Described<T> && (declaration<T>.as == Declared::singleton);

/// Keeps a function that takes a row from capturing calls meant for the one that takes a table's name.
template <class T>
concept NotAName = !std::is_convertible_v<T, std::string_view> || Described<T>;

template <class T> constexpr MemberType make_member_type();
template <class T> inline constexpr MemberType member_type = make_member_type<std::remove_cv_t<T>>();

template <class T> struct ArrayOf {};
template <class T, std::size_t N> struct ArrayOf<T[N]> {
    using Element = T;
};
template <class T, std::size_t N> struct ArrayOf<std::array<T, N>> {
    using Element = T;
};

template <class T> inline constexpr bool is_optional = false;
template <class T> inline constexpr bool is_optional<std::optional<T>> = true;

template <class T> constexpr std::optional<ColumnType> plain_column() {
    if constexpr (std::is_same_v<T, bool>) {
        return ColumnType::boolean;
    } else if constexpr (std::is_enum_v<T>) {
        return plain_column<std::underlying_type_t<T>>();
    } else if constexpr (std::is_integral_v<T> && sizeof(T) <= 8) {
        const auto first = std::is_signed_v<T> ? ColumnType::int8 : ColumnType::uint8;
        return static_cast<ColumnType>(static_cast<unsigned>(first) + lowest_bit(sizeof(T)));
    } else {
        if (std::is_same_v<T, float>) return ColumnType::float32;
        if (std::is_same_v<T, double>) return ColumnType::float64;
        if (std::is_same_v<T, Entity>) return ColumnType::entity;
        if (std::is_same_v<T, std::string>) return ColumnType::text;
        if (std::is_same_v<T, Bytes>) return ColumnType::bytes;
        return std::nullopt;
    }
}

template <class T> constexpr MemberType make_member_type() {
    MemberType type;
    if constexpr (plain_column<T>().has_value()) {
        type.column = plain_column<T>().value_or(ColumnType::any);
        type.nullable = std::is_same_v<T, Entity>;
        type.fingerprint = mix(1, static_cast<std::uint64_t>(type.column));
        if constexpr (std::is_enum_v<T>) {
            static_assert(Described<T>, "Tabula: list this enum's values with TABULA_ENUM before the table");
            if constexpr (Described<T>) type.enumerators = declaration<T>;
        }
    } else if constexpr (is_optional<T>) {
        using Inner = typename T::value_type;
        static_assert(plain_column<Inner>().has_value(), "Tabula: std::optional must hold a single column");
        static_assert(!std::is_same_v<Inner, Entity>, "Tabula: use a plain Entity; the null entity is NULL");
        type = member_type<Inner>;
        type.nullable = true;
        type.fingerprint = mix(2, type.fingerprint);
    } else if constexpr (requires { typename ArrayOf<T>::Element; }) {
        using Element = typename ArrayOf<T>::Element;
        type.element = &member_type<Element>;
        type.stride = sizeof(Element);
        type.length = sizeof(T) / type.stride;
        type.fingerprint = mix(type.element->fingerprint, type.length);
    } else if constexpr (Described<T>) {
        type.stride = sizeof(T);
        type.members = declaration<T>.members;
        for (const Member& member : type.members) {
            type.fingerprint =
                mix(mix(type.fingerprint, member.name), member.offset + member.type->fingerprint);
        }
    } else {
        static_assert(Described<T>,
                      "Tabula: this member's type is no column type. Describe a struct with TABULA_STRUCT, "
                      "or leave the member out of the list");
    }
    return type;
}

/// A C++ row type as the compiled core sees it. A function is null where the type lacks the operation.
struct RowType {
    TableName name;
    bool singleton;
    bool trivial;
    bool boxed;
    std::size_t size;
    std::size_t alignment;
    std::uint64_t fingerprint;
    std::span<const Member> members;
    void (*construct)(void* row) = nullptr;
    void (*copy)(void* to, const void* from) = nullptr;
    void (*move)(void* to, void* from) = nullptr;
    void (*assign)(void* to, void* from) = nullptr;
    void (*destroy)(void* row) = nullptr;
};

/// From this size a row has an allocation of its own, and its page holds a pointer.
inline constexpr std::size_t boxed_row_size = 256;

template <class Row> inline constexpr bool is_trivial = std::is_trivially_copyable_v<Row>;
template <class Row> inline constexpr bool is_tag = std::is_empty_v<Row> && is_trivial<Row>;
/// Rows whose move can throw are boxed too, so that rearranging a page cannot fail half way.
template <class Row>
inline constexpr bool is_boxed =
    !is_tag<Row> && (sizeof(Row) >= boxed_row_size || !std::is_nothrow_move_constructible_v<Row>);
template <class Row>
inline constexpr std::size_t row_stride = is_tag<Row>     ? 0
                                          : is_boxed<Row> ? sizeof(void*)
                                                          : sizeof(Row);

template <class T> constexpr std::string_view qualified_name() {
#if defined(__GNUC__)
    const std::string_view signature = __PRETTY_FUNCTION__;
    const std::string_view name = signature.substr(signature.find("T = ") + 4);
    return name.substr(0, name.find_first_of(";]<"));
#else
    return __FUNCSIG__;
#endif
}

/// Tells two structs that claim one table name apart, yet is the same in a host and its plug-ins.
/// A struct in an unnamed namespace differs from its namesakes only by the file that declares it.
template <class Row> constexpr std::uint64_t make_fingerprint() {
    const std::string_view type = qualified_name<Row>();
    std::uint64_t hash = mix(mix(member_type<Row>.fingerprint, declaration<Row>.name.text), type);
    // As g++, clang and MSVC spell it.
    for (const std::string_view unnamed : {"{anonymous}", "anonymous namespace", "anonymous-namespace"}) {
        if (type.find(unnamed) != type.npos) hash = mix(hash, declaration<Row>.file);
    }
    return mix(mix(hash, sizeof(Row)), alignof(Row)) | (std::uint64_t{1} << 63);
}

template <class Row> inline constexpr std::uint64_t fingerprint = make_fingerprint<Row>();

template <class Row> void assign_row(Row& to, Row& from) {
    if constexpr (std::is_nothrow_move_constructible_v<Row>) {
        to.~Row();
        ::new (static_cast<void*>(&to)) Row(std::move(from));
    } else {
        to = std::move(from);
    }
}

template <class Row> constexpr RowType make_row_type() {
    constexpr auto& declared = declaration<Row>;
    RowType type{declared.name,
                 declared.as == Declared::singleton,
                 is_trivial<Row>,
                 is_boxed<Row>,
                 is_tag<Row> ? 0 : sizeof(Row),
                 alignof(Row),
                 fingerprint<Row>,
                 declared.members};
    if constexpr (std::is_default_constructible_v<Row> && !is_tag<Row>) {
        type.construct = [](void* row) { ::new (row) Row(); };
    }
    if constexpr (declared.name.lifetime != Lifetime::transient) {
        static_assert(std::is_copy_constructible_v<Row>,
                      "Tabula: a move-only row cannot be saved or rolled back. Declare its table as "
                      "TABULA_TABLE(Row, tabula::transient(\"name\"), ...)");
        if constexpr (!is_trivial<Row> && std::is_copy_constructible_v<Row>) {
            type.copy = [](void* to, const void* from) { ::new (to) Row(*static_cast<const Row*>(from)); };
        }
    }
    if constexpr (!is_trivial<Row>) {
        type.move = [](void* to, void* from) { ::new (to) Row(std::move(*static_cast<Row*>(from))); };
        type.assign = [](void* to, void* from) {
            assign_row(*static_cast<Row*>(to), *static_cast<Row*>(from));
        };
        type.destroy = [](void* row) { static_cast<Row*>(row)->~Row(); };
    }
    return type;
}

template <class Row> inline constexpr RowType row_type = make_row_type<Row>();

/// True, or a readable compiler error.
template <class Row> constexpr bool expect_table() {
    static_assert(TableRow<Row>, "Tabula: this type is not a table. Declare it with TABULA_TABLE");
    return TableRow<Row>;
}

}  // namespace tabula::detail

// Applies a macro to each of up to 256 arguments.
#define TABULA_DETAIL_PARENS ()
#define TABULA_DETAIL_SCAN3(...) __VA_ARGS__
#define TABULA_DETAIL_SCAN2(...) \
    TABULA_DETAIL_SCAN3(TABULA_DETAIL_SCAN3(TABULA_DETAIL_SCAN3(TABULA_DETAIL_SCAN3(__VA_ARGS__))))
#define TABULA_DETAIL_SCAN1(...) \
    TABULA_DETAIL_SCAN2(TABULA_DETAIL_SCAN2(TABULA_DETAIL_SCAN2(TABULA_DETAIL_SCAN2(__VA_ARGS__))))
#define TABULA_DETAIL_SCAN0(...) \
    TABULA_DETAIL_SCAN1(TABULA_DETAIL_SCAN1(TABULA_DETAIL_SCAN1(TABULA_DETAIL_SCAN1(__VA_ARGS__))))
#define TABULA_DETAIL_SCAN(...) TABULA_DETAIL_SCAN0(TABULA_DETAIL_SCAN0(TABULA_DETAIL_SCAN0(__VA_ARGS__)))
#define TABULA_DETAIL_AGAIN() TABULA_DETAIL_STEP
#define TABULA_DETAIL_STEP(macro, first, ...) \
    macro(first) __VA_OPT__(TABULA_DETAIL_AGAIN TABULA_DETAIL_PARENS(macro, __VA_ARGS__))
#define TABULA_DETAIL_EACH(macro, ...) __VA_OPT__(TABULA_DETAIL_SCAN(TABULA_DETAIL_STEP(macro, __VA_ARGS__)))

#if defined(__GNUC__)
// offsetof works on every struct without virtual bases, though the standard promises less.
#define TABULA_DETAIL_ALLOW_OFFSETOF \
    _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Winvalid-offsetof\"")
#define TABULA_DETAIL_END_ALLOW _Pragma("GCC diagnostic pop")
#else
#define TABULA_DETAIL_ALLOW_OFFSETOF
#define TABULA_DETAIL_END_ALLOW
#endif

#define TABULA_DETAIL_MEMBER(member)                                                                        \
    , ::tabula::detail::Member {                                                                            \
        #member, offsetof(TabulaSelf, member), &::tabula::detail::member_type<decltype(TabulaSelf::member)> \
    }
#define TABULA_DETAIL_ENUMERATOR(name) \
    , ::tabula::detail::NamedValue { #name, static_cast<std::int64_t>(TabulaSelf::name) }

#define TABULA_DETAIL_DECLARE(as, Type, name, ...)                                                        \
    TABULA_DETAIL_ALLOW_OFFSETOF                                                                          \
    [[maybe_unused]] constexpr auto tabula_describe(::TabulaTag<Type>) {                                  \
        using TabulaSelf [[maybe_unused]] = Type;                                                         \
        return ::tabula::detail::declare(::tabula::detail::Declared::as, name,                            \
                                         __FILE__ TABULA_DETAIL_EACH(TABULA_DETAIL_MEMBER, __VA_ARGS__)); \
    }                                                                                                     \
    TABULA_DETAIL_END_ALLOW                                                                               \
    static_assert(true)
