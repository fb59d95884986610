// The way into a nested value, whether it is the game's own object or belongs to a type declared by a text.
#pragma once

#include <vector>

#include "catalog/nested_type.hpp"

namespace tabula::detail {

/// A value of a type that has no C++ behind it. With no parts, a struct, an array or a tuple has its
/// defaults.
struct LooseValue {
    /// A scalar's bytes, or a variant's alternative.
    std::uint64_t word = 0;
    /// Of a text or bytes.
    std::string data;
    std::vector<LooseValue> parts;
};

/// An enum gives its number.
Datum read_scalar(const NestedType& type, const void* value);
bool write_scalar(const NestedType& type, void* value, Datum given);

/// These are as in `PartAccess`, for every form but the scalar. Each element of an array is part 0.
void each_part(const NestedType& type, const void* value, ReadPart read);
bool build_parts(const NestedType& type, void* value, std::size_t count, WritePart fill);
bool rewrite_parts(const NestedType& type, void* value, WritePart change);

/// The first element and the count, if the elements lie side by side as C++ objects.
std::optional<std::pair<const void*, std::size_t>> elements_of(const NestedType& type, const void* value);

/// Calls `fn(type, value)` with the value as the type that Tabula knows, which is valid only during the call.
template <class Fn> void with_known(const NestedType& type, const void* value, const Fn& fn) {
    if (type.form != Form::adapted) return fn(type, value);
    each_part(type, value,
              [&](std::size_t, const void* known) { with_known(*type.parts[0].type, known, fn); });
}

}  // namespace tabula::detail
