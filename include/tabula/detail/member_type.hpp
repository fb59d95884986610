// The constant data that describes a C++ type to the compiled core.
//
// The declaration macros make it at compile time. Structs and fixed arrays are plain offsets. Any other type
// that has parts comes with three small functions, so the core can walk a value of it without knowing the
// type, and all that is done with values (hashing, comparing, JSON) is compiled once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include <tabula/detail/function_ref.hpp>
#include <tabula/schema.hpp>

namespace tabula::detail {

struct MemberType;

/// A function and not a pointer, so that a struct can hold a container of itself.
using TypeRef = const MemberType& (*)();

enum class Form : std::uint8_t {
    scalar,
    record,  ///< a struct
    array,
    tuple,
    list,
    set,
    map,
    optional,
    variant,
    adapted,  ///< Its one part is the value as a type that Tabula knows.
};

/// These are given a part's number among `MemberType::parts`, and its address.
using ReadPart = FunctionRef<void(std::size_t, const void*)>;
using WritePart = FunctionRef<bool(std::size_t, void*)>;

/// The way to the parts of a value. Those of a map are each key and then its value.
struct PartAccess {
    void (*each)(const void* value, ReadPart read);
    /// Gives the value `count` entries, or makes it that alternative of a variant, and has `fill` write each
    /// part. Returns false if `fill` did, or if the type refuses the result. It may then hold anything.
    bool (*build)(void* value, std::size_t count, WritePart fill);
    /// Lets `change` write each part. If that returns false, the part's entry is erased. A type that cannot
    /// shrink returns false instead.
    bool (*rewrite)(void* value, WritePart change);
    /// The first element and the count, of a list whose elements lie side by side. Null for other types.
    std::pair<const void*, std::size_t> (*elements)(const void* value) = nullptr;
};

/// For a type that can be a column by itself. The first three make a value in raw memory.
struct CellFunctions {
    void (*construct)(void* cell);
    void (*copy)(void* to, const void* from);
    void (*move)(void* to, void* from);
    void (*assign)(void* to, const void* from);
    void (*destroy)(void* cell);
};

struct Member {
    /// Of its column, or in JSON.
    std::string_view name = {};
    std::string_view name_in_cpp = {};
    std::size_t offset = 0;
    const MemberType* type = nullptr;
    /// If so it has no type. With sanitizers g++ cannot compare that with null at compile time.
    bool is_omitted = false;
};

struct EnumList {
    /// As the macro was given them, with commas between.
    std::string_view names = {};
    std::span<const std::int64_t> values = {};
    bool are_flags = false;
};

struct MemberType {
    Form form = Form::scalar;
    /// Of a struct, an enum or an adapted type, as the macro was given it.
    std::string_view name = {};
    std::size_t size = 0;
    std::size_t alignment = 1;
    std::uint64_t fingerprint = 0;
    /// How many columns it takes if it is flattened.
    std::size_t width = 1;
    /// A class of the game's that has a destructor, and may have members that Tabula cannot see.
    bool is_opaque = false;

    // A scalar
    ColumnType column = ColumnType::any;
    EnumList enumerators = {};

    // A struct
    std::span<const Member> members = {};
    /// How many more members it is known to have.
    std::size_t unlisted = 0;

    // An array
    const MemberType* element = nullptr;
    /// An array of bytes keeps it as a blob, whose form is `adapted`.
    std::size_t length = 0;
    /// The array as one column. Null if it is short.
    TypeRef whole = nullptr;

    // The other forms
    std::span<const TypeRef> parts = {};
    const PartAccess* access = nullptr;
    /// Whether a set or a map may have a key several times, and then whether those keep their order.
    bool repeats = false;
    bool keeps_order = false;

    /// Null for a scalar, and for a struct or an array that is flattened.
    const CellFunctions* cell = nullptr;
};

}  // namespace tabula::detail
