#include "catalog/nested_values.hpp"

#include <algorithm>
#include <bit>

namespace tabula::detail {
namespace {

template <class T> int order_of(T a, T b) { return a < b ? -1 : a > b ? 1 : 0; }

int compare_scalars(Datum a, Datum b) {
    const int order = compare(a, b);
    // Zeros and NaNs can be equal and not the same.
    return order != 0 || a.type != ValueType::real ? order : order_of(a.as.large, b.as.large);
}

int compare_entries(const NestedType& type, const NestedEntry& a, const NestedEntry& b) {
    const int order = compare_nested(*type.parts[0].type, a.first, b.first);
    return order != 0 || a.second == nullptr ? order
                                             : compare_nested(*type.parts[1].type, a.second, b.second);
}

std::vector<NestedEntry> entries_of(const NestedType& type, const void* value) {
    std::vector<NestedEntry> entries;
    each_part(type, value, [&](std::size_t part, const void* address) {
        if (part == 0) entries.push_back({address});
        if (part == 1) entries.back().second = address;
    });
    return entries;
}

int compare_containers(const NestedType& type, const void* a, const void* b) {
    const auto ours = type.is_keyed() ? sorted_entries(type, a) : entries_of(type, a);
    const auto theirs = type.is_keyed() ? sorted_entries(type, b) : entries_of(type, b);
    for (std::size_t i = 0; i < std::min(ours.size(), theirs.size()); ++i) {
        if (const int order = compare_entries(type, ours[i], theirs[i]); order != 0) return order;
    }
    return order_of(ours.size(), theirs.size());
}

/// For `count` C++ objects that lie side by side.
int compare_elements(const NestedType& element, const void* a, const void* b, std::size_t count) {
    const std::size_t size = element.cpp->size;
    if (count == 0 || (element.is_dense && std::memcmp(a, b, count * size) == 0)) return 0;
    for (std::size_t at = 0; at != count * size; at += size) {
        const int order = compare_nested(element, static_cast<const std::byte*>(a) + at,
                                         static_cast<const std::byte*>(b) + at);
        if (order != 0) return order;
    }
    return 0;
}

/// For a type with few parts, each of which a value has at most once. `b` is searched for each part of `a`.
int compare_few_parts(const NestedType& type, const void* a, const void* b) {
    constexpr std::size_t none = ~std::size_t{0};
    const auto first_part = [&](const void* value) {
        std::size_t first = none;
        each_part(type, value, [&](std::size_t part, const void*) { first = std::min(first, part); });
        return first + 1;
    };
    int order = type.form == Form::variant || type.form == Form::optional
                    ? order_of(first_part(a), first_part(b))
                    : 0;
    each_part(type, a, [&](std::size_t part, const void* ours) {
        if (order != 0) return;
        each_part(type, b, [&](std::size_t other, const void* theirs) {
            if (other == part) order = compare_nested(*type.parts[part].type, ours, theirs);
        });
    });
    return order;
}

int compare_members(const NestedType& type, const void* a, const void* b) {
    const LooseValue by_default;
    const auto member = [&](const void* value, std::size_t place) -> const void* {
        if (type.cpp != nullptr) return static_cast<const std::byte*>(value) + type.parts[place].offset;
        const std::vector<LooseValue>& parts = static_cast<const LooseValue*>(value)->parts;
        return parts.empty() ? &by_default : &parts[place];
    };
    const bool is_array = type.form == Form::array;
    for (std::size_t place = 0; place < (is_array ? type.length : type.parts.size()); ++place) {
        const int order =
            compare_nested(*type.parts[is_array ? 0 : place].type, member(a, place), member(b, place));
        if (order != 0) return order;
    }
    return 0;
}

bool hashes_as_bytes(const NestedType& type) {
    return type.is_dense && std::endian::native == std::endian::little;
}

/// Every NaN must count as the same, so bytes that could be one are not hashed as they lie. This sets the top
/// bit of each half of the word in which a float's exponent is all ones. That of a double's NaN is too.
constexpr std::uint64_t nan_marks(std::uint64_t word) {
    return (word & 0x7F8000007F800000U) + 0x0080000000800000U;
}
constexpr bool may_have_nan(std::uint64_t marks) { return (marks & 0x8000000080000000U) != 0; }

/// What `NestedHasher` gives for a list of dense elements, in one pass. Nothing if there may be a NaN.
std::optional<std::uint64_t> hash_dense_list(const NestedType& element, const void* first,
                                             std::size_t count) {
    const auto* bytes = static_cast<const std::byte*>(first);
    std::size_t size = count * element.cpp->size;
    std::uint64_t hash = 0;
    std::uint64_t marks = 0;
    const auto add = [&](std::uint64_t word) {
        hash = mix(hash, word);
        marks |= nan_marks(word);
    };
    for (; size >= 8; size -= 8, bytes += 8) add(load<std::uint64_t>(bytes));
    if (size != 0) {
        std::uint64_t last = 0;
        std::memcpy(&last, bytes, size);
        add(last);
    }
    if (element.has_reals && may_have_nan(marks)) return std::nullopt;
    return mix(hash, count);
}

/// Hashes a value as the little-endian bytes of its scalars, so that dense elements can be read as they lie.
class NestedHasher {
public:
    /// With `key_hash`, that stands for each key.
    explicit NestedHasher(const KeyHash* key_hash = nullptr) : key_hash_(key_hash) {}

