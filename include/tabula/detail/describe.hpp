// Works out the description of a member's type, and of a row's, from which the core builds a table.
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

#include <tabula/detail/adapter.hpp>
#include <tabula/detail/config.hpp>

namespace tabula::detail {

struct TableName {
    constexpr TableName(const char* name, Lifetime kind = Lifetime::state) : text(name), lifetime(kind) {}
    std::string_view text;
    Lifetime lifetime;
};

enum class Declared : std::uint8_t { structure, table, singleton, event };

struct Heading {
    Declared as;
    TableName name;
    std::string_view type_name;
    std::string_view file;
};

template <std::size_t N> struct Declaration : Heading {
    std::array<Member, N> members;
    std::size_t unlisted;
    /// Whether it may have still more, which are not counted.
    bool may_hide_members = false;
};

template <std::size_t N> struct EnumDeclaration {
    std::string_view type_name;
    std::string_view names;
    bool are_flags;
    std::array<std::int64_t, N> values;
};

template <Described T> inline constexpr auto declaration = tabula_describe(TabulaTag<T>{});

template <class T>
concept TableRow = Described<T> && (declaration<T>.as == Declared::table);

template <class T>
concept SingletonRow = Described<T> && (declaration<T>.as == Declared::singleton);

/// Keeps a function that takes a row from capturing calls meant for the one that takes a table's name.
template <class T>
concept NotAName = !std::is_convertible_v<T, std::string_view> || Described<T>;

/// Brings up the failed static_assert of `Check`. The caller stays valid, so no other errors follow from it.
template <class Check> inline const Check refusal{};
template <class Check> constexpr const void* refuse() { return &refusal<Check>; }

template <class T> constexpr MemberType make_member_type();
template <class T> inline constexpr MemberType member_type = make_member_type<std::remove_cv_t<T>>();

/// The type as one column, even if it is a struct or an array.
template <class T> constexpr MemberType make_whole_type();
template <class T> inline constexpr MemberType whole_type = make_whole_type<T>();

template <class T> const MemberType& member_type_of() { return member_type<T>; }
template <class T> const MemberType& whole_type_of() { return whole_type<T>; }

template <class T>
concept Duration = requires(const T& duration) {
    typename T::period;
    duration.count();
} && sizeof(T) == sizeof(typename T::rep);

template <class T>
concept TimePoint = requires(const T& time) {
    typename T::clock;
    time.time_since_epoch();
} && sizeof(T) == sizeof(typename T::rep);

/// Nothing unless the type lies in memory as the values of a column type do.
template <class T> constexpr std::optional<ColumnType> plain_column() {
    if constexpr (AdaptedByGame<T>) {
        return std::nullopt;
    } else if constexpr (std::is_same_v<T, bool>) {
        return ColumnType::boolean;
    } else if constexpr (std::is_enum_v<T>) {
        return plain_column<std::underlying_type_t<T>>();
    } else if constexpr (Duration<T> || TimePoint<T>) {
        return plain_column<typename T::rep>();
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

template <class T> struct ExpectDefault {
    static_assert(
        std::is_default_constructible_v<T>,
        "Tabula: a value of this type must be made when a save is read. Give it a default constructor");
};

template <class T>
concept MadeFromAnyValue = Adapted<T> && requires(const KnownAs<T>& known) {
    { std::invoke(adapter<T>.from, known) } -> std::same_as<T>;
};

template <class T> T make_default() {
    if constexpr (std::is_default_constructible_v<T>) {
        return T();
    } else if constexpr (MadeFromAnyValue<T>) {
        return std::invoke(adapter<T>.from, make_default<KnownAs<T>>());
    } else if constexpr (requires { PartsOf<T>::made(); }) {
        return PartsOf<T>::made();
    } else if constexpr (std::is_trivially_copyable_v<T>) {
        return std::bit_cast<T>(std::array<std::byte, sizeof(T)>{});
    } else {
        refuse<ExpectDefault<T>>();
        panic("a type has no default");
    }
}

/// A built-in array is copied as the member of a struct.
template <class T> struct Held {
    T value;
};

template <class T, class Cell = std::conditional_t<std::is_array_v<T>, Held<T>, T>>
inline constexpr CellFunctions cell_functions = {
    [](void* cell) {
        if constexpr (std::is_default_constructible_v<Cell>) {
            ::new (cell) Cell();
        } else {
            ::new (cell) Cell(make_default<Cell>());
        }
    },
    [](void* to, const void* from) { ::new (to) Cell(*static_cast<const Cell*>(from)); },
    [](void* to, void* from) { ::new (to) Cell(std::move(*static_cast<Cell*>(from))); },
    [](void* to, const void* from) { *static_cast<Cell*>(to) = *static_cast<const Cell*>(from); },
    [](void* cell) { static_cast<Cell*>(cell)->~Cell(); }};

template <class... Ts>
inline constexpr std::array<TypeRef, sizeof...(Ts)> type_refs = {&member_type_of<std::remove_cv_t<Ts>>...};
template <class T> inline constexpr std::array<TypeRef, 1> whole_ref = {&whole_type_of<T>};

template <class T, class Parts> constexpr void describe_parts(MemberType& type) {
    type.form = Parts::form;
    type.parts = []<class... Ts>(Types<Ts...>) {
        return std::span<const TypeRef>(type_refs<Ts...>);
    }(typename Parts::Parts{});
    type.access = &part_access<Parts>;
    type.cell = &cell_functions<T>;
    // The parts are left out, since they may hold this type again.
    type.fingerprint = mix(static_cast<std::uint64_t>(type.form), sizeof(T));
    if constexpr (Keyed<T>) {
        using Inserted = decltype(std::declval<T&>().insert(std::declval<typename T::value_type>()));
        type.repeats = std::is_same_v<Inserted, typename T::iterator>;
        type.keeps_order = requires { typename T::key_compare; };
    }
}

/// `length` elements that fill the type.
template <class T, class Element> constexpr void describe_array(MemberType& type) {
    constexpr std::size_t most_kept_apart = 16;
    constexpr std::size_t length = sizeof(T) / sizeof(Element);
    type.form = Form::array;
    type.element = &member_type<Element>;
    type.length = length;
    type.width = length * type.element->width;
    type.fingerprint = mix(type.element->fingerprint, length);
    // Asking for the copy of an element that owns memory may not compile, so that waits until it is needed.
    if constexpr (length * member_type<Element>.width > most_kept_apart &&
                  (std::is_trivially_copyable_v<Element> || length * member_type<Element>.width > 1000)) {
        if constexpr (std::is_copy_assignable_v<Held<T>> &&
                      (std::is_default_constructible_v<T> || std::is_trivially_copyable_v<T>))
            type.whole = &whole_type_of<T>;
    }
}

constexpr void describe_members(MemberType& type, std::span<const Member> members) {
    type.form = Form::record;
    type.members = members;
    type.width = 0;
    for (const Member& member : members) {
        if (member.is_omitted) continue;
        type.width += member.type->width;
        type.fingerprint = mix(mix(type.fingerprint, member.name), member.offset + member.type->fingerprint);
    }
}

template <class T> constexpr std::string_view qualified_name() {
#if defined(__GNUC__)
    const std::string_view signature = __PRETTY_FUNCTION__;
    const std::string_view name = signature.substr(signature.find("T = ") + 4);
    return name.substr(0, name.find_first_of(";]<"));
#else
    return __FUNCSIG__;
#endif
}

/// Only its result's type is used.
template <class Member, class Class> Class* class_with(Member Class::* /*member*/);

/// Whether a container has state that is not in its elements: members that a game has added to one of the
/// standard's, or those of a function that orders or hashes it.
template <class T> constexpr bool has_more_than_elements() {
    if constexpr (requires { class_with(&T::clear); }) {
        using Base = std::remove_pointer_t<decltype(class_with(&T::clear))>;
        if (sizeof(T) > sizeof(Base) && qualified_name<Base>().starts_with("std::") &&
            !qualified_name<T>().starts_with("std::"))
            return true;
    }
    if constexpr (requires { typename T::key_compare; }) {
        return !std::is_empty_v<typename T::key_compare>;
    } else if constexpr (requires { typename T::hasher; }) {
        return !std::is_empty_v<typename T::hasher> || !std::is_empty_v<typename T::key_equal>;
    } else {
        return false;
    }
}

template <class T> struct ExpectOnlyElements {
    static_assert(
        !has_more_than_elements<T>(),
        "Tabula: only a container's elements are saved, and this one has other members, or a "
        "comparison or hash with state. Use a struct that holds it, an empty function object, or TABULA_AS");
};

template <class T> struct ExpectConversions {
    static_assert(has_conversions<T>,
                  "Tabula: TABULA_AS needs a function from the type to the known one, and then one from the "
                  "known one to the type or to a std::optional of it");
};

/// Specialised by <tabula/glm.hpp>, for templates that no macro could declare.
template <class T> struct LibraryType {};

template <class T>
concept Pointer = std::is_pointer_v<T> || std::is_reference_v<T> || std::is_same_v<T, std::string_view> ||
                  requires { typename T::element_type; };

template <class T> struct ExpectColumnType {
    static_assert(!Pointer<T>,
                  "Tabula: a pointer cannot be saved. Hold an Entity, an id or the value itself, or give the "
                  "type an adapter with TABULA_AS. If it need not be saved, list it as TABULA_OMIT(member)");
    static_assert(!std::is_enum_v<T>, "Tabula: list this enum's values with TABULA_ENUM before the table");
    static_assert(Pointer<T> || std::is_enum_v<T>,
                  "Tabula: this member's type is not described. Before the table, declare a struct with "
                  "TABULA_AUTO or TABULA_STRUCT, and any other type with TABULA_AS");
};

template <class T> constexpr MemberType make_member_type() {
    MemberType type{.size = sizeof(T), .alignment = alignof(T)};
    if constexpr (std::is_reference_v<T>) {
        refuse<ExpectColumnType<T>>();
    } else if constexpr (plain_column<T>().has_value() && (std::is_enum_v<T> || !Described<T>)) {
        type.column = plain_column<T>().value_or(ColumnType::any);
        type.fingerprint = mix(1, static_cast<std::uint64_t>(type.column));
        if constexpr (Described<T>) {
            type.name = declaration<T>.type_name;
            type.enumerators = {declaration<T>.names, declaration<T>.values, declaration<T>.are_flags};
        } else if constexpr (std::is_enum_v<T> && !Byte<T>) {
            refuse<ExpectColumnType<T>>();
        }
    } else if constexpr (Container<T> && !AdaptedByGame<T> && !Described<T> && has_more_than_elements<T>()) {
        refuse<ExpectOnlyElements<T>>();
    } else if constexpr (!has_conversions<T>) {
        refuse<ExpectConversions<T>>();
    } else if constexpr (Adapted<T>) {
        describe_parts<T, AdaptedParts<T>>(type);
        type.name = adapter<T>.name;
        type.is_opaque = AdaptedByGame<T> && !std::is_trivially_destructible_v<T>;
        if constexpr (ByteArray<KnownAs<T>>) type.parts = whole_ref<KnownAs<T>>;
    } else if constexpr (FixedArray<T>) {
        describe_array<T, typename ArrayOf<T>::Element>(type);
    } else if constexpr (Described<T>) {
        describe_members(type, declaration<T>.members);
        type.name = declaration<T>.type_name;
        type.unlisted = declaration<T>.unlisted;
        type.is_opaque = declaration<T>.may_hide_members && !std::is_trivially_destructible_v<T>;
    } else if constexpr (std::is_same_v<T, std::monostate>) {
        describe_members(type, {});
        type.name = "none";
    } else if constexpr (requires { LibraryType<T>::describe(type); }) {
        LibraryType<T>::describe(type);
    } else if constexpr (!std::is_void_v<PartsOf<T>>) {
        describe_parts<T, PartsOf<T>>(type);
    } else {
        refuse<ExpectColumnType<T>>();
    }
    return type;
}

template <class T> constexpr MemberType make_whole_type() {
    MemberType type = member_type<T>;
    if constexpr (ByteArray<T>) describe_parts<T, BlobParts<T>>(type);
    if (type.form != Form::scalar) type.cell = &cell_functions<T>;
    type.whole = nullptr;
    type.width = 1;
    type.fingerprint = mix(3, type.fingerprint);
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
    const MemberType* type;
    bool is_event_queue = false;
    void (*construct)(void* row) = nullptr;
    void (*copy)(void* to, const void* from) = nullptr;
    void (*move)(void* to, void* from) = nullptr;
    void (*assign)(void* to, void* from) = nullptr;
    void (*destroy)(void* row) = nullptr;
    /// Copies into a row that exists, whose containers keep their memory. Only for `is_worth_reusing` rows.
    void (*copy_onto)(void* to, const void* from) = nullptr;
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

/// Tells two structs that claim one table name apart, yet is the same in a host and its plug-ins.
/// A struct in an unnamed namespace differs from its namesakes only by the file that declares it.
template <class Row> constexpr std::uint64_t make_fingerprint() {
    const std::string_view type = qualified_name<Row>();
    std::uint64_t hash = mix(mix(member_type<Row>.fingerprint, declaration<Row>.name.text), type);
    if constexpr (requires { typename Row::TabulaEvent; })
        hash = mix(hash, make_fingerprint<typename Row::TabulaEvent>());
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

constexpr bool has_container(const MemberType& type) {
    for (const Member& member : type.members) {
        if (!member.is_omitted && has_container(*member.type)) return true;
    }
    return type.form == Form::list || type.form == Form::set || type.form == Form::map;
}

/// Whether the struct, or one that is flattened in it, is known to have a member that is no column.
constexpr bool leaves_members_out(const MemberType& type) {
    for (const Member& member : type.members) {
        if (member.is_omitted || leaves_members_out(*member.type)) return true;
    }
    return type.unlisted != 0 || (type.form == Form::array && leaves_members_out(*type.element));
}

/// Whether it pays for a snapshot's row to outlive it, for the next to copy into. `Schema::reuses_rows` says
/// whether that is safe too. Assigning a member that is left out might not compile.
template <class Row> constexpr bool is_worth_reusing() {
    return declaration<Row>.name.lifetime != Lifetime::transient && std::is_copy_assignable_v<Row> &&
           std::is_aggregate_v<Row> && has_container(member_type<Row>) &&
           !leaves_members_out(member_type<Row>);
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
                 &member_type<Row>};
    type.is_event_queue = requires { typename Row::TabulaEvent; };
    if constexpr (std::is_default_constructible_v<Row> && !is_tag<Row>) {
        type.construct = [](void* row) { ::new (row) Row(); };
    }
    if constexpr (declared.name.lifetime != Lifetime::transient) {
        static_assert(std::is_copy_constructible_v<Row>,
                      "Tabula: a move-only row cannot be saved or rolled back. Declare its table as "
                      "TABULA_TABLE(Row, tabula::transient(\"name\"), ...)");
        if constexpr (!is_trivial<Row> && std::is_copy_constructible_v<Row>) {
            type.copy = [](void* to, const void* from) { ::new (to) Row(*static_cast<const Row*>(from)); };
            if constexpr (is_worth_reusing<Row>()) {
                type.copy_onto = [](void* to, const void* from) {
                    *static_cast<Row*>(to) = *static_cast<const Row*>(from);
                };
            }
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
