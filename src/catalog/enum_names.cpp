#include "catalog/enum_names.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"

namespace tabula::detail {
namespace {

std::string_view name_in(const Enumerator* enumerator) { return enumerator->name; }
std::uint64_t bits_in(const Enumerator* enumerator) { return static_cast<std::uint64_t>(enumerator->value); }

/// Takes what comes before the separator off the text, and the separator too.
std::string_view take_word(std::string_view& text, char separator) {
    const std::string_view word = text.substr(0, text.find(separator));
    text.remove_prefix(std::min(text.size(), word.size() + 1));
    return trim(word);
}

/// `find` gives the value of one name, if it has one.
template <class Find> std::optional<std::uint64_t> bits_named(std::string_view text, bool flags, Find find) {
    if (!flags) return find(text);
    std::uint64_t bits = 0;
    for (std::string_view rest = trim(text); !rest.empty();) {
        const std::string_view word = take_word(rest, '|');
        const std::optional<Datum> number = parse_number(word);
        const std::optional<std::uint64_t> more =
            number && number->type != ValueType::real ? number->as.large : find(word);
        if (!more) return std::nullopt;
        bits |= *more;
    }
    return bits;
}

}  // namespace

EnumNames::EnumNames(std::vector<Enumerator> enumerators, ColumnType type, bool flags)
    : enumerators_(std::move(enumerators)), is_unsigned_(type == ColumnType::uint64), flags_(flags) {
    for (const Enumerator& enumerator : enumerators_) by_name_.push_back(&enumerator);
    by_value_ = by_name_;
    std::ranges::sort(by_name_, {}, name_in);
    std::ranges::sort(by_value_, {}, [&](const Enumerator* enumerator) {
        return std::pair(flags ? count_bits(bits_in(enumerator)) : bits_in(enumerator), enumerator);
    });
}

Status EnumNames::check() const {
    for (std::size_t i = 0; i < by_name_.size(); ++i) {
        const std::string& name = by_name_[i]->name;
        if (parse_number(name) || (i != 0 && name == by_name_[i - 1]->name))
            return fail(ErrorCode::invalid, "the enumerator {} is repeated or is a number", quote(name));
        if (flags_ && (name.empty() || name.find('|') != std::string::npos || trim(name) != name))
            return fail(ErrorCode::invalid, "the flag {} is empty, holds a | or has space at an end",
                        quote(name));
    }
    return {};
}

const Enumerator* EnumNames::find(std::string_view name) const {
    const auto found = std::ranges::lower_bound(by_name_, name, {}, name_in);
    return found != by_name_.end() && (*found)->name == name ? *found : nullptr;
}

Datum EnumNames::as_number(std::uint64_t bits) const {
    return is_unsigned_ ? Datum::from_unsigned(bits) : Datum::integer(static_cast<std::int64_t>(bits));
}

Datum EnumNames::number_of(Datum value) const {
    if (value.type != ValueType::text) return value;
    const std::optional<std::uint64_t> bits = bits_named(value.view(), flags_, [&](std::string_view word) {
        const Enumerator* named = find(word);
        return named != nullptr ? std::optional(bits_in(named)) : std::nullopt;
    });
    return bits ? as_number(*bits) : value;
}

Result<Datum> EnumNames::value_of(Datum value, std::string_view owner) const {
    value = number_of(value);
    if (value.type != ValueType::text) return value;
    if (const std::optional<Datum> number = parse_number(value.view())) return *number;
    std::string_view unknown = value.view();
    for (std::string_view rest = unknown; flags_ && !rest.empty();) {
        unknown = take_word(rest, '|');
        if (find(unknown) == nullptr && !parse_number(unknown)) break;
    }
    std::vector<std::string_view> names;
    names.reserve(enumerators_.size());
    for (const Enumerator& enumerator : enumerators_) names.push_back(enumerator.name);
    return fail(ErrorCode::mismatch, "{} is not a value of the enum {}{}", describe(Datum::text(unknown)),
                owner, suggest(unknown, names));
}

Datum EnumNames::name_of(Datum number, Arena& arena) const {
    if (number.is_null()) return number;
    if (flags_) return name_bits(number, arena);
    const auto found = std::ranges::lower_bound(by_value_, number.as.large, {}, bits_in);
    return found != by_value_.end() && bits_in(*found) == number.as.large ? Datum::text((*found)->name)
                                                                          : number;
}

/// A name for several bits serves only those that have none of their own, so a save outlasts a change to it.
Datum EnumNames::name_bits(Datum number, Arena& arena) const {
    const std::uint64_t bits = number.as.large;
    if (bits == 0) return Datum::text(bits_in(by_value_[0]) == 0 ? name_in(by_value_[0]) : "");
    fmt::memory_buffer names;
    std::uint64_t left = bits;
    for (const Enumerator* flag : by_value_) {
        if ((bits_in(flag) & ~bits) != 0 || (bits_in(flag) & left) == 0) continue;
        if (left != bits) names.push_back('|');
        names.append(flag->name);
        left &= ~bits_in(flag);
    }
    if (left == bits) return number;
    if (left != 0) fmt::format_to(std::back_inserter(names), "|{}", describe(as_number(left)));
    return Datum::text(arena.copy({names.data(), names.size()}));
}

std::vector<Enumerator> enumerators_in(const EnumList& list) {
    std::vector<Enumerator> enumerators;
    std::string_view names = list.names;
    for (const std::int64_t value : list.values)
        enumerators.push_back({std::string(take_word(names, ',')), value});
    return enumerators;
}

std::optional<std::int64_t> number_in(const EnumList& list, std::string_view name) {
    return bits_named(name, list.are_flags, [&](std::string_view word) -> std::optional<std::uint64_t> {
        std::string_view names = list.names;
        for (const std::int64_t value : list.values) {
            if (take_word(names, ',') == word) return static_cast<std::uint64_t>(value);
        }
        return std::nullopt;
    });
}

}  // namespace tabula::detail
