#include "catalog/nested_type.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "catalog/nested_syntax.hpp"

namespace tabula::detail {
namespace {

/// Saves tell alternatives apart by name, so a name must not depend on a place in the list. Only a type that
/// is listed again is numbered, as in "text_2".
Status name_alternatives(NestedType& variant) {
    std::map<std::string, std::pair<const NestedType*, unsigned>> uses;
    for (NestedType::Part& part : variant.parts) {
        part.name = name_as_alternative(*part.type);
        auto& [type, count] = uses.try_emplace(part.name, part.type, 0).first->second;
        if (++count > 1) part.name += fmt::format("_{}", count);
        if (type == part.type && (count == 1 || uses.try_emplace(part.name, nullptr, 0).second)) continue;
        return fail(
            ErrorCode::exists,
            "two types of a variant have the name {}, so a save could not tell them apart. Put one in a "
            "struct of its own, or declare it under an alias",
            quote(name_as_alternative(*part.type)));
    }
    return {};
}

class CppTypeReader {
public:
    explicit CppTypeReader(NestedTypes& types) : types_(types) {}

    const NestedType* add(const MemberType& given) {
        // A long array of bytes is a blob wherever it stands.
        const MemberType& cpp = given.whole != nullptr ? given.whole() : given;
        if (const auto known = known_.find(&cpp); known != known_.end()) return known->second;
        NestedType& type = types_.emplace_back();
        known_.emplace(&cpp, &type);
        type.form = cpp.form;
        type.name = without_namespace(cpp.name);
        type.cpp = &cpp;
        type.length = cpp.length;
        type.repeats = cpp.repeats;
        type.keeps_order = cpp.keeps_order;
        if (cpp.form == Form::scalar)
            type.make_scalar(cpp.column, enumerators_in(cpp.enumerators), cpp.enumerators.are_flags);
        if (cpp.form == Form::array) type.parts.push_back({add(*cpp.element)});
        for (const TypeRef part : cpp.parts) type.parts.push_back({add(part())});
        for (const Member& member : cpp.form == Form::record ? cpp.members : std::span<const Member>()) {
            if (!member.is_omitted)
                type.parts.push_back({add(*member.type), std::string(member.name), member.offset});
        }
        return &type;
    }

private:
    NestedTypes& types_;
    std::map<const MemberType*, const NestedType*> known_;
};

/// Only a container leads back to a type, so this ends.
bool is_dense(const NestedType& type) {
    if (type.cpp == nullptr) return false;
    if (type.form == Form::scalar) return type.scalar->compares_as_bytes;
    if (type.form == Form::array) return is_dense(*type.parts[0].type);
    std::size_t end = 0;
    for (const NestedType::Part& part : type.parts) {
        if (type.form != Form::record || part.offset != end || !is_dense(*part.type)) return false;
        if (part.offset % part.type->cpp->alignment != 0 || part.type->cpp->alignment > type.cpp->alignment)
            return false;  // it is packed
        end += part.type->cpp->size;
    }
    return end == type.cpp->size;
}

}  // namespace

void NestedType::make_scalar(ColumnType type, std::vector<Enumerator> enumerators, bool flags) {
    column = type;
    scalar = &ops_for(type, false);
    has_keys = scalar->kind == TypeKind::key;
    has_reals = scalar->kind == TypeKind::real;
    if (!enumerators.empty()) names = std::make_unique<EnumNames>(std::move(enumerators), type, flags);
}

Result<std::unique_ptr<NestedTypes>> nested_types_of(const MemberType& type) {
    auto types = std::make_unique<NestedTypes>();
    CppTypeReader(*types).add(type);
    for (NestedType& node : *types) {
        if (node.form == Form::variant) TABULA_TRY(name_alternatives(node));
        if (node.names != nullptr) TABULA_TRY(node.names->check());
        std::set<std::string_view> names;
        for (const NestedType::Part& part : node.parts) {
            if (node.form == Form::record && !names.insert(part.name).second)
                return fail(ErrorCode::exists, "{} has two members named {}", node.name, quote(part.name));
        }
    }
    find_traits(*types);
    return types;
}

void find_traits(NestedTypes& types) {
    std::multimap<const NestedType*, NestedType*> holders;
    for (NestedType& type : types) {
        type.is_dense = is_dense(type);
        for (const NestedType::Part& part : type.parts) holders.emplace(part.type, &type);
    }
    for (bool NestedType::* trait : {&NestedType::has_keys, &NestedType::has_reals}) {
        std::vector<const NestedType*> found;
        for (const NestedType& type : types) {
            if (type.*trait) found.push_back(&type);
        }
        for (std::size_t next = 0; next < found.size(); ++next) {
            for (auto [holder, end] = holders.equal_range(found[next]); holder != end; ++holder) {
                if (!std::exchange(holder->second->*trait, true)) found.push_back(holder->second);
            }
        }
    }
}

bool has_names_as_keys(const NestedType& map) {
    const NestedType& key = map.parts[0].type->known();
    return !map.repeats && key.form == Form::scalar && key.scalar->kind != TypeKind::real &&
           key.column != ColumnType::boolean;
}

std::string name_as_alternative(const NestedType& type) {
    if (!type.name.empty()) return type.name;
    if (type.form == Form::adapted) return name_as_alternative(*type.parts[0].type);
    // Only a type with a name can hold itself, so this ends.
    std::string name(keyword_of(type));
    for (const NestedType::Part& part : type.parts) name.append("_").append(name_as_alternative(*part.type));
    return name;
}

std::string_view without_namespace(std::string_view name) {
    const std::size_t colons = name.substr(0, name.find('<')).rfind("::");
    return colons == std::string_view::npos ? name : name.substr(colons + 2);
}

}  // namespace tabula::detail