    void add(const NestedType& type, const void* value) {
        if (type.form == Form::scalar) return add_scalar(type, read_scalar(type, value));
        if (type.is_dense && add_dense(type, value, type.cpp->size)) return;
        if (type.is_keyed()) return add_entries(type, value);
        if (type.form == Form::list) return add_list(type, value);
        std::size_t choice = 0;
        each_part(type, value, [&](std::size_t part, const void* address) {
            add(*type.parts[part].type, address);
            choice = part + 1;
        });
        if (type.form == Form::optional || type.form == Form::variant) add_word(choice);
    }

    std::uint64_t finish() {
        end_word();
        return hash_;
    }

private:
    void add_bits(std::uint64_t bits, std::size_t size) {
        for (; size != 0; --size, bits >>= 8) {
            pending_ |= (bits & 0xFF) << (8 * pending_size_);
            if (++pending_size_ == 8) end_word();
        }
    }
    void end_word() {
        if (std::exchange(pending_size_, 0) != 0) hash_ = mix(hash_, std::exchange(pending_, 0));
    }
    void add_word(std::uint64_t word) {
        end_word();
        hash_ = mix(hash_, word);
    }

    void add_bytes(const std::byte* bytes, std::size_t size) {
        for (; size != 0 && (pending_size_ != 0 || std::endian::native != std::endian::little); --size)
            add_bits(std::to_integer<std::uint64_t>(*bytes++), 1);
        std::uint64_t hash = hash_;
        for (; size >= 8; size -= 8, bytes += 8) hash = mix(hash, load<std::uint64_t>(bytes));
        hash_ = hash;
        for (; size != 0; --size) add_bits(std::to_integer<std::uint64_t>(*bytes++), 1);
    }

    void add_scalar(const NestedType& type, Datum value) {
        if (value.has_data()) {
            add_word(value.size);
            return add_bytes(reinterpret_cast<const std::byte*>(value.as.data), value.size);
        }
        if (type.has_keys && key_hash_ != nullptr)
            value.as.large = (*key_hash_)(Entity::from_id(value.as.integer));
        if (is_nan(value)) value.as.large = 0x7FF8000000000000U;
        if (type.column == ColumnType::float32)
            value.as.large =
                is_nan(value) ? 0x7FC00000U : std::bit_cast<std::uint32_t>(static_cast<float>(value.as.real));
        add_bits(value.as.large, type.scalar->size);
    }

    bool add_dense(const NestedType& type, const void* values, std::size_t size) {
        const auto* bytes = static_cast<const std::byte*>(values);
        if (!hashes_as_bytes(type) || (type.has_keys && key_hash_ != nullptr)) return false;
        std::uint64_t marks = 0;
        for (std::size_t at = 0; type.has_reals && at != size; at += sizeof(float))
            marks |= nan_marks(load<std::uint32_t>(bytes + at));
        if (may_have_nan(marks)) return false;
        add_bytes(bytes, size);
        return true;
    }

    void add_list(const NestedType& type, const void* value) {
        const NestedType& element = *type.parts[0].type;
        end_word();
        if (const auto elements = element.is_dense ? elements_of(type, value) : std::nullopt) {
            if (add_dense(element, elements->first, elements->second * element.cpp->size))
                return add_word(elements->second);
        }
        std::size_t count = 0;
        each_part(type, value, [&](std::size_t, const void* address) {
            add(element, address);
            ++count;
        });
        add_word(count);
    }

    /// A sum, so that the container's order does not matter, unless that is part of its value.
    void add_entries(const NestedType& type, const void* value) {
        if (type.repeats) return add_entries_in_order(type, value);
        std::uint64_t sum = 0;
        NestedHasher entry(key_hash_);
        each_part(type, value, [&](std::size_t part, const void* address) {
            entry.add(*type.parts[part].type, address);
            if (part + 1 == type.parts.size())
                sum += mix(std::exchange(entry, NestedHasher(key_hash_)).finish(), 0);
        });
        add_word(sum);
    }

