// The C++ type and default for each column, with the enums and structs that those need.
#pragma once

#include <map>
#include <set>
#include <string>

#include "catalog/column.hpp"
#include "catalog/nested_type.hpp"

namespace tabula::detail {

struct CppMember {
    std::string type;
    std::string initialiser;
    /// Whether it would be flattened unless its declaration says otherwise.
    bool is_whole = false;
};

class CppTypes {
public:
    /// It appends the definitions of the types that it names to `text`.
    explicit CppTypes(std::string& text) : text_(text) {}

    /// Fails if another type has the name.
    Status claim(const std::string& name);
    /// `owner` is the name of the table's struct.
    Result<CppMember> member_for(const ColumnSpec& spec, const std::string& owner);

private:
    Result<CppMember> nested_member(const Column& column, const std::string& owner);
    /// Returns false if the name already has this definition.
    Result<bool> claim_for(const std::string& name, std::string definition);
    Status write_enum(const std::string& name, ColumnType base, const EnumNames& names);
    /// A struct or an enum that has no name of its own gets `name`.
    Result<std::string> spell(const NestedType& type, const std::string& name, bool is_in_container);
    Result<std::string> write_struct(const NestedType& type, const std::string& name);
    std::string literal(const NestedType& type, const void* value) const;

    std::string& text_;
    /// What each name stands for. It is empty for a table's struct.
    std::map<std::string, std::string> definitions_;

    // Of the column at hand.
    std::map<const NestedType*, std::string> spellings_;
    std::set<const NestedType*> unfinished_;
    /// The types that a set or a map must order.
    std::set<const NestedType*> ordered_;
};

}  // namespace tabula::detail
