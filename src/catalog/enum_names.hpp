// The names of an enum's values, or of its bits, found quickly either way.
#pragma once

#include <span>
#include <vector>

#include <tabula/detail/member_type.hpp>
#include <tabula/result.hpp>

#include "base/datum.hpp"

namespace tabula::detail {

class EnumNames {
public:
    EnumNames(std::vector<Enumerator> enumerators, ColumnType type, bool flags);
    EnumNames(const EnumNames&) = delete;
    EnumNames& operator=(const EnumNames&) = delete;

    std::span<const Enumerator> all() const { return enumerators_; }
    bool are_flags() const { return flags_; }
    /// Fails if a name could be taken for another, or for a number.
    Status check() const;

    /// The number that a text names. Any other value is unchanged.
    TABULA_API Datum number_of(Datum value) const;
    /// The same, but a text that is neither a name nor a number is an error. `owner` ends its message.
    Result<Datum> value_of(Datum value, std::string_view owner) const;
    /// A number without a name stays as it is. The text may lie in `arena`.
    TABULA_API Datum name_of(Datum number, Arena& arena) const;

private:
    const Enumerator* find(std::string_view name) const;
    Datum as_number(std::uint64_t bits) const;
    Datum name_bits(Datum number, Arena& arena) const;

    std::vector<Enumerator> enumerators_;
    bool is_unsigned_;
    bool flags_;
    std::vector<const Enumerator*> by_name_;
    /// Flags go by how many bits they have, and else stay in the order given.
    std::vector<const Enumerator*> by_value_;
};

/// From the text of a macro's arguments.
TABULA_API std::vector<Enumerator> enumerators_in(const EnumList& list);
/// What `number_of` would give, for a caller that has only the list.
std::optional<std::int64_t> number_in(const EnumList& list, std::string_view name);

}  // namespace tabula::detail