    void add_entries_in_order(const NestedType& type, const void* value) {
        const std::vector<NestedEntry> entries = sorted_entries(type, value);
        for (const NestedEntry& entry : entries) {
            add(*type.parts[0].type, entry.first);
            if (entry.second != nullptr) add(*type.parts[1].type, entry.second);
        }
        add_word(entries.size());
    }

    const KeyHash* key_hash_;
    std::uint64_t hash_ = 0;
    std::uint64_t pending_ = 0;
    unsigned pending_size_ = 0;
};

/// What the containers around a key allow.
struct KeyPlace {
    bool can_be_erased = false;
    /// In a set or in the key of a map, two nulls would be one.
    bool must_not_be_null = false;
};

/// Returns false if the entry that holds the value is to be erased.
bool replace_keys_in(const NestedType& type, void* value, KeyReplacement replacement, KeyPlace place) {
    if (!type.has_keys) return true;
    if (type.form == Form::scalar) {
        const Entity old = Entity::from_id(read_scalar(type, value).as.integer);
        const std::optional<Entity> key = old ? replacement(old) : old;
        if (key == old) return true;
        if (key && *key) return write_scalar(type, value, Datum::integer(key->id()));
        write_scalar(type, value, {});
        return key ? !place.must_not_be_null : !place.can_be_erased;
    }
    const bool shrinks = type.form == Form::list || type.form == Form::optional || type.is_keyed();
    return rewrite_parts(type, value, [&](std::size_t part, void* address) {
        const KeyPlace inner{place.can_be_erased || shrinks,
                             place.must_not_be_null || (type.is_keyed() && part == 0)};
        return replace_keys_in(*type.parts[part].type, address, replacement, inner);
    });
}

}  // namespace

std::vector<NestedEntry> sorted_entries(const NestedType& type, const void* value) {
    std::vector<NestedEntry> entries = entries_of(type, value);
    if (type.repeats && type.keeps_order) return entries;
    const auto is_before = [&](const NestedEntry& a, const NestedEntry& b) {
        return compare_entries(type, a, b) < 0;
    };
    if (!std::ranges::is_sorted(entries, is_before)) std::ranges::sort(entries, is_before);
    return entries;
}

bool has_twins(const NestedType& type, std::span<const NestedEntry> sorted) {
    return std::ranges::adjacent_find(sorted, [&](const NestedEntry& a, const NestedEntry& b) {
               return compare_nested(*type.parts[0].type, a.first, b.first) == 0;
           }) != sorted.end();
}

int compare_nested(const NestedType& type, const void* a, const void* b) {
    switch (type.form) {
    case Form::scalar: return compare_scalars(read_scalar(type, a), read_scalar(type, b));
    case Form::record: return compare_members(type, a, b);
    case Form::array:
        return type.cpp != nullptr ? compare_elements(*type.parts[0].type, a, b, type.length)
                                   : compare_members(type, a, b);
    case Form::tuple:
        return type.cpp != nullptr ? compare_few_parts(type, a, b) : compare_members(type, a, b);
    case Form::set:
    case Form::map: return compare_containers(type, a, b);
    case Form::list: break;
    default: return compare_few_parts(type, a, b);
    }
    const auto ours = elements_of(type, a);
    const auto theirs = elements_of(type, b);
    if (!ours || !theirs) return compare_containers(type, a, b);
    const int order = compare_elements(*type.parts[0].type, ours->first, theirs->first,
                                       std::min(ours->second, theirs->second));
    return order != 0 ? order : order_of(ours->second, theirs->second);
}

std::uint64_t hash_nested(const NestedType& type, const void* value) {
    if (type.form == Form::list && hashes_as_bytes(*type.parts[0].type) &&
        type.cpp->access->elements != nullptr) {
        const auto [first, count] = type.cpp->access->elements(value);
        if (const auto hash = hash_dense_list(*type.parts[0].type, first, count)) return *hash;
    }
    NestedHasher hasher;
    hasher.add(type, value);
    return hasher.finish();
}

std::uint64_t hash_nested(const NestedType& type, const void* value, KeyHash key_hash) {
    NestedHasher hasher(&key_hash);
    hasher.add(type, value);
    return hasher.finish();
}

void each_nested_key(const NestedType& type, const void* value, FunctionRef<void(Entity)> fn) {
    if (!type.has_keys) return;
    if (type.form != Form::scalar) {
        return each_part(type, value, [&](std::size_t part, const void* address) {
            each_nested_key(*type.parts[part].type, address, fn);
        });
    }
    if (const Entity key = Entity::from_id(read_scalar(type, value).as.integer)) fn(key);
}

void replace_nested_keys(const NestedType& type, void* value, KeyReplacement replacement) {
    replace_keys_in(type, value, replacement, {});
}

}  // namespace tabula::detail
