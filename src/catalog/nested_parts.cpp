#include "catalog/nested_parts.hpp"

namespace tabula::detail {
namespace {

bool holds_data(const NestedType& type) { return type.scalar->owns_memory; }
bool has_fixed_size(const NestedType& type) {
    return type.form == Form::record || type.form == Form::array || type.form == Form::tuple;
}
std::size_t fixed_size(const NestedType& type) {
    return type.form == Form::array ? type.length : type.parts.size();
}

/// The number among the type's parts of what a value has in this place.
std::size_t part_at(const NestedType& type, std::size_t place) { return place % type.parts.size(); }

/// Calls `fn(part, address)` for the members of a C++ struct or the elements of an array, while it returns
/// true.
template <class Byte, class Fn> bool each_at_offset(const NestedType& type, Byte* value, Fn fn) {
    for (std::size_t place = 0; place < fixed_size(type); ++place) {
        const bool is_array = type.form == Form::array;
        const std::size_t offset = is_array ? place * type.cpp->element->size : type.parts[place].offset;
        if (!fn(is_array ? 0 : place, value + offset)) return false;
    }
    return true;
}

void each_loose_part(const NestedType& type, const LooseValue& value, ReadPart read) {
    const LooseValue by_default;
    if (type.form == Form::variant)
        return read(static_cast<std::size_t>(value.word),
                    value.parts.empty() ? &by_default : value.parts.data());
    const std::size_t count = has_fixed_size(type) ? fixed_size(type) : value.parts.size();
    for (std::size_t place = 0; place < count; ++place)
        read(part_at(type, place), value.parts.empty() ? &by_default : &value.parts[place]);
}

bool build_loose_parts(const NestedType& type, LooseValue& value, std::size_t count, WritePart fill) {
    if (type.form == Form::variant) {
        value.word = count;
        value.parts.assign(1, {});
        return fill(count, value.parts.data());
    }
    count = has_fixed_size(type) ? fixed_size(type) : count * type.parts.size();
    value.parts.clear();
    for (std::size_t place = 0; place < count; ++place) {
        if (!fill(part_at(type, place), &value.parts.emplace_back())) return false;
    }
    return true;
}

bool rewrite_loose_parts(const NestedType& type, LooseValue& value, WritePart change) {
    std::vector<LooseValue>& parts = value.parts;
    if (type.form == Form::variant)
        return parts.empty() || change(static_cast<std::size_t>(value.word), parts.data());
    const std::size_t entry_size = has_fixed_size(type) ? parts.size() : type.parts.size();
    std::size_t kept = 0;
    for (std::size_t first = 0; first < parts.size(); first += entry_size) {
        bool stays = true;
        for (std::size_t i = 0; i < entry_size && stays; ++i)
            stays = change(part_at(type, i), &parts[first + i]);
        if (!stays && has_fixed_size(type)) return false;
        for (std::size_t i = 0; i < entry_size && stays; ++i) std::swap(parts[kept++], parts[first + i]);
    }
    parts.resize(kept);
    return true;
}

}  // namespace

Datum read_scalar(const NestedType& type, const void* value) {
    Arena unused;
    if (type.cpp != nullptr) return type.scalar->read(static_cast<const std::byte*>(value), unused);
    const auto& loose = *static_cast<const LooseValue*>(value);
    if (!holds_data(type)) return type.scalar->read(reinterpret_cast<const std::byte*>(&loose.word), unused);
    return type.column == ColumnType::text ? Datum::text(loose.data) : Datum::bytes(loose.data);
}

bool write_scalar(const NestedType& type, void* value, Datum given) {
    if (type.cpp != nullptr) return type.scalar->write(static_cast<std::byte*>(value), given);
    auto& loose = *static_cast<LooseValue*>(value);
    if (!holds_data(type)) return type.scalar->write(reinterpret_cast<std::byte*>(&loose.word), given);
    NumberText buffer;
    loose.data = to_text(given, buffer);
    return !given.is_null();
}

void each_part(const NestedType& type, const void* value, ReadPart read) {
    if (type.cpp == nullptr) return each_loose_part(type, *static_cast<const LooseValue*>(value), read);
    if (type.cpp->access != nullptr) return type.cpp->access->each(value, read);
    each_at_offset(type, static_cast<const std::byte*>(value), [&](std::size_t part, const void* address) {
        read(part, address);
        return true;
    });
}

bool build_parts(const NestedType& type, void* value, std::size_t count, WritePart fill) {
    if (type.cpp == nullptr) return build_loose_parts(type, *static_cast<LooseValue*>(value), count, fill);
    if (type.cpp->access != nullptr) return type.cpp->access->build(value, count, fill);
    return each_at_offset(type, static_cast<std::byte*>(value), fill);
}

bool rewrite_parts(const NestedType& type, void* value, WritePart change) {
    if (type.cpp == nullptr) return rewrite_loose_parts(type, *static_cast<LooseValue*>(value), change);
    if (type.cpp->access != nullptr) return type.cpp->access->rewrite(value, change);
    return each_at_offset(type, static_cast<std::byte*>(value), change);
}

std::optional<std::pair<const void*, std::size_t>> elements_of(const NestedType& type, const void* value) {
    if (type.cpp == nullptr || type.form != Form::list || type.cpp->access->elements == nullptr)
        return std::nullopt;
    return type.cpp->access->elements(value);
}

}  // namespace tabula::detail
