#include "base/collation.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace tabula::detail {

std::optional<Collation> collation_named(std::string_view name) {
    if (same_name(name, "binary")) return Collation::binary;
    if (same_name(name, "nocase")) return Collation::nocase;
    return same_name(name, "rtrim") ? std::optional(Collation::rtrim) : std::nullopt;
}

Datum collation_key(Datum value, Collation collation, Arena& arena) {
    if (value.type != ValueType::text || collation == Collation::binary) return value;
    const std::string_view text = value.view();
    if (collation == Collation::rtrim) return Datum::text(text.substr(0, text.find_last_not_of(' ') + 1));
    char* const folded = arena.allocate_array<char>(text.size());
    std::ranges::transform(text, folded, [](char c) { return lower(c); });
    return Datum::text({folded, text.size()});
}

int compare_collated(Datum a, Datum b, Collation collation) {
    if (a.type != ValueType::text || b.type != ValueType::text || collation == Collation::binary)
        return compare(a, b);
    if (collation == Collation::rtrim) {
        Arena unused;
        return compare(collation_key(a, collation, unused), collation_key(b, collation, unused));
    }
    const auto folded = [](char c) { return static_cast<unsigned char>(lower(c)); };
    for (std::uint32_t i = 0; i < std::min(a.size, b.size); ++i) {
        if (folded(a.as.data[i]) != folded(b.as.data[i])) return folded(a.as.data[i]) - folded(b.as.data[i]);
    }
    return a.size < b.size ? -1 : a.size > b.size ? 1 : 0;
}

}  // namespace tabula::detail
