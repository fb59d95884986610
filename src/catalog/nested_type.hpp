// The type of a nested column, as a graph whose leaves are scalars.
//
// It is made from a C++ type, or from the text that a save or a script gives. A value of the first kind is
// the game's own object, and one of the second is a `LooseValue`. nested_parts.hpp hides that difference, so
// both kinds have the same JSON and the same checksum.
#pragma once

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "catalog/column_ops.hpp"
#include "catalog/enum_names.hpp"

namespace tabula::detail {

/// The most scalars and empty containers that the smallest value of a type may have.
inline constexpr std::size_t max_fixed_parts = std::size_t{1} << 26;

struct NestedType {
    struct Part {
        const NestedType* type;
        /// Of a struct's member or a variant's alternative.
        std::string name = {};
        /// Of a member in a C++ struct.
        std::size_t offset = 0;
    };

    Form form = Form::scalar;
    /// Empty unless it is a struct, an enum or an adapted type that has one.
    std::string name;
    /// Null if it was declared by a text.
    const MemberType* cpp = nullptr;

    ColumnType column = ColumnType::any;
    const ColumnOps* scalar = nullptr;
    /// Null unless it is an enum.
    std::unique_ptr<EnumNames> names;

    std::vector<Part> parts;
    /// Of an array.
    std::size_t length = 0;
    /// As in `MemberType`.
    bool repeats = false;
    bool keeps_order = true;

    /// Whether a value can have an Entity in it.
    bool has_keys = false;
    /// Whether a value is just the bytes of its numbers, in order and with nothing between.
    bool is_dense = false;
    bool has_reals = false;

    TABULA_API void make_scalar(ColumnType type, std::vector<Enumerator> enumerators, bool flags);
    /// The type that an adapter gives, or else this one.
    const NestedType& known() const { return form == Form::adapted ? parts[0].type->known() : *this; }
    bool is_keyed() const { return form == Form::set || form == Form::map; }
};

/// Owns the nodes of one type. The first is the whole.
using NestedTypes = std::deque<NestedType>;

/// Fails if a struct has two members of one name.
Result<std::unique_ptr<NestedTypes>> nested_types_of(const MemberType& type);

/// Works out what each node inherits from its parts.
void find_traits(NestedTypes& types);

/// Whether a map's JSON is an object. That of any other is an array of pairs.
TABULA_API bool has_names_as_keys(const NestedType& map);

/// What a variant of C++ calls the type: its name, or else one such as "int32" or "list_entity".
TABULA_API std::string name_as_alternative(const NestedType& type);

/// "Walk" for "ai::Walk".
std::string_view without_namespace(std::string_view name);

}  // namespace tabula::detail
