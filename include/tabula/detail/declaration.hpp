// What each declaration macro returns: the members of a struct, listed or found, or the values of an enum.
#pragma once

#include <tabula/detail/aggregate.hpp>
#include <tabula/detail/describe.hpp>

namespace tabula::detail {

enum class MemberUse : std::uint8_t { listed, whole, omitted };

/// `Size` is there because a bit-field has none.
template <class T, std::size_t Size> struct MemberAt {
    using Type = T;
    std::size_t offset;
    /// Whether it is neither inherited nor part of another member.
    bool is_own;
};

/// Only its parameter is used.
template <class Owner, class T, std::same_as<Owner> Class> void own_member(T Class::* /*member*/) {}

struct Entry {
    Member member;
    bool is_own = true;
};

template <class Owner, bool IsFound> struct ExpectMember {
    static_assert(
        IsFound,
        "Tabula: this list has a bit-field, a private member or a misspelt name. Make it a plain public "
        "member, or give the whole class an adapter with TABULA_AS");
};

/// `locate` can be called only if the member is there to be used.
template <class Owner, MemberUse Use, class Locate>
constexpr Entry describe_member(std::string_view name, std::string_view name_in_cpp,
                                [[maybe_unused]] Locate locate) {
    constexpr bool is_found = std::is_invocable_v<Locate, TabulaTag<Owner>>;
    Entry entry{{name, name_in_cpp, 0, nullptr, !is_found || Use == MemberUse::omitted}};
    if constexpr (is_found) {
        const auto found = locate(TabulaTag<Owner>{});
        using Type = std::remove_cv_t<typename decltype(found)::Type>;
        entry.member.offset = found.offset;
        entry.is_own = found.is_own;
        if constexpr (Use == MemberUse::listed) entry.member.type = &member_type<Type>;
        if constexpr (Use == MemberUse::whole) entry.member.type = &whole_type<Type>;
    } else if constexpr (Use != MemberUse::omitted) {
        refuse<ExpectMember<Owner, is_found>>();
    }
    return entry;
}

template <class... Entries> constexpr auto list_entries(int /*first*/, Entries... entries) {
    return std::array<Entry, sizeof...(Entries)>{entries...};
}

template <std::size_t N, std::size_t... I>
constexpr std::array<Member, N> members_in([[maybe_unused]] const std::array<Entry, N>& entries,
                                           std::index_sequence<I...> /*indexes*/) {
    return {entries[I].member...};
}

template <class T, class List> constexpr auto declare_by_listing(Heading heading, List list) {
    const auto entries = list();
    constexpr std::size_t count = std::tuple_size_v<decltype(entries)>;
    std::size_t unlisted = count_own_members<T>();
    bool may_hide_members = true;
    if constexpr (std::is_aggregate_v<T> && !std::is_union_v<T>)
        may_hide_members = count_bases<T>() != 0 || has_uncounted_initialisers<T>();
    // `pos.x, pos.y` stands for one member.
    const auto member_named = [](const Entry& entry) {
        return entry.member.name_in_cpp.substr(0, entry.member.name_in_cpp.find_first_of(".["));
    };
    for (const Entry& entry : entries) {
        bool counts = entry.is_own;
        if (member_named(entry) != entry.member.name_in_cpp) {
            const Entry* first = entries.data();
            while (member_named(*first) != member_named(entry)) ++first;
            counts = first == &entry;
            may_hide_members = true;
        }
        if (counts && unlisted != 0) --unlisted;
    }
    return Declaration<count>{heading, members_in(entries, std::make_index_sequence<count>{}), unlisted,
                              may_hide_members};
}

template <class T, bool CanBeFound> struct ExpectAggregate {
    static_assert(CanBeFound,
                  "Tabula: only the members of an aggregate can be found: up to 63, with "
                  "no base or bit-field. List them with TABULA_TABLE or TABULA_STRUCT, or use TABULA_AS");
};
template <class T, bool AreMembers> struct ExpectExceptions {
    static_assert(AreMembers,
                  "Tabula: one of these exceptions names no member of the struct, or is given twice");
};

template <class T> constexpr bool has_findable_members() {
    if constexpr (std::is_aggregate_v<T> && !std::is_union_v<T>) {
        constexpr std::size_t count = count_members<T>();
        if constexpr (count == 0) {
            return std::is_empty_v<T>;
        } else if constexpr (count != max_found_members && count_bases<T>() == 0) {
            return !std::is_void_v<decltype(MemberAddresses<count>::of(std::declval<const T&>()))>;
        }
    }
    return false;
}

/// Member `I` of `N`, or the one of the `Exceptions` that has its name. `end` follows the members' ends.
template <class T, class Exceptions, std::size_t I, std::size_t N>
constexpr Member find_member(std::size_t& end, std::size_t& exceptions_used) {
    constexpr auto address = std::get<I>(MemberAddresses<N>::of(placeholder<T>.value));
    using Type = std::remove_cv_t<std::remove_pointer_t<decltype(address)>>;
    constexpr std::string_view name = name_of_member<Address<Type>{address}>();
    constexpr Member exception = [](std::string_view wanted) {
        for (const Entry& entry : Exceptions{}()) {
            if (entry.member.name_in_cpp == wanted) return entry.member;
        }
        return Member{};
    }(name);
    const std::size_t offset = offset_of_member<T>(address, end);
    end = offset + sizeof(Type);
    if constexpr (exception.name_in_cpp.empty()) {
        return {name, name, offset, &member_type<Type>};
    } else {
        ++exceptions_used;
        return exception;
    }
}

/// With how many of the exceptions were used.
template <class T, class Exceptions, std::size_t... I>
constexpr auto find_members(std::index_sequence<I...> /*indexes*/) {
    [[maybe_unused]] std::size_t end = 0;
    std::size_t used = 0;
    const std::array<Member, sizeof...(I)> members = {
        find_member<T, Exceptions, I, sizeof...(I)>(end, used)...};
    return std::pair(members, used);
}

template <class T, class Exceptions> constexpr auto declare_by_finding(Heading heading, Exceptions /*list*/) {
    if constexpr (has_findable_members<T>()) {
        constexpr auto found = find_members<T, Exceptions>(std::make_index_sequence<count_members<T>()>{});
        if constexpr (found.second != Exceptions{}().size()) refuse<ExpectExceptions<T, false>>();
        return Declaration<found.first.size()>{heading, found.first, 0};
    } else {
        refuse<ExpectAggregate<T, false>>();
        return Declaration<0>{heading, {}, 0};
    }
}

template <class T, std::size_t N>
constexpr auto declare_enum(std::string_view name, std::string_view names, bool are_flags,
                            const T (&values)[N]) {
    EnumDeclaration<N> declared{name, names, are_flags, {}};
    std::int64_t* next = declared.values.data();
    for (const T value : values) *next++ = static_cast<std::int64_t>(value);
    return declared;
}

template <class T>
constexpr auto declare_enum(std::string_view name, std::string_view names, bool are_flags) {
    return EnumDeclaration<0>{name, names, are_flags, {}};
}

}  // namespace tabula::detail
